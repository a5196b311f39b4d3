package framework_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/framework/frameworkpb"
	"github.com/troupe-net/troupe/world"
)

// party joins ann with her guest amy.
func (m *match) party() (p *player, ann, amy actors.Player) {
	m.t.Helper()
	p = m.join("ann", world.WithGuests("amy"))
	m.quiesce()
	require.Len(m.t, p.Players(), 2)
	return p, p.Players()[0], p.Players()[1]
}

func TestG2_EachPlayerOfASplitScreenHasItsOwnActorsAndStanding(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		bob := m.join("bob")
		p, ann, amy := m.party()
		assert.Equal(t, []string{"bob", "ann", "amy"}, names(get(m.server, (*actors.Context).Players)))
		assert.NotEqual(t, ann.Pawn, amy.Pawn)
		for _, own := range p.Players() {
			want := m.player(own.ID)
			want.Name = ""
			assert.Equal(t, want, own)
			for _, actor := range []actors.Ref{own.Controller, own.PlayerState, own.Pawn} {
				p.on(actor, func(ctx *actors.Context) {
					owner, _ := ctx.OwningPlayer()
					assert.Equal(t, own, owner)
					assert.Equal(t, actor != own.PlayerState, ctx.IsLocallyControlled())
				})
			}
			assert.EqualValues(t, 6, p.hero(own.Pawn).State.Ammo)
			assert.Zero(t, bob.hero(own.Pawn).State.Ammo)
			assert.False(t, bob.has(own.Controller))
		}
	})
}

func TestG2_TheCallerIsThePlayerWhoOwnsTheTargetOrElseTheCallingActor(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		free := m.server.spawnHero()
		p, ann, amy := m.party()
		m.say(p.side, ann.Pawn, pb.HeroRef.Server, "own")
		m.say(p.side, amy.Pawn, pb.HeroRef.Server, "guest's own")
		require.NoError(t, p.call(ann.Controller, amy.Pawn, pb.HeroRef.Server, "across"))
		require.NoError(t, p.call(amy.Controller, free, pb.HeroRef.Open, "guest's open"))
		p.do(func(ctx *actors.Context) { assert.NoError(t, pb.HeroRef{Ref: free}.Open(ctx, note("frame loop's"))) })
		p.request(amy.Pawn, "guest's")
		m.Converge()
		callers := map[string]string{}
		for _, e := range m.server.entries {
			callers[e.text] = e.caller.Name
		}
		assert.Equal(t, map[string]string{
			"Hero.Server own": "ann", "Hero.Server guest's own": "amy", "Hero.Server across": "amy",
			"Hero.Open guest's open": "amy", "Hero.Open frame loop's": "ann", "Hero.Request guest's": "amy",
		}, callers)
		assert.Equal(t, []string{"Answer re guest's"}, p.texts(""))
	})
}

func TestG2_EachPlayerSteersItsOwnPawn(t *testing.T) {
	m := start(t)
	p, ann, amy := m.party()
	for pawn, metres := range map[actors.Ref]int32{ann.Pawn: 1, amy.Pawn: -2} {
		p.on(pawn, func(ctx *actors.Context) {
			assert.NoError(t, running[*hero](ctx).SendInput(ctx, &pb.Push{Metres: metres}))
		})
	}
	m.Tick(10)
	for text, name := range map[string]string{"Hero.Input 1": "ann", "Hero.Input -2": "amy"} {
		require.Len(t, m.server.find(text), 1)
		assert.Equal(t, name, m.server.find(text)[0].caller.Name)
	}
	assert.InDelta(t, -2, ask(m.server, amy.Pawn, (*actors.Context).Position).X, 0.01)
}

func TestG2_ACallRunsOnceOnASplitScreen(t *testing.T) {
	m := start(t)
	p, _, amy := m.party()
	for _, call := range []heroCall{pb.HeroRef.Client, pb.HeroRef.Multicast, pb.HeroRef.Players} {
		m.say(m.server, amy.Pawn, call, "hello")
	}
	m.Converge()
	assert.Equal(t, []string{"Hero.Client hello", "Hero.Multicast hello", "Hero.Players hello"}, p.texts(""))
}

