package delivery

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

func (r *rig) noLinger(actor actors.Ref) actors.Ref {
	r.must(actor, func(ctx *actors.Context) error { return ctx.SetLinger(0) })
	return actor
}

func TestV1_TheTestsApplyInOrder(t *testing.T) {
	r := start(t, worldtest.Config{})
	ann, bob := r.join("ann"), r.join("bob")
	away, anns := actors.At(far()), actors.OwnedBy(ann.pawn)
	near, distant, wallet := r.thing(), r.thing(away), spawn(r, SpawnWallet, anns)
	cases := map[string]struct {
		actor    actors.Ref
		ann, bob bool
	}{
		"always":                      {spawn(r, SpawnBeacon, away), true, true},
		"owned, and out of range":     {r.thing(away, anns), true, false},
		"a near owner's":              {spawn(r, SpawnHat, away, actors.OwnedBy(near)), true, true},
		"a distant owner's":           {spawn(r, SpawnHat, actors.OwnedBy(distant)), false, false},
		"a private owner's":           {spawn(r, SpawnHat, actors.OwnedBy(wallet)), true, false},
		"an owner's owner's":          {spawn(r, SpawnHat, away, actors.OwnedBy(spawn(r, SpawnHat, away, actors.OwnedBy(near)))), true, true},
		"no owner to ask, and near":   {spawn(r, SpawnHat), true, true},
		"owner only":                  {wallet, true, false},
		"owner only, and unowned":     {spawn(r, SpawnWallet), false, false},
		"owned, whatever it may say":  {spawn(r, SpawnSpy, anns), true, false},
		"at the default distance":     {r.thing(actors.At(actors.Vec3{X: 90, Y: -120})), true, true},
		"just past it":                {r.thing(actors.At(actors.Vec3{X: 90, Y: -120.01})), false, false},
		"too high":                    {r.thing(actors.At(actors.Vec3{Z: 151})), false, false},
		"past its own class's radius": {spawn(r, SpawnDoor, actors.At(actors.Vec3{X: 11})), false, false},
	}
	r.Converge()
	late := r.watch("late", client.Config{})
	r.Converge()
	for name, c := range cases {
		assert.Equal(t, c.ann, ann.has(c.actor), name)
		assert.Equal(t, c.bob, bob.has(c.actor), name)
		assert.Equal(t, c.bob, late.has(c.actor), "%s, for a late joiner", name)
	}
}

func TestV1_TheViewPointIsThePawnUnlessTheServerSetsIt(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	here, there := r.noLinger(r.thing()), r.noLinger(r.thing(actors.At(far())))
	sees := func() [2]bool {
		r.Settle()
		return [2]bool{g.has(here), g.has(there)}
	}
	assert.Equal(t, [2]bool{true, false}, sees())

	g.On(g.pawn, func(ctx *actors.Context) {
		ctx.SetPosition(far())
		assert.ErrorIs(t, ctx.SetViewPoint(g.ID, far()), reasons.NotAuthority)
	})
	assert.Equal(t, [2]bool{true, false}, sees(), "a client cannot choose it")

	r.must(here, func(ctx *actors.Context) error { return ctx.SetViewPoint(g.ID, far()) })
	assert.Equal(t, [2]bool{false, true}, sees())
	assert.True(t, g.has(g.pawn))
	r.must(here, func(ctx *actors.Context) error { return ctx.ClearViewPoint(g.ID) })
	assert.Equal(t, [2]bool{true, false}, sees())
	r.move(g.pawn, far())
	assert.Equal(t, [2]bool{false, true}, sees())
	r.destroy(g.pawn)
	assert.Equal(t, [2]bool{false, true}, sees(), "with no pawn it stays where it was")
	r.must(here, func(ctx *actors.Context) error { return ctx.Possess(g.Player().Controller, SpawnThing(ctx, nil).Ref) })
	assert.Equal(t, [2]bool{true, false}, sees())
}

