package framework_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/framework/frameworkpb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/worldtest"
)

func TestG1_EachClassExistsWhereTheTableSays(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann, bob := m.join("ann"), m.join("bob")
		m.Converge()
		a, b, state := m.player(ann.ID), m.player(bob.ID), get(m.server, (*actors.Context).GameState)
		assert.ElementsMatch(t, []actors.Ref{state, a.Controller, a.PlayerState, a.Pawn, b.PlayerState, b.Pawn}, replicas(ann))
		assert.ElementsMatch(t, []actors.Ref{state, b.Controller, b.PlayerState, b.Pawn, a.PlayerState, a.Pawn}, replicas(bob))
		assert.Equal(t, actors.Player{ID: ann.ID, Controller: a.Controller, PlayerState: a.PlayerState, Pawn: a.Pawn}, ann.Player())
		for _, s := range []*side{m.server, ann.side, bob.side} {
			assert.Equal(t, state, get(s, (*actors.Context).GameState))
			assert.Equal(t, []actors.Ref{a.PlayerState, b.PlayerState}, get(s, (*actors.Context).PlayerStates))
			assert.Equal(t, a.Controller, ask(s, a.PlayerState, (*actors.Context).Owner))
		}
		assert.NotZero(t, m.mode())
		assert.Zero(t, get(ann.side, (*actors.Context).GameMode))
		assert.Equal(t, []string{"ann", "bob"}, names(get(m.server, (*actors.Context).Players)))
		assert.Equal(t, []actors.Player{ann.Player()}, get(ann.side, (*actors.Context).Players))
	}, flat)
}

// replicas returns the server's actors that a client has.
func replicas(p *player) []actors.Ref {
	return slices.DeleteFunc(p.Actors(), func(r actors.Ref) bool { return ask(p.side, r, (*actors.Context).HasAuthority) })
}

func TestG1_RolesAndLocalControl(t *testing.T) {
	m := start(t)
	ann, bob := m.join("ann"), m.join("bob")
	m.Converge()
	a := ann.Player()
	for actor, autonomous := range map[actors.Ref]bool{a.Controller: true, a.Pawn: true, a.PlayerState: false, bob.pawn(): false} {
		assert.Equal(t, autonomous, ask(ann.side, actor, (*actors.Context).Role) == actors.AutonomousProxy)
		assert.Equal(t, autonomous, ask(ann.side, actor, (*actors.Context).IsLocallyControlled))
		assert.False(t, ask(m.server, actor, (*actors.Context).IsLocallyControlled))
	}
}

func TestG1_TheGameStateAndPlayerStatesReachEverybodyAtAnyDistance(t *testing.T) {
	m := start(t, flat)
	ann, bob := m.join("ann"), m.join("bob")
	m.move(bob.pawn(), far)
	m.Converge()
	assert.False(t, ann.has(bob.pawn()))
	assert.True(t, ann.has(bob.Player().PlayerState))
	assert.True(t, bob.has(ann.Player().PlayerState))
	assert.NotZero(t, get(bob.side, (*actors.Context).GameState))
}

func TestG1_EachSideHasItsOwnGameInstanceForTheWholeMatch(t *testing.T) {
	m := start(t, func(s *setup) { s.World.Params = &pb.Rules{Name: "ranked"} })
	ann, bob := m.join("ann"), m.join("bob")
	sides, instances := []*side{m.server, ann.side, bob.side}, []actors.Ref{}
	for i, s := range sides {
		instances = append(instances, get(s, (*actors.Context).GameInstance))
		s.on(instances[i], func(ctx *actors.Context) {
			assert.True(t, ctx.HasAuthority())
			running[*instance](ctx).State.Visits = int32(i + 1)
		})
	}
	m.travel("cave")
	m.Converge()
	for i, s := range sides {
		assert.Equal(t, instances[i], get(s, (*actors.Context).GameInstance))
		assert.EqualValues(t, i+1, behaviour[*instance](s, instances[i]).State.Visits)
		assert.Equal(t, []string{"Instance.BeginPlay"}, s.texts("Instance.BeginPlay", "Instance.EndPlay"))
	}
	assert.Equal(t, "ranked", behaviour[*instance](m.server, instances[0]).Args.GetName())
	assert.Empty(t, behaviour[*instance](ann.side, instances[1]).Args.GetName())
	assert.False(t, ann.has(instances[0]))

	m.World.End("over")
	assert.ErrorIs(t, ann.whyEnded(), reasons.MatchEnded)
	assert.Equal(t, "Instance.EndPlay match_ended", ann.entries[len(ann.entries)-1].text, "it is the last to end")
	assert.Len(t, m.server.find("Instance.EndPlay match_ended"), 1)
}