func TestG2_PlayersOfASplitScreenCanSwapPawns(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		p, ann, amy := m.party()
		m.Do(func(ctx *actors.Context) {
			assert.NoError(t, ctx.Possess(ann.Controller, amy.Pawn))
			assert.NoError(t, ctx.Possess(amy.Controller, ann.Pawn))
		})
		m.Converge()
		assert.Equal(t, []actors.Ref{amy.Pawn, ann.Pawn}, []actors.Ref{p.Players()[0].Pawn, p.Players()[1].Pawn})
		assert.Contains(t, p.story(ann.Controller), fmt.Sprint("Controller.PawnChanged ", amy.Pawn))
		m.say(p.side, ann.Pawn, pb.HeroRef.Server, "swapped")
		m.Converge()
		assert.Equal(t, "amy", m.server.find("swapped")[0].caller.Name)
	})
}

func TestG2_ASplitScreenSeesWhatAnyOfItsPlayersDoes(t *testing.T) {
	m := start(t)
	home, abroad, spy := m.server.spawnCrate(), m.server.spawnCrate(at(far)), m.server.spawnHero()
	p, ann, amy := m.party()
	sees := func() []bool {
		m.Converge()
		return []bool{p.has(home), p.has(abroad)}
	}
	assert.Equal(t, []bool{true, false}, sees())
	m.move(amy.Pawn, far)
	m.succeed(func(ctx *actors.Context) error { return ctx.SetGroups(amy.ID, 7) })
	m.On(spy, func(ctx *actors.Context) {
		h := running[*hero](ctx)
		h.State.Plan = "attack"
		assert.NoError(t, h.SetPlanAudience(ctx, actors.Audience{Groups: []actors.Group{7}}))
	})
	assert.Equal(t, []bool{true, true}, sees())
	assert.Equal(t, "attack", p.hero(spy).State.Plan)
	m.move(ann.Pawn, far)
	assert.Equal(t, []bool{false, true}, sees())
	m.move(amy.Pawn, 0)
	assert.Equal(t, []bool{true, true}, sees())
	assert.Len(t, p.story(abroad), 1, "it began once, and was handed from one view to the other")
}

func TestG2_KickingOnePlayerLeavesTheOtherWithoutWhatThatOneSaw(t *testing.T) {
	for seat := range 2 {
		t.Run(fmt.Sprint("seat", seat), func(t *testing.T) {
			onAnyNetwork(t, func(t *testing.T, m *match) { kickOneOfTwo(t, m, seat) })
		})
	}
}

func kickOneOfTwo(t *testing.T, m *match, seat int) {
	abroad, free := m.server.spawnCrate(at(far)), m.server.spawnHero()
	p, _, _ := m.party()
	out, stays := m.player(p.Players()[seat].ID), m.player(p.Players()[1-seat].ID)
	m.move(out.Pawn, far)
	m.On(free, func(ctx *actors.Context) {
		h := running[*hero](ctx)
		h.State.Plan = "attack"
		assert.NoError(t, h.SetPlanAudience(ctx, actors.Audience{Players: []actors.PlayerID{out.ID}}))
	})
	m.Converge()
	require.True(t, p.has(abroad))
	require.Equal(t, "attack", p.hero(free).State.Plan)

	m.kick(out.ID)
	m.Tick(2)
	m.Converge()
	assert.Equal(t, []string{"Mode.Logout " + out.Name + " kicked"}, m.server.texts("Mode."))
	assert.Zero(t, p.Players()[seat].Controller)
	assert.Len(t, get(p.side, (*actors.Context).Players), 1)
	assert.False(t, p.has(abroad) || p.has(out.Pawn) || p.has(out.PlayerState))
	assert.Empty(t, p.hero(free).State.Plan)
	p.do(func(ctx *actors.Context) { assert.NoError(t, pb.HeroRef{Ref: free}.Open(ctx, note("still here"))) })
	m.Converge()
	assert.Equal(t, stays.Name, m.server.find("still here")[0].caller.Name)

	m.travel("cave")
	m.Converge()
	assert.Equal(t, []string{"Mode.PostLogin " + stays.Name}, m.server.texts("PostLogin"))
	assert.NotZero(t, p.Players()[1-seat].Pawn)
	m.kick(stays.ID)
	assert.Error(t, p.whyEnded())
	assert.ErrorIs(t, p.ServerErr(), reasons.Kicked)
}

func TestG2_KickingBothPlayersInOneTickClosesTheConnection(t *testing.T) {
	m := start(t)
	p, ann, amy := m.party()
	m.kick(ann.ID)
	m.kick(amy.ID)
	assert.ErrorIs(t, p.whyEnded(), reasons.Kicked)
	assert.Equal(t, []string{"leave ann kicked", "leave amy kicked"}, m.stays)
}

