package framework_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
)

func boom(*actors.Context) { panic("boom") }

// startLogging starts a match that may panic, and returns a check that one stack was logged.
func startLogging(t *testing.T) (m *match, assertStack func()) {
	core, logs := observer.New(zap.InfoLevel)
	return start(t, allowPanics, func(s *setup) { s.Logger = zap.New(core) }), func() {
		t.Helper()
		lines := logs.FilterMessage("game code panicked").All()
		require.Len(t, lines, 1)
		assert.Contains(t, lines[0].ContextMap()["stack"], "framework_test.boom")
	}
}

func TestD4_APanicOfTheGameModeStateOrInstanceEndsTheMatch(t *testing.T) {
	for class, find := range map[string]func(*actors.Context) actors.Ref{
		"Mode": (*actors.Context).GameMode, "Board": (*actors.Context).GameState, "Instance": (*actors.Context).GameInstance,
	} {
		t.Run(class, func(t *testing.T) {
			m, assertStack := startLogging(t)
			ann := m.join("ann")
			m.think(get(m.server, find), boom)
			assert.ErrorIs(t, ann.whyEnded(), reasons.ActorPanicked)
			assert.ErrorIs(t, m.World.Err(), reasons.ActorPanicked)
			assert.ErrorContains(t, m.World.Err(), class)
			assert.Len(t, m.server.find("Hero.EndPlay match_ended"), 1)
			assert.Empty(t, m.server.find(class+".EndPlay"))
			assert.Equal(t, []string{"join ann", "leave ann actor_panicked"}, m.stays)
			assertStack()
		})
	}
}

func TestD4_APanicInAnyHookOfALevelEndsTheMatch(t *testing.T) {
	for _, hook := range []string{
		"Instance.BeginPlay", "Board.BeginPlay", "Level.Place", "Mode.BeginPlay", "Mode.PreLogin", "Mode.PostLogin", "Mode.EndPlay", "LobbyMode.BeginPlay",
	} {
		t.Run(hook, func(t *testing.T) {
			m, assertStack := startLogging(t)
			m.server.during(hook, boom)
			m.server.during("Hero.BeginPlay", func(ctx *actors.Context) { assert.NoError(t, ctx.Travel("lobby", nil)) })
			assert.ErrorIs(t, m.connect("ann").whyEnded(), reasons.ActorPanicked)
			assert.ErrorIs(t, m.World.Err(), reasons.ActorPanicked)
			assertStack()
		})
	}
}

func TestD4_APanicOfAControllerOrAPlayerStateEndsThatPlayersStay(t *testing.T) {
	for _, class := range []string{"Controller", "Profile"} {
		t.Run(class, func(t *testing.T) {
			m, assertStack := startLogging(t)
			ann, bob, bot := m.join("ann"), m.join("bob"), m.addBot("hal", nil)
			m.quiesce()
			a := ann.Player()
			m.think(map[string]actors.Ref{"Controller": a.Controller, "Profile": a.PlayerState}[class], boom)
			assert.ErrorIs(t, ann.whyEnded(), reasons.ActorPanicked)
			assertStack()
			m.think(map[string]actors.Ref{"Controller": bot.Controller, "Profile": bot.PlayerState}[class], boom)
			m.Converge()
			assert.Equal(t, []string{"Mode.Logout ann actor_panicked", "Mode.Logout hal actor_panicked"}, m.server.texts("Mode."))
			for _, actor := range []actors.Ref{a.Controller, a.PlayerState, a.Pawn, bot.Controller, bot.PlayerState, bot.Pawn} {
				assert.False(t, m.server.has(actor) || bob.has(actor))
			}
			bob.assertPlays("field")
		})
	}
}

func TestD4_APanicOfAPlayersActorAsItBeginsOrTravelsEndsThatStayAlone(t *testing.T) {
	for _, hook := range []string{"Controller.BeginPlay", "Profile.BeginPlay", "Controller.PawnChanged", "Controller.EndPlay", "Profile.EndPlay"} {
		t.Run(hook, func(t *testing.T) {
			m := start(t, allowPanics)
			bob := m.join("bob")
			m.server.during(hook, func(ctx *actors.Context) {
				if p, _ := ctx.OwningPlayer(); p.Name == "ann" {
					boom(ctx)
				}
			})
			ann := m.connect("ann")
			m.Tick(second)
			if ann.Err() != nil {
				assert.Len(t, m.server.find("Hero.EndPlay"), len(m.server.find("Hero.BeginPlay"))-1, "it has left no pawn behind")
			}
			m.travel("cave")
			assert.ErrorIs(t, ann.whyEnded(), reasons.ActorPanicked)
			m.Converge()
			bob.assertPlays("cave")
			assert.Equal(t, []string{"Mode.Logout ann actor_panicked"}, m.server.texts("Logout"))
		})
	}
}

func TestD4_APanicOfAGuestsControllerLeavesTheRestOfItsSplitScreen(t *testing.T) {
	m := start(t, allowPanics)
	p, _, amy := m.party()
	m.think(amy.Controller, boom)
	m.Converge()
	p.assertPlays("field")
	assert.Equal(t, []string{"leave amy actor_panicked"}, m.stays)
}

func TestD4_APanicOfAPawnLeavesItsPlayer(t *testing.T) {
	m := start(t, allowPanics)
	ann := m.join("ann")
	m.quiesce()
	m.think(ann.pawn(), boom)
	m.Converge()
	assert.Equal(t, []string{"Controller.PawnChanged 0"}, m.server.texts(""))
	assert.NotZero(t, ann.controller())
}

func TestD4_APanicOfAClientsGameInstanceEndsThatClientAlone(t *testing.T) {
	m, assertStack := startLogging(t)
	ann, bob := m.join("ann"), m.join("bob")
	ann.during("Instance.LoadLevel", boom)
	m.travel("cave")
	assert.ErrorIs(t, ann.whyEnded(), reasons.ActorPanicked)
	m.Converge()
	bob.assertPlays("cave")
	assert.Len(t, m.server.find("Logout ann"), 1)
	assertStack()
}
