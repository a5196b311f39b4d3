package framework_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/framework/frameworkpb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/gameplay"
	"github.com/troupe-net/troupe/world/worldtest"
)

func TestG4_APlayerWhoReconnectsGetsTheSameActorsAndAFreshWorld(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann, bob, doomed := m.join("ann"), m.join("bob"), m.server.spawnCrate()
		m.quiesce()
		before, old := ann.Player(), replicas(ann)
		ann.hero(before.Pawn).State.Health = -1
		ann.vanish()
		assert.True(t, m.player(ann.ID).Away)
		assert.True(t, bob.has(before.Pawn) && bob.has(before.PlayerState))
		m.destroy(doomed)
		added := m.server.spawnCrate()
		m.say(m.server, before.Pawn, pb.HeroRef.Client, "missed")
		m.Tick(second)

		ann.comeBack()
		m.Converge()
		assert.Equal(t, before, ann.Player())
		assert.False(t, m.player(ann.ID).Away)
		assert.EqualValues(t, 100, ann.hero(before.Pawn).State.Health)
		assert.True(t, ann.has(added) && !ann.has(doomed))
		for _, actor := range old {
			assert.Contains(t, ann.story(actor)[0], "EndPlay disconnected")
		}
		assert.Equal(t, []string{"Hero.EndPlay disconnected", "Hero.BeginPlay"}, ann.story(before.Pawn))
		assert.Contains(t, ann.story(before.Controller), fmt.Sprint("Controller.PawnChanged ", before.Pawn))
		assert.Equal(t, []string{"Instance.LoadLevel field"}, ann.texts("Instance."))
		assert.Equal(t, []string{"Mode.ConnectionChanged ann away", "Mode.PreLogin ann", "Mode.ConnectionChanged ann back"}, m.server.texts("Mode."))
		assert.Equal(t, []string{"Controller.ConnectionChanged ann away", "Controller.ConnectionChanged ann back"}, m.server.story(before.Controller))
		assert.Equal(t, []string{"Profile.ConnectionChanged ann away", "Profile.ConnectionChanged ann back"}, m.server.story(before.PlayerState))
		assert.Empty(t, m.server.story(before.Pawn))
		assert.Empty(t, m.stays)

		m.say(ann.side, before.Pawn, pb.HeroRef.Server, "back")
		m.Converge()
		assert.Equal(t, "ann", m.server.find("Hero.Server back")[0].caller.Name)
	})
}

func TestG4_AReconnectReplacesALiveConnectionAtOnce(t *testing.T) {
	for _, options := range [][]option{nil, {flat}, {limits(world.Limits{ReconnectGrace: -1})}} {
		m := start(t, options...)
		old := m.join("ann")
		m.quiesce()
		before := old.Player()
		old.on(before.Pawn, func(ctx *actors.Context) {
			ctx.EveryTicks(1, func(ctx *actors.Context) { assert.NoError(t, running[*hero](ctx).Server(ctx, note("old"))) })
		})
		fresh := m.connect("ann")
		m.await("the login", func() bool { return len(m.server.find("PreLogin")) > 0 })
		assert.ErrorIs(t, old.ServerErr(), reasons.Replaced)
		replaced := m.LastTick()
		m.Converge()
		assert.ErrorIs(t, old.Err(), reasons.Replaced)
		assert.Equal(t, before, fresh.Player())
		for _, e := range m.server.find("Server old") {
			assert.LessOrEqual(t, e.tick, replaced)
		}
		assert.Empty(t, m.stays)
	}
}

func TestG4_OfSeveralReconnectsAtOnceOneRemains(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		for range 4 {
			m.connect("ann")
		}
		m.Tick(5 * second)
		m.Converge()
		open := 0
		for _, p := range m.players {
			if p.ServerErr() == nil {
				open++
				p.assertPlays("field")
			}
		}
		assert.Equal(t, 1, open)
		assert.Equal(t, []string{"join ann"}, m.stays)
		assert.Len(t, m.server.find("Hero.BeginPlay"), 1)
	})
}