func TestV1_AnActorChangesItsModeAndDistance(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	thing := r.noLinger(r.thing(actors.At(actors.Vec3{X: 200})))
	for i, step := range []struct {
		change func(*actors.Context) error
		has    bool
	}{
		{func(ctx *actors.Context) error { return ctx.SetCullDistance(200) }, true},
		{func(ctx *actors.Context) error { return ctx.SetRelevancy(actors.RelevancyOwnerOnly) }, false},
		{func(ctx *actors.Context) error { return ctx.SetRelevancy(actors.RelevancyByDistance) }, true},
		{func(ctx *actors.Context) error { return ctx.SetCullDistance(5) }, false},
		{func(ctx *actors.Context) error { return ctx.SetRelevancy(actors.RelevancyAlways) }, true},
		{func(ctx *actors.Context) error { return ctx.SetRelevancy(actors.RelevancyUseOwner) }, false},
	} {
		r.must(thing, step.change)
		r.Tick(1)
		assert.Equal(t, step.has, g.has(thing), "step %d", i)
	}
}

func TestV1_SettingsThatCannotWorkAreRefused(t *testing.T) {
	r := start(t, worldtest.Config{})
	r.On(r.thing(), func(ctx *actors.Context) {
		for i, err := range []error{
			ctx.SetCullDistance(0), ctx.SetCullDistance(-1), ctx.SetCullDistance(math.NaN()), ctx.SetCullDistance(math.Inf(1)),
			ctx.SetLinger(-time.Second), ctx.SetPriority(0), ctx.SetPriority(math.NaN()), ctx.SetRelevancy(99),
			ctx.SetViewPoint(1, actors.Vec3{X: math.NaN()}),
		} {
			assert.ErrorIs(t, err, reasons.BadValue, "setting %d", i)
		}
	})
}

func TestV1_IsRelevantForIsAskedWhenActorOrViewPointChangesAndAtAnInterval(t *testing.T) {
	r := start(t, worldtest.Config{})
	ann, bob := r.join("ann"), r.join("bob")
	fog := false
	r.server.Judge(func(ctx *actors.Context, player actors.Player, viewPoint actors.Vec3) bool {
		return !fog && player.Name == "ann" && viewPoint.X < ctx.Position().X
	})
	spy := spawn(r, SpawnSpy, actors.At(far()))
	after := func(ticks int) bool {
		r.Tick(ticks)
		return ann.has(spy)
	}
	assert.True(t, after(1), "it replaces the distance test")
	r.move(spy, actors.Vec3{X: -1})
	assert.False(t, after(1))
	r.Settle()
	r.move(ann.pawn, actors.Vec3{X: -2})
	assert.True(t, after(1))
	fog = true
	assert.False(t, after(second+1))
	assert.Empty(t, bob.Ran(spy))

	r.server.Forget()
	r.Tick(5 * second)
	assert.Len(t, r.server.Ran(spy), 2*5, "while nothing changes, once a second for each player")
}

func TestV2_AnActorOutOfRangeIsStillSentForItsLingerTime(t *testing.T) {
	r := start(t, worldtest.Config{})
	g, thing := r.join("ann"), r.thing()
	r.Settle()
	r.move(thing, far())
	r.Tick(5*second - 1)
	r.set(thing, 1)
	r.call(thing, (*Puppet).All, "lingering")
	r.Tick(1)
	assert.Equal(t, []string{"begin", "n=1", "lingering"}, g.Ran(thing))
	r.Tick(1)
	assert.Equal(t, []string{"begin", "n=1", "lingering", "end:not_relevant"}, g.Ran(thing))
	assert.False(t, g.has(thing))
}

func TestV2_AReturnWithinTheLingerTimeStartsItAfresh(t *testing.T) {
	r := start(t, worldtest.Config{})
	g, thing := r.join("ann"), r.thing()
	r.must(thing, func(ctx *actors.Context) error { return ctx.SetLinger(time.Second) })
	for range 4 {
		r.move(g.pawn, actors.Vec3{})
		r.Tick(1)
		r.move(g.pawn, far())
		r.Tick(second - 1)
	}
	assert.Equal(t, []string{"begin"}, g.Ran(thing))
	r.Tick(2)
	assert.False(t, g.has(thing))
}

