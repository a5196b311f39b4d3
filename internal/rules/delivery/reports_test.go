package delivery

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

const thingClass = "troupe.rules.delivery.Thing"

func TestD1_EachDropIsReturnedCountedAndLoggedOnceWithItsFix(t *testing.T) {
	onServer := func(r *rig, thing actors.Ref, call stub, n *Note) (err error) {
		r.as(thing, func(ctx *actors.Context, p *Puppet) { err = call(p, ctx, n) })
		return err
	}
	for _, c := range []struct {
		reason actors.Reason
		member string
		// known says that the caller can know at once.
		known bool
		cause func(r *rig, g *guest, unowned actors.Ref) error
	}{
		{reasons.NotOwner, "Up", true, func(_ *rig, g *guest, unowned actors.Ref) error { return g.try(unowned, (*Puppet).Up, &Note{}) }},
		{reasons.NoOwner, "Down", true, func(r *rig, _ *guest, unowned actors.Ref) error { return onServer(r, unowned, (*Puppet).Down, &Note{}) }},
		{reasons.NoActor, "All", true, func(r *rig, _ *guest, _ actors.Ref) (err error) {
			r.Do(func(ctx *actors.Context) { err = ThingRef{9999}.All(ctx, &Note{}) })
			return err
		}},
		{reasons.NotRelevant, "All", false, func(r *rig, _ *guest, _ actors.Ref) error {
			return onServer(r, r.thing(actors.At(far())), (*Puppet).All, &Note{})
		}},
		{reasons.NotAuthority, "Players", true, func(_ *rig, g *guest, _ actors.Ref) error { return g.try(g.pawn, (*Puppet).Players, &Note{}) }},
		{reasons.TooLarge, "Down", true, func(r *rig, g *guest, _ actors.Ref) error {
			return onServer(r, g.pawn, (*Puppet).Down, &Note{Padding: filled(2000, 1)})
		}},
		{reasons.Stale, "Up", false, func(r *rig, g *guest, _ actors.Ref) error {
			g.Link.Delay(labelled("old"))
			g.call((*Puppet).Up, "old")
			r.Tick(2)
			g.call((*Puppet).Up, "new")
			r.Tick(2)
			g.Link.Heal()
			return nil
		}},
	} {
		t.Run(string(c.reason), func(t *testing.T) {
			r := start(t, worldtest.Config{})
			g, unowned := r.join("ann"), r.thing()
			r.Settle()
			for range 3 {
				if err := c.cause(r, g, unowned); c.known {
					assert.ErrorIs(t, err, c.reason)
					assert.ErrorContains(t, err, "Thing."+c.member)
				}
				r.Settle()
			}
			assert.Equal(t, map[actors.Reason]uint64{c.reason: 3}, r.Drops())
			lines := r.logged(c.reason)
			require.Len(t, lines, 1)
			assert.Equal(t, thingClass, lines[0]["class"])
			assert.Equal(t, c.member, lines[0]["member"])
			assert.NotEmpty(t, lines[0]["fix"])
		})
	}
}

func TestD1_AnotherMemberIsLoggedAgain(t *testing.T) {
	r := start(t, worldtest.Config{})
	r.join("ann")
	thing := r.thing(actors.At(far()))
	r.call(thing, (*Puppet).All, "a", "b")
	r.call(thing, (*Puppet).AllReliable, "c", "d")
	r.Settle()
	assert.Len(t, r.logged(reasons.NotRelevant), 2)
}

func TestD1_ACallThatLosesARaceWithTheCloseIsReported(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	g.call((*Puppet).Up, "too late")
	r.Tick(1)
	r.destroy(g.pawn)
	r.Converge()
	assert.Equal(t, []string{"end:destroyed"}, r.server.Ran(g.pawn))
	assert.Equal(t, map[actors.Reason]uint64{reasons.NoActor: 1}, r.Drops())
	assert.NoError(t, g.Err())
}

func TestD1_ALinkWithNoFaultsReportsNothing(t *testing.T) {
	r := start(t, worldtest.Config{})
	ann, bob := r.join("ann"), r.join("bob")
	ann.steer()
	for n := range int64(2 * second) {
		r.set(bob.pawn, n)
		r.call(bob.pawn, (*Puppet).All, "c")
		bob.call((*Puppet).Up, "c")
		r.destroy(r.thing())
		r.Tick(1)
	}
	assert.Empty(t, r.Drops())
	assert.Empty(t, r.logs.All())
}

func TestD2_ExplainSaysWhetherAClientHasAnActorAndWhy(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	lingering, door, gone, silent := r.thing(), spawn(r, SpawnDoor), r.thing(), r.thing()
	distant := r.thing(actors.At(actors.Vec3{X: 200}))
	r.Settle()
	r.move(lingering, far())
	r.move(door, far())
	r.destroy(gone)
	r.must(silent, func(ctx *actors.Context) error { return ctx.SetReplicates(false) })
	cases := []struct {
		actor actors.Ref
		has   bool
		why   string
	}{
		{g.pawn, true, "the player owns it"},
		{spawn(r, SpawnBeacon), true, "always relevant"},
		{r.thing(actors.At(actors.Vec3{X: 30})), true, "in range: 30.0 m"},
		{distant, false, "out of range: 200.0 m from the view point, with a cull distance of 150 m"},
		{spawn(r, SpawnHat, actors.OwnedBy(distant)), false, "shares the relevancy of actor"},
		{spawn(r, SpawnWallet), false, "only to its owner"},
		{spawn(r, SpawnSpy), false, "IsRelevantFor said no"},
		{lingering, true, "lingers until tick"},
		{door, true, "dormant"},
		{gone, false, "has ended"},
		{silent, false, "does not replicate"},
	}
	r.Settle()
	for _, c := range cases {
		x := r.explain(g, c.actor)
		assert.Equal(t, c.has, x.Has, c.why)
		assert.Equal(t, g.has(c.actor), x.Arrived, c.why)
		assert.Contains(t, x.String(), c.why)
	}
	assert.Contains(t, r.explain(g, r.thing()).Why, "next tick")
	_, err := r.World.Explain(g.ID+1, g.pawn)
	assert.ErrorIs(t, err, reasons.Disconnected)
}