func TestG1_TheOrderOfHooksFromTheStartToALogout(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	pawn := ann.pawn()
	assert.Equal(t, []string{
		"Instance.BeginPlay", "Board.BeginPlay", "Level.Place field", "Mode.BeginPlay", "Crate.BeginPlay", "Crate.BeginPlay", "Crate.BeginPlay",
		"Mode.PreLogin ann", "Controller.BeginPlay", "Profile.BeginPlay", "Mode.PostLogin ann",
		"Hero.BeginPlay", fmt.Sprint("Controller.PawnChanged ", pawn),
	}, m.server.texts(""))
	assert.Equal(t, []string{"Instance.BeginPlay", "Instance.LoadLevel field", "Board.BeginPlay", "Profile.BeginPlay", "Controller.BeginPlay"}, ann.texts("")[:5])
	assert.Equal(t, []string{"Hero.BeginPlay", fmt.Sprint("Controller.PawnChanged ", pawn)}, ann.texts("Hero.", "PawnChanged"))
	assert.Equal(t, []string{"join ann"}, m.stays)

	m.quiesce()
	ann.Close()
	m.Tick(3)
	assert.Equal(t, []string{"Mode.Logout ann left", "Controller.EndPlay left", "Profile.EndPlay left", "Hero.EndPlay destroyed"}, m.server.texts(""))
	assert.Equal(t, []string{"leave ann left"}, m.stays)
	assert.Empty(t, m.Drops())
}

// assertFirst checks that the game state and a client's own actors began before all others.
func assertFirst(t *testing.T, p *player) {
	t.Helper()
	want := []actors.Ref{get(p.side, (*actors.Context).GameState)}
	for _, own := range p.Players() {
		want = append(want, own.PlayerState, own.Controller)
	}
	var began []actors.Ref
	for _, e := range p.find("BeginPlay") {
		if e.text != "Instance.BeginPlay" {
			began = append(began, e.actor)
		}
	}
	require.Greater(t, len(began), len(want))
	assert.Equal(t, want, began[:len(want)])
}

func TestG1_TheGameStateAndAClientsOwnActorsBeginFirst(t *testing.T) {
	test := func(t *testing.T, m *match) {
		m.join("bob")
		m.On(get(m.server, (*actors.Context).GameState), func(ctx *actors.Context) { running[*board](ctx).State.Bulk = make([]byte, 5000) })
		for range 40 {
			m.server.spawnCrate()
		}
		ann := m.connect("ann", world.WithGuests("amy"))
		ann.Link.Split(true)
		ann.during("Crate.BeginPlay", func(ctx *actors.Context) {
			assert.True(t, ctx.Exists(ctx.GameState()) && len(ctx.Players()) == 2 && ctx.Exists(ctx.Players()[1].PlayerState))
		})
		ann.AwaitLevel()
		m.Converge()
		assertFirst(t, ann)

		m.quiesce()
		ann.comeBack()
		m.Converge()
		assertFirst(t, ann)

		m.quiesce()
		m.travel("")
		m.Converge()
		assertFirst(t, ann)
	}
	onAnyNetwork(t, test, flat)
}

func TestG1_NothingBeginsWhileOneOfTheFirstActorsIsMissing(t *testing.T) {
	for _, class := range []string{"Board", "Profile", "Controller"} {
		for _, options := range [][]option{nil, {flat}} {
			m := start(t, options...)
			bob := m.join("bob")
			ann := m.connect("ann")
			ann.Link.Split(true)
			ann.Link.Delay(worldtest.Carrying(func(item worldtest.Item) bool {
				// The link asks while a tick runs, after the server's actors have begun.
				began := m.server.find(class + ".BeginPlay")
				return item.Kind == worldtest.KindSpawn && item.Actor == began[len(began)-1].actor
			}))
			m.Tick(second)
			m.say(m.server, bob.pawn(), pb.HeroRef.Multicast, "meanwhile")
			m.Tick(second)
			assert.Subset(t, []string{"Instance.BeginPlay", "Instance.LoadLevel field"}, ann.texts(""), class)
			ann.Link.HealReversed()
			m.Converge()
			assertFirst(t, ann)
			assert.Len(t, ann.find("Hero.Multicast meanwhile"), 1)
		}
	}
}

func TestG1_AControllerAndItsStateOutlastAPawn(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		m.quiesce()
		before := ann.Player()
		m.destroy(before.Pawn)
		m.Converge()
		before.Pawn = 0
		assert.Equal(t, before, ann.Player())
		for _, s := range []*side{m.server, ann.side} {
			assert.Equal(t, []string{"Hero.EndPlay destroyed", "Controller.PawnChanged 0"}, s.texts(""))
		}
	})
}