func TestG2_APartyIsAdmittedOrRefusedWhole(t *testing.T) {
	m := start(t, seats(2, 0))
	m.join("bob")
	m.quiesce()
	assert.ErrorIs(t, m.connect("ann", world.WithGuests("amy")).whyEnded(), reasons.MatchFull)
	assert.Equal(t, []string{"leave ann match_full", "leave amy match_full"}, m.stays)
}

func TestG2_ABadPartyIsRefusedWithTheFix(t *testing.T) {
	m := start(t)
	for fix, guests := range map[string][]string{
		"give each its own name": {"amy", "ann"},
		"give it at most 8":      {"1", "2", "3", "4", "5", "6", "7", "8"},
	} {
		assert.ErrorContains(t, m.connect("ann", world.WithGuests(guests...)).whyEnded(), fix)
	}
	assert.Len(t, m.join("ann", world.WithGuests("1", "2", "3", "4", "5", "6", "7")).Players(), 8)
}

func TestG2_ASpectatorHasAControllerAndAStateButNoPawn(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann, eye := m.join("ann"), m.join("eye", world.AsSpectator())
		m.Converge()
		p := m.player(eye.ID)
		assert.True(t, p.Spectator && p.Controller != 0 && p.Pawn == 0)
		assert.True(t, eye.has(ann.pawn()) && ann.has(p.PlayerState))
		assert.Zero(t, eye.hero(ann.pawn()).State.Ammo)
		eye.on(p.Controller, func(ctx *actors.Context) { assert.NoError(t, running[*controller](ctx).Order(ctx, note("next"))) })
		m.travel("cave")
		m.Converge()
		p = m.player(eye.ID)
		assert.True(t, p.Spectator && p.Controller != 0 && p.Pawn == 0, "it stays one in the next level")
	}, seats(1, 0))
}

func TestG2_ASpectatorsViewFollowsItsTarget(t *testing.T) {
	m := start(t)
	crates := []actors.Ref{m.server.spawnCrate(), m.server.spawnCrate(at(far)), m.server.spawnCrate(at(2 * far))}
	ann, eye := m.join("ann"), m.join("eye", world.AsSpectator())
	sees := func() (seen []int) {
		m.Converge()
		for i, c := range crates {
			if eye.has(c) {
				seen = append(seen, i)
			}
		}
		return seen
	}
	target := ann.pawn()
	m.move(target, far)
	assert.Equal(t, []int{0}, sees())
	m.succeed(func(ctx *actors.Context) error { return ctx.SetViewTarget(eye.ID, target) })
	assert.Equal(t, []int{1}, sees())
	m.move(target, 2*far)
	assert.Equal(t, []int{2}, sees())
	m.destroy(target)
	assert.Equal(t, []int{2}, sees(), "it stays where the target ended")
	assert.ErrorIs(t, get(m.server, func(ctx *actors.Context) error { return ctx.SetViewTarget(eye.ID, target) }), reasons.NoActor)
	m.succeed(func(ctx *actors.Context) error { return ctx.SetViewPoint(eye.ID, actors.Vec3{X: far}) })
	assert.Equal(t, []int{1}, sees())
	m.succeed(func(ctx *actors.Context) error { return ctx.ClearViewPoint(eye.ID) })
	assert.Equal(t, []int{0}, sees())
	m.move(eye.controller(), 2*far)
	assert.Equal(t, []int{2}, sees(), "with no pawn it is at its controller")
}

func TestG2_SetSpectatorTellsTheGameOfOnePlayerAtAnyStage(t *testing.T) {
	m := start(t)
	p, ann, amy := m.party()
	loading := m.connect("eye", world.AsSpectator())
	finish := loading.deferLoads()
	m.Tick(10)
	m.Do(func(ctx *actors.Context) {
		assert.NoError(t, ctx.SetSpectator(amy.ID, true))
		assert.NoError(t, ctx.SetSpectator(loading.ID, false))
	})
	finish(nil)
	m.Converge()
	assert.ElementsMatch(t, []string{
		"Mode.SpectatorChanged amy true", "Controller.SpectatorChanged amy true", "Mode.SpectatorChanged eye false",
	}, m.server.texts("SpectatorChanged"))
	assert.Len(t, m.server.find("Hero.BeginPlay"), 1)
	loading.assertPlays("field")

	p.comeBack()
	m.Converge()
	assert.Equal(t, []actors.Ref{ann.Pawn, 0}, []actors.Ref{p.Players()[0].Pawn, p.Players()[1].Pawn})
	assert.True(t, m.player(amy.ID).Spectator, "a reconnect does not undo it")
}