func TestV2_FailingAnOwnershipTestClosesAtOnce(t *testing.T) {
	r := start(t, worldtest.Config{})
	ann, bob := r.join("ann"), r.join("bob")
	wallet := spawn(r, SpawnWallet, actors.OwnedBy(ann.pawn))
	coin := r.thing(actors.OwnedBy(wallet))
	r.must(coin, func(ctx *actors.Context) error { return ctx.SetRelevancy(actors.RelevancyUseOwner) })
	r.must(wallet, func(ctx *actors.Context) error { return ctx.SetDormant(true) })
	r.Settle()
	r.must(wallet, func(ctx *actors.Context) error { return ctx.SetOwner(bob.pawn) })
	r.as(coin, func(_ *actors.Context, p *Puppet) { p.State.N, p.State.Secret = 1, 2 })
	r.Tick(1)
	assert.Equal(t, []string{"begin", "end:not_relevant"}, ann.Ran(wallet))
	assert.Equal(t, []string{"begin", "end:not_relevant"}, ann.Ran(coin))
	assert.EqualValues(t, 2, bob.state(coin).Secret)
}

func TestV2_WithNoLingerNothingOfTheTickInWhichAnActorHidesIsSent(t *testing.T) {
	r := start(t, worldtest.Config{})
	g, thing := r.join("ann"), r.noLinger(r.thing())
	r.Settle()
	tr := watchLink(g)
	r.move(thing, far())
	r.set(thing, 1)
	r.call(thing, (*Puppet).AllReliable, "hidden")
	r.Converge()
	leaks, _ := tr.count(worldtest.Carrying(func(it worldtest.Item) bool { return it.Actor == thing && it.Kind != worldtest.KindClose }))
	assert.Zero(t, leaks)
	assert.Equal(t, []string{"begin", "end:not_relevant"}, g.Ran(thing))
}

func TestV2_OnReturnTheActorArrivesAfresh(t *testing.T) {
	r := start(t, worldtest.Config{})
	g, thing := r.join("ann"), r.noLinger(r.thing())
	r.as(thing, func(_ *actors.Context, p *Puppet) { p.State.N, p.State.Opening, p.State.List = 1, 1, []int64{1, 2} })
	r.Settle()
	g.state(thing).Private = 9
	r.move(thing, far())
	r.Settle()
	r.as(thing, func(_ *actors.Context, p *Puppet) { p.State.Opening, p.State.List = 2, append(p.State.List, 3) })
	r.move(thing, actors.Vec3{})
	r.Converge()
	assert.Equal(t, []string{"begin", "n=1", "end:not_relevant", "begin", "n=1"}, g.Ran(thing))
	state := g.state(thing)
	assert.Equal(t, []int64{1, 2, 3}, state.List)
	assert.EqualValues(t, 2, state.Opening)
	assert.Zero(t, state.Private)
}

func TestV2_AnOldChannelsPacketsCannotTouchItsSuccessor(t *testing.T) {
	r := start(t, worldtest.Config{})
	g, thing := r.join("ann"), r.noLinger(r.thing())
	r.Settle()
	g.Link.Split(true)
	first := true
	g.Link.Delay(labelled("old"), worldtest.Property(thing, "n"), func(p worldtest.Packet) bool {
		hold := first && worldtest.Close(thing)(p)
		first = first && !hold
		return hold
	})
	r.set(thing, 1)
	r.call(thing, (*Puppet).All, "old")
	r.Tick(1)
	r.move(thing, far())
	r.Tick(1)
	r.set(thing, 0)
	r.move(thing, actors.Vec3{})
	r.Tick(2 * second)
	want := []string{"begin", "end:not_relevant", "begin"}
	require.Equal(t, want, g.Ran(thing))
	g.Link.Heal()
	r.Tick(5)
	r.Converge()
	assert.Equal(t, want, g.Ran(thing))
}

func TestV2_ReopeningAgainAndAgainOnAnAwfulLinkLeavesNoOrphan(t *testing.T) {
	for seed := range uint64(6) {
		r := start(t, worldtest.Config{Seed: seed})
		g, thing := r.join("ann"), r.noLinger(r.thing())
		g.Link.Split(seed%2 == 0)
		g.Link.SetConditions(awful(), awful())
		labels := numbered("visit ", 30)
		for i, label := range labels {
			r.move(thing, actors.Vec3{})
			r.set(thing, int64(i))
			r.call(thing, (*Puppet).AllReliable, label)
			r.Tick(1 + i%3)
			r.move(thing, far())
			r.Tick(1 + i%2)
		}
		stays := seed < 3
		if stays {
			r.move(thing, actors.Vec3{})
		}
		r.Tick(second)
		g.Link.SetConditions(emulate.Conditions{}, emulate.Conditions{})
		r.Converge()
		require.NoError(t, g.Err())
		assert.Equal(t, stays, g.has(thing))
		assert.Equal(t, labels, g.Ran(thing, labels...), "seed %d", seed)
		for i, what := range g.Ran(thing, "begin", "end:not_relevant") {
			assert.Equal(t, i%2 == 0, what == "begin", "seed %d", seed)
		}
	}
}