func TestG1_PossessionMovesControlAndTellsTheControllerOnBothSides(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann, car := m.join("ann"), m.server.spawnHero()
		m.quiesce()
		body := ann.pawn()
		m.possess(ann.controller(), car)
		m.Converge()
		assert.Equal(t, car, ann.pawn())
		assert.Equal(t, []string{fmt.Sprint("Controller.PawnChanged ", car)}, m.server.story(ann.controller()))
		heard := ann.story(ann.controller())
		assert.Equal(t, fmt.Sprint("Controller.PawnChanged ", car), heard[len(heard)-1])
		assert.Equal(t, actors.SimulatedProxy, ask(ann.side, body, (*actors.Context).Role))
		assert.ErrorIs(t, ann.call(body, body, pb.HeroRef.Server, "old"), reasons.NotOwner)
		m.say(ann.side, car, pb.HeroRef.Server, "new")
		m.possess(ann.controller(), car)
		m.Converge()
		assert.Equal(t, []string{"Hero.Server new"}, m.server.texts("Hero.Server"))
		assert.Len(t, m.server.find("PawnChanged"), 1, "the same pawn again is no change")

		m.quiesce()
		m.possess(ann.controller(), 0)
		m.Converge()
		assert.Equal(t, []string{"Controller.PawnChanged 0"}, m.server.texts(""))
		assert.Equal(t, []string{"Controller.PawnChanged 0"}, ann.texts(""))
		assert.Zero(t, ask(m.server, car, (*actors.Context).Owner))
	})
}

func TestG1_TakingAnothersPawnLeavesThatOneWithNone(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann, bob := m.join("ann"), m.join("bob")
		m.quiesce()
		prize := bob.pawn()
		m.possess(ann.controller(), prize)
		m.Converge()
		assert.Equal(t, prize, ann.pawn())
		assert.Zero(t, m.player(bob.ID).Pawn)
		assert.Equal(t, []string{"Controller.PawnChanged 0"}, m.server.story(bob.controller()))
		assert.Equal(t, []string{"Controller.PawnChanged 0"}, bob.texts(""))
		assert.EqualValues(t, 6, ann.hero(prize).State.Ammo)
		assert.Zero(t, bob.hero(prize).State.Ammo)
	})
}

func TestG1_OnlyTheServerPossessesAndOnlyPawns(t *testing.T) {
	m := start(t)
	ann, box, hero := m.join("ann"), m.server.spawnCrate(), m.server.spawnHero()
	m.Converge()
	body := ann.pawn()
	try := func(s *side, controller, pawn actors.Ref) error {
		return get(s, func(ctx *actors.Context) error { return ctx.Possess(controller, pawn) })
	}
	assert.ErrorIs(t, try(ann.side, ann.controller(), hero), reasons.NotAuthority)
	assert.ErrorIs(t, try(m.server, ann.controller(), box), reasons.WrongClass)
	assert.ErrorIs(t, try(m.server, box, hero), reasons.WrongClass)
	m.Converge()
	assert.Equal(t, body, ann.pawn())
}

func TestG1_AClientCannotUseWhatIsTheServers(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	ann.do(func(ctx *actors.Context) {
		_, addBot := ctx.AddBot("bot", nil)
		for i, err := range []error{
			addBot, ctx.Travel("cave", nil), ctx.Kick(ann.ID, ""), ctx.SetSpectator(ann.ID, true), ctx.Carry(ann.ID, &pb.Score{}),
			ctx.SetViewTarget(ann.ID, ann.pawn()), ctx.SetViewPoint(ann.ID, actors.Vec3{}), ctx.ClearViewPoint(ann.ID),
		} {
			assert.ErrorIs(t, err, reasons.NotAuthority, i)
		}
	})
	m.Converge()
	assert.Equal(t, "field", m.server.level())
	assert.Equal(t, []string{"join ann"}, m.stays)
}

func TestG1_DestroyingAControllerOrAPlayerStateKicksItsPlayer(t *testing.T) {
	m := start(t)
	ann, bob, cat := m.join("ann"), m.join("bob"), m.join("cat")
	m.quiesce()
	m.destroy(ann.controller())
	m.destroy(bob.Player().PlayerState)
	assert.ErrorIs(t, ann.whyEnded(), reasons.Kicked)
	assert.ErrorIs(t, bob.whyEnded(), reasons.Kicked)
	m.Converge()
	assert.ElementsMatch(t, []string{"Mode.Logout ann kicked", "Mode.Logout bob kicked"}, m.server.texts("Logout"))
	assert.Len(t, cat.find("Profile.EndPlay"), 2)
	assert.Len(t, cat.find("Hero.EndPlay"), 2)
}