func TestG4_ARefusedReconnectChangesNothing(t *testing.T) {
	m := start(t, limits(world.Limits{ReconnectGrace: 5 * time.Second, Reply: time.Second}))
	ann := m.join("ann")
	m.quiesce()
	refuse := func(_ *actors.Context, l actors.Login) error {
		assert.True(t, l.Reconnecting && l.ID == ann.ID && l.Newcomers == 0 && l.Players == 0)
		return errors.New("that is not your device")
	}
	m.server.admit = refuse
	assert.ErrorIs(t, m.connect("ann").whyEnded(), reasons.Refused)
	m.deferLogins()
	assert.ErrorIs(t, m.connect("ann").whyEnded(), reasons.Timeout)
	m.say(ann.side, ann.pawn(), pb.HeroRef.Server, "still me")
	m.Converge()
	assert.Equal(t, []string{"Mode.PreLogin ann", "Mode.PreLogin ann", "Hero.Server still me"}, m.server.texts(""))
	assert.Empty(t, ann.entries)
	assert.Empty(t, m.stays)

	ann.vanish()
	m.Tick(3 * second)
	m.server.admit = refuse
	assert.ErrorIs(t, m.connect("ann").whyEnded(), reasons.Refused)
	assert.True(t, m.player(ann.ID).Away)
	m.Tick(2 * second)
	assert.Equal(t, []string{"leave ann timeout"}, m.stays, "the grace was neither ended nor renewed")
}

func TestG4_AFullMatchKeepsASeatForAReconnect(t *testing.T) {
	for name, full := range map[string]option{"MaxPlayers": seats(2, 0), "Connections": limits(world.Limits{Connections: 2})} {
		m := start(t, full)
		ann, bob := m.join("ann"), m.join("bob")
		assert.ErrorIs(t, m.connect("cat").whyEnded(), reasons.MatchFull, name)
		for _, p := range []*player{ann, bob} {
			before := p.Player()
			p.cut()
			p.comeBack()
			m.Converge()
			assert.Equal(t, before, p.Player(), name)
		}
	}
}

func TestG4_APlayerWhoIsAwayCountsTowardsMaxPlayers(t *testing.T) {
	m := start(t, seats(1, 0))
	ann := m.join("ann")
	ann.vanish()
	assert.ErrorIs(t, m.connect("bob").whyEnded(), reasons.MatchFull)
	m.Tick(30 * second)
	assert.NotZero(t, m.join("bob").pawn())
}

func TestG4_AfterTheGraceTimeTheStayEndsAndTheNameStartsAnew(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	before := ann.Player()
	m.succeed(func(ctx *actors.Context) error { return ctx.Carry(ann.ID, &pb.Score{Points: 7}) })
	ann.vanish()
	m.Tick(31 * second)
	away, out := m.server.find("Mode.ConnectionChanged"), m.server.find("Mode.Logout ann timeout")
	require.Len(t, out, 1)
	assert.InDelta(t, 30*second, out[0].tick-away[0].tick, 1)
	assert.Equal(t, []string{"Controller.EndPlay timeout", "Profile.EndPlay timeout", "Hero.EndPlay destroyed"}, m.server.texts("EndPlay"))

	ann.comeBack()
	m.Converge()
	assert.NotEqual(t, before.ID, ann.Player().ID)
	assert.NotEqual(t, before.Pawn, ann.pawn())
	assert.Zero(t, behaviour[*profile](ann.side, ann.Player().PlayerState).State.Points)
	assert.Equal(t, []string{"join ann", "leave ann timeout", "join ann"}, m.stays)
}

func TestG4_OnlyANamedPlayerWhoLostItsConnectionHasGrace(t *testing.T) {
	m := start(t)
	nameless, other := m.join(""), m.join("")
	assert.NotEqual(t, nameless.ID, other.ID)
	nameless.vanish()
	assert.Contains(t, m.stays, "leave  timeout")

	m = start(t, limits(world.Limits{ReconnectGrace: -1}))
	m.join("ann").vanish()
	assert.Equal(t, []string{"join ann", "leave ann timeout"}, m.stays)
	assert.Empty(t, m.server.find("ConnectionChanged"))
}

func TestG4_EachLossStartsTheGraceTimeAfresh(t *testing.T) {
	m := start(t, limits(world.Limits{ReconnectGrace: 5 * time.Second, Timeout: time.Second}))
	ann := m.join("ann")
	before := ann.Player()
	for range 3 {
		ann.vanish()
		m.Tick(4 * second)
		ann.comeBack()
	}
	m.Tick(10 * second)
	assert.Equal(t, before, ann.Player())
	assert.Equal(t, []string{"join ann"}, m.stays)
}