func TestV2_AnActorThatReturnsAndLeavesWhileItsCloseIsLostStillComesBack(t *testing.T) {
	r := start(t, worldtest.Config{})
	g, thing := r.join("ann"), r.noLinger(r.thing())
	r.Settle()
	g.Link.Lose(worldtest.Close(thing))
	for range 3 {
		r.move(thing, far())
		r.Tick(2)
		r.move(thing, actors.Vec3{})
		r.Tick(2)
	}
	g.Link.Heal()
	r.Converge()
	assert.Equal(t, []string{"begin", "end:not_relevant", "begin"}, g.Ran(thing))
}

func TestV3_WithoutAChannelAClientGetsNothingAndMulticastsAreReported(t *testing.T) {
	r := start(t, worldtest.Config{})
	ann, bob, thing := r.join("ann"), r.join("bob"), r.thing(actors.At(far()))
	r.Settle()
	tr := watchLink(bob)
	r.set(thing, 1)
	r.call(thing, (*Puppet).All, "unreliable")
	r.call(thing, (*Puppet).AllReliable, "reliable")
	r.Settle()
	assert.EqualValues(t, 2, r.Drops()[reasons.NotRelevant], "once per call, and not per client")
	assert.Empty(t, tr.packets)

	r.must(thing, func(ctx *actors.Context) error { return ctx.SetViewPoint(ann.ID, far()) })
	r.Settle()
	r.destroy(thing)
	r.Settle()
	assert.Equal(t, []string{"begin", "n=1", "end:destroyed"}, ann.Ran(thing))
	assert.Empty(t, tr.packets)
}

func TestV3_RecipientsAreDecidedAtTheEndOfTheTick(t *testing.T) {
	r := start(t, worldtest.Config{})
	ann, bob, thing := r.join("ann"), r.join("bob"), r.noLinger(r.thing())
	r.move(bob.pawn, far())
	r.Settle()
	r.call(thing, (*Puppet).All, "unreliable")
	r.call(thing, (*Puppet).AllReliable, "reliable")
	r.move(thing, far())
	r.Converge()
	assert.Equal(t, []string{"begin", "end:not_relevant"}, ann.Ran(thing))
	assert.Equal(t, []string{"begin", "reliable", "unreliable"}, bob.Ran(thing))
}

func TestV3_AnActorSpawnedAndDestroyedInOneTickArrivesWhereItWouldBeRelevant(t *testing.T) {
	r := start(t, worldtest.Config{})
	ann, bob := r.join("ann"), r.join("bob")
	r.move(bob.pawn, far())
	r.Settle()
	thing := r.thing()
	r.set(thing, 1)
	r.call(thing, (*Puppet).All, "queued")
	r.call(thing, (*Puppet).AllReliable, "reliable")
	r.destroy(thing)
	r.Converge()
	assert.Equal(t, []string{"begin", "n=1", "reliable", "queued", "end:destroyed"}, ann.Ran(thing))
	assert.Empty(t, bob.Ran(thing))

	r.server.Judge(func(_ *actors.Context, player actors.Player, _ actors.Vec3) bool { return player.Name == "ann" })
	near := r.thing()
	for name, create := range map[string]func() actors.Ref{
		"owner only":    func() actors.Ref { return spawn(r, SpawnWallet, actors.OwnedBy(ann.pawn)) },
		"use owner":     func() actors.Ref { return spawn(r, SpawnHat, actors.OwnedBy(near), actors.At(far())) },
		"attached":      func() actors.Ref { return r.thing(actors.AttachedTo(near), actors.At(far())) },
		"IsRelevantFor": func() actors.Ref { return spawn(r, SpawnSpy) },
	} {
		brief := create()
		r.destroy(brief)
		r.Converge()
		assert.Equal(t, []string{"begin", "end:destroyed"}, ann.Ran(brief), name)
		assert.Empty(t, bob.Ran(brief), name)
	}
}