func TestD2_ExplainSaysWhatBecomesOfEachProperty(t *testing.T) {
	r := start(t, limited(world.Limits{DownBytesPerSecond: budget}))
	g, thing := r.join("ann"), r.thing()
	r.must(thing, func(ctx *actors.Context) error {
		_, err := AddGadget(ctx, 3, nil)
		return err
	})
	of := func(name string) string {
		for _, p := range r.explain(g, thing).Properties {
			if p.Name == name {
				return string(p.Status) + ": " + p.Why
			}
		}
		return "missing"
	}
	g.Link.Lose(worldtest.Spawn(thing))
	r.Tick(3)
	assert.Equal(t, "waiting: the actor has yet to arrive", of("n"))
	g.Link.Heal()
	r.Settle()
	for name, want := range map[string]string{
		"n": "sent: ", "charge": "sent: ", "(movement)": "sent: ",
		"secret": "hidden: OWNER_ONLY", "opening": "hidden: INITIAL_ONLY", "private": "hidden: NEVER",
	} {
		assert.Equal(t, want, of(name), name)
	}

	g.Link.Lose(worldtest.Down)
	r.set(thing, 1)
	r.Tick(1)
	assert.Equal(t, "waiting: the client's acknowledgement", of("n"))
	assert.Equal(t, "sent: ", of("list"))
	g.Link.Heal()
	r.Settle()

	r.as(thing, func(_ *actors.Context, p *Puppet) { p.State.Blob = noise(50_000, 1) })
	r.Tick(1)
	assert.Equal(t, "waiting: a split block to complete", of("blob"))
	r.Settle()

	r.must(thing, func(ctx *actors.Context) error { return ctx.SetUpdateFrequency(0.1) })
	r.set(thing, 2)
	r.Tick(2)
	assert.Equal(t, "waiting: the actor's update frequency", of("n"))
	r.Settle()
	assert.Equal(t, "sent: ", of("n"))
}

func TestD2_ExplainNamesTheByteBudget(t *testing.T) {
	r := start(t, limited(world.Limits{DownBytesPerSecond: budget}))
	g, things := r.join("ann"), r.crowd(30, 0)
	churn(r, g, things, second)
	waiting := 0
	for _, thing := range things {
		for _, p := range r.explain(g, thing).Properties {
			if p == (world.Property{Name: "blob", Status: world.Waiting, Why: "the byte budget"}) {
				waiting++
			}
		}
	}
	assert.Greater(t, waiting, 20)
}

func TestD5_TheSameSeedGivesTheSameBadNetwork(t *testing.T) {
	play := func(seed uint64) (down, up []Event) {
		r := start(t, worldtest.Config{Seed: seed})
		g := r.embody(r.watch("ann", client.Config{Network: emulate.Config{Up: awful(), Down: awful()}}))
		for _, label := range numbered("c", 60) {
			r.call(g.pawn, (*Puppet).Down, label)
			g.call((*Puppet).Up, label)
			r.Tick(1)
		}
		r.Settle()
		assert.Positive(t, r.Drops()[reasons.Duplicate])
		assert.Positive(t, r.Drops()[reasons.Stale])
		return g.Events(g.pawn), r.server.Events(g.pawn)
	}
	down, up := play(1)
	sameDown, sameUp := play(1)
	otherDown, otherUp := play(2)
	assert.Equal(t, down, sameDown)
	assert.Equal(t, up, sameUp)
	assert.NotEqual(t, down, otherDown)
	assert.NotEqual(t, up, otherUp)
}

func TestD5_EachDirectionHasItsOwnConditions(t *testing.T) {
	r := start(t, worldtest.Config{})
	g := r.join("ann")
	g.Link.SetConditions(emulate.Conditions{Loss: 1}, emulate.Conditions{Delay: 490 * time.Millisecond})
	r.call(g.pawn, (*Puppet).Down, "down")
	g.call((*Puppet).Up, "up")
	r.Tick(second / 2)
	assert.Empty(t, g.Ran(g.pawn))
	r.Tick(1)
	assert.Equal(t, []string{"down"}, g.Ran(g.pawn))
	assert.Empty(t, r.server.Ran(g.pawn))
}

func TestD5_DropUnreliableDropsEveryUnreliableCallAndNothingElse(t *testing.T) {
	r := start(t, worldtest.Config{World: world.Config{DropUnreliable: true}})
	g := r.embody(r.watch("ann", client.Config{DropUnreliable: true}))
	for _, call := range []stub{(*Puppet).Down, (*Puppet).DownOrdered, (*Puppet).DownQueued, (*Puppet).Players} {
		r.call(g.pawn, call, "dropped")
	}
	r.call(g.pawn, (*Puppet).All, "on the server")
	r.call(g.pawn, (*Puppet).DownReliable, "kept")
	r.set(g.pawn, 1)
	g.call((*Puppet).Up, "dropped")
	g.call((*Puppet).UpOrdered, "dropped")
	g.call((*Puppet).UpReliable, "kept")
	r.Converge()
	assert.Equal(t, []string{"kept", "n=1"}, g.Ran(g.pawn))
	assert.Equal(t, []string{"on the server", "kept"}, r.server.Ran(g.pawn))
	assert.Equal(t, map[actors.Reason]uint64{reasons.Emulated: 7}, r.Drops())
}