func TestG4_TheGraceTimeDoesNotRunOutWhileTheClientLoads(t *testing.T) {
	m := start(t, limits(world.Limits{ReconnectGrace: 2 * time.Second}))
	ann := m.join("ann")
	before := ann.Player()
	ann.vanish()
	finish := ann.deferLoads()
	ann.Stalled = false
	ann.Redial()
	m.Tick(15 * second)
	finish(nil)
	m.Converge()
	assert.Equal(t, before, ann.Player())
}

func TestG4_KickingAPlayerWhoIsAwayEndsItsGrace(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	ann.vanish()
	m.kick(ann.ID)
	m.Tick(31 * second)
	assert.Equal(t, []string{"Mode.Logout ann kicked"}, m.server.texts("Logout"))
}

func TestG4_AReplyOwedToTheOldConnectionNeverAnswersTheNew(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		old := m.join("ann")
		pawn := old.pawn()
		old.request(pawn, "later, old")
		m.await("the first request", func() bool { return len(m.server.find("Request")) == 1 })
		fresh := m.join("ann") // It numbers its requests from the start, as the old one did.
		fresh.request(pawn, "later, new")
		m.await("the second request", func() bool { return len(m.server.find("Request")) == 2 })
		for i, text := range []string{"for the old", "for the new"} {
			m.On(pawn, func(ctx *actors.Context) { _ = running[*hero](ctx).owed[i].Send(ctx, note(text)) })
			m.Tick(second)
		}
		m.Converge()
		assert.Equal(t, []string{"Answer for the new"}, fresh.texts("Answer"))
		assert.Error(t, old.whyEnded())
		assert.Equal(t, []string{"Answer error disconnected"}, old.texts("Answer"))
	})
}

func TestG4_AClientsOldTimersAndCallsEndWithItsConnectionAndTheServersGoOn(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	m.quiesce()
	pawn, local, instance := ann.pawn(), ann.spawnCrate(), get(ann.side, (*actors.Context).GameInstance)
	timer := func(s *side, actor actors.Ref, name string) {
		s.on(actor, func(ctx *actors.Context) {
			ctx.AfterTicks(second, func(ctx *actors.Context) { s.record(ctx, "Timer", name) })
		})
	}
	timer(m.server, pawn, "pawn")
	timer(ann.side, pawn, "pawn")
	timer(ann.side, local, "local")
	timer(ann.side, instance, "instance")
	old := ann.Link
	old.Delay(worldtest.Up, worldtest.Down)
	m.say(ann.side, pawn, pb.HeroRef.Server, "stale")
	m.say(m.server, pawn, pb.HeroRef.Client, "stale")
	ann.on(instance, func(ctx *actors.Context) { pb.HeroRef{Ref: pawn}.Request(ctx, note("stale"), ann.answer()) })
	m.Tick(2)
	ann.comeBack()
	old.Heal()
	m.Tick(2 * second)
	assert.Equal(t, []string{"Timer pawn"}, m.server.texts("Timer", "stale"))
	assert.Equal(t, []string{"Answer error disconnected", "Timer instance"}, ann.texts("Timer", "stale", "Answer"))
}

func TestG4_WhatTheServerChangedMeanwhileHoldsOnReturn(t *testing.T) {
	m := start(t, rules(gameplay.Mode{RespawnDelay: time.Second}))
	ann := m.join("ann")
	first := ann.pawn()
	ann.vanish()
	m.destroy(first)
	m.succeed(func(ctx *actors.Context) error {
		return errors.Join(ctx.SetViewPoint(ann.ID, actors.Vec3{X: far}), ctx.SetGroups(ann.ID, 7))
	})
	spy := m.server.spawnHero(at(far))
	m.On(spy, func(ctx *actors.Context) {
		running[*hero](ctx).State.Plan = "attack"
		assert.NoError(t, running[*hero](ctx).SetPlanAudience(ctx, actors.Audience{Groups: []actors.Group{7}}))
	})
	m.Tick(2 * second)
	ann.comeBack()
	m.Converge()
	ann.assertPlays("field")
	assert.NotEqual(t, first, ann.pawn())
	assert.Equal(t, "attack", ann.hero(spy).State.Plan)
}

