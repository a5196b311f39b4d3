package gameplay_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/rules/framework/frameworkpb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/gameplay"
	pb "github.com/troupe-net/troupe/world/gameplay/gameplaypb"
	"github.com/troupe-net/troupe/world/worldtest"
)

func matchOf(t *testing.T, classes ...actors.Part) *worldtest.Match {
	game, err := actors.NewGame(gameplay.Defaults(), actors.Parts(classes))
	require.NoError(t, err)
	return worldtest.New(t, worldtest.Config{World: world.Config{Game: game}})
}

// classesOf returns the class of each actor.
func classesOf(ctx *actors.Context, refs ...actors.Ref) (classes []string) {
	for _, r := range refs {
		view, _ := ctx.Read(r)
		classes = append(classes, view.Class)
	}
	return classes
}

func TestG1_EachClassHasADefault(t *testing.T) {
	m := matchOf(t)
	ann := m.Join("ann")
	m.Converge()
	p := ann.Player()
	want := []string{
		"troupe.gameplay.GameInstance", "troupe.gameplay.GameState", "troupe.DefaultController",
		"troupe.gameplay.PlayerState", "troupe.gameplay.Character",
	}
	check := func(ctx *actors.Context) {
		assert.Equal(t, want, classesOf(ctx, ctx.GameInstance(), ctx.GameState(), p.Controller, p.PlayerState, p.Pawn))
	}
	ann.Do(check)
	m.Do(check)
	m.Do(func(ctx *actors.Context) {
		assert.Equal(t, []string{"troupe.gameplay.GameMode"}, classesOf(ctx, ctx.GameMode()))
		assert.NoError(t, ctx.Possess(p.Controller, pb.SpawnPawn(ctx, nil).Ref))
	})
	m.Converge()
	assert.NotEqual(t, p.Pawn, ann.Player().Pawn)
	assert.Empty(t, m.Drops())
}

func TestG1_AGamesOwnClassReplacesTheDefaultOfItsKindAlone(t *testing.T) {
	m := matchOf(t, frameworkpb.BoardClass(actors.New[frameworkpb.BoardActor]), frameworkpb.LobbyControllerClass(actors.New[frameworkpb.LobbyControllerActor]))
	ann := m.Join("ann")
	m.Converge()
	ann.Do(func(ctx *actors.Context) {
		want := []string{"troupe.rules.framework.Board", "troupe.rules.framework.LobbyController", "troupe.gameplay.PlayerState"}
		assert.Equal(t, want, classesOf(ctx, ctx.GameState(), ann.Player().Controller, ann.Player().PlayerState))
	})
}

func TestG1_AClientWithOnlyDefaultsJoinsAServerWithItsOwnGameMode(t *testing.T) {
	game, err := actors.NewGame(gameplay.Defaults())
	require.NoError(t, err)
	m := matchOf(t, frameworkpb.ModeClass(actors.New[frameworkpb.ModeActor]))
	ann := m.Connect("ann", client.Config{Game: game})
	ann.AwaitLevel()
	m.Converge()
	assert.Zero(t, ann.Player().Pawn, "that mode spawns none")
	assert.Empty(t, m.Drops())
}

func TestG1_TheDefaultPlayerStateShowsWhoIsInTheMatch(t *testing.T) {
	type row struct {
		id                   actors.PlayerID
		name                 string
		bot, spectator, away bool
	}
	m := matchOf(t)
	ann, eye := m.Join("ann"), m.Join("eye", world.AsSpectator())
	var bot actors.PlayerID
	m.Do(func(ctx *actors.Context) { bot, _ = ctx.AddBot("hal", nil) })
	rows := func() (rows []row) {
		eye.Do(func(ctx *actors.Context) {
			for _, state := range ctx.PlayerStates() {
				v, _ := pb.IdentityRef{Ref: state}.Read(ctx)
				rows = append(rows, row{v.GetPlayer(), v.GetName(), v.GetBot(), v.GetSpectator(), v.GetAway()})
			}
		})
		return rows
	}
	m.Converge()
	want := []row{{id: ann.ID, name: "ann"}, {id: eye.ID, name: "eye", spectator: true}, {id: bot, name: "hal", bot: true}}
	assert.Equal(t, want, rows())

	ann.Link.Lose(worldtest.Up, worldtest.Down)
	ann.Stalled = true
	assert.True(t, m.Until(15*time.Second, func() bool { return rows()[0].away }))
	ann.Stalled = false
	ann.Redial()
	m.Converge()
	assert.Equal(t, want, rows())
}

func TestG1_TheDefaultGameStateSaysWhenTheLevelBegan(t *testing.T) {
	m := matchOf(t)
	ann := m.Join("ann")
	m.Tick(100)
	m.Do(func(ctx *actors.Context) { assert.NoError(t, ctx.Travel("", nil)) })
	asked := m.LastTick()
	m.Converge()
	ann.Do(func(ctx *actors.Context) {
		v, _ := pb.GameStateRef{Ref: ctx.GameState()}.Read(ctx)
		assert.InDelta(t, asked+1, v.GetStartTick(), 1)
	})
}