func TestG4_InputWorksAgainAfterAReconnect(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	for i := range 3 {
		ann.on(ann.pawn(), func(ctx *actors.Context) { assert.NoError(t, running[*hero](ctx).SendInput(ctx, &pb.Push{Metres: 1})) })
		m.Tick(10)
		assert.Len(t, m.server.find("Hero.Input"), i+1)
		ann.comeBack()
		m.Tick(10)
	}
}

func TestG4_AWholePartyReconnects(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		p, ann, amy := m.party()
		p.vanish()
		p.comeBack()
		m.Converge()
		assert.Equal(t, []actors.Player{ann, amy}, p.Players())

		turned := m.join("amy", world.WithGuests("ann"))
		m.Converge()
		assert.Equal(t, []actors.Player{amy, ann}, turned.Players())
		assert.Empty(t, m.stays)
	}, seats(2, 0))
}

func TestG4_PartOfAPartyReconnectsAndTheRestHasItsGrace(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		p, ann, amy := m.party()
		alone := m.join("amy")
		m.Converge()
		assert.ErrorIs(t, p.ServerErr(), reasons.Replaced)
		assert.Equal(t, []actors.Player{amy}, alone.Players())
		assert.False(t, alone.has(ann.Controller))
		assert.Zero(t, alone.hero(ann.Pawn).State.Ammo)
		assert.True(t, m.player(ann.ID).Away)

		other := m.join("ann", world.WithGuests("abe"))
		m.Converge()
		assert.Equal(t, ann, other.Player())
		assert.NotZero(t, other.Players()[1].Pawn)
		assert.NoError(t, alone.ServerErr())
		assert.Equal(t, []string{"join abe"}, m.stays)
	})
}

func TestG4_AReconnectCannotBringGuestsIntoAFullMatch(t *testing.T) {
	m := start(t, seats(2, 0))
	ann, _ := m.join("ann"), m.join("bob")
	m.quiesce()
	assert.ErrorIs(t, m.connect("ann", world.WithGuests("amy")).whyEnded(), reasons.MatchFull)
	assert.NoError(t, ann.ServerErr())
	assert.Equal(t, []string{"leave amy match_full"}, m.stays)
}

func TestG4_AReconnectKeepsAPlayerOrASpectatorWhatItWas(t *testing.T) {
	m := start(t, seats(1, 1))
	ann, eye := m.join("ann"), m.join("eye", world.AsSpectator())
	m.join("ann", world.AsSpectator())
	m.join("eye")
	assert.False(t, m.player(ann.ID).Spectator)
	assert.True(t, m.player(eye.ID).Spectator)
}

func TestR5_AClientThatFailsValidationHasNoGrace(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	m.quiesce()
	before := ann.Player()
	m.say(ann.side, before.Pawn, pb.HeroRef.Checked, "bad")
	assert.ErrorIs(t, ann.whyEnded(), reasons.ValidationFailed)
	assert.Equal(t, []string{"Mode.Logout ann validation_failed"}, m.server.texts("Mode.", "Checked"))
	assert.NotEqual(t, before.Controller, m.join("ann").controller())
}

func TestR5_AReconnectAtTheSameMomentDoesNotEscapeAFailedValidation(t *testing.T) {
	for gap := range 8 {
		m := start(t)
		p, ann, amy := m.party()
		p.Link.Delay(worldtest.Up)
		m.say(p.side, amy.Pawn, pb.HeroRef.Checked, "bad")
		m.Tick(5)
		fresh := m.connect("ann", world.WithGuests("amy"))
		m.Tick(gap)
		p.Link.Heal()
		m.Tick(second)
		if m.World.Drops()[reasons.ValidationFailed] == 0 {
			assert.Equal(t, []actors.Player{ann, amy}, fresh.Players(), "the call came after its connection had ended")
			continue
		}
		assert.False(t, m.player(ann.ID).Controller == ann.Controller || m.player(amy.ID).Controller == amy.Controller, gap)
	}
}

func TestR5_OnePlayersFailedValidationEndsItsWholeSplitScreen(t *testing.T) {
	m := start(t)
	p, _, amy := m.party()
	m.say(p.side, amy.Pawn, pb.HeroRef.Checked, "bad")
	m.say(p.side, amy.Pawn, pb.HeroRef.Server, "afterwards")
	assert.ErrorIs(t, p.whyEnded(), reasons.ValidationFailed)
	assert.ElementsMatch(t, []string{"Mode.Logout ann validation_failed", "Mode.Logout amy validation_failed"}, m.server.texts("Mode.", "afterwards"))
}
