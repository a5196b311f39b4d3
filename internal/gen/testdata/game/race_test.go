package game

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/proto/troupepb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/worldtest"

	"example.com/game/play"
)

type marshal struct{ play.MarshalActor }

func (*marshal) PostLogin(ctx *actors.Context, player actors.Player) {
	_ = ctx.Possess(player.Controller, play.SpawnRacer(ctx, nil).Ref) // The test looks for the pawn.
}

type racer struct{ play.RacerActor }

func (r *racer) Step(_ *actors.Context, input *troupepb.CharacterInput) {
	r.State.Fuel -= float32(input.X)
}

func TestEveryKindPlaysItsPart(t *testing.T) {
	game, err := actors.NewGame(
		play.SeasonClass(actors.New[play.SeasonActor]), play.MarshalClass(actors.New[marshal]), play.RacerClass(actors.New[racer]),
		play.StandingsClass(actors.New[play.StandingsActor]), play.EntrantClass(actors.New[play.EntrantActor]),
	)
	require.NoError(t, err)
	m := worldtest.New(t, worldtest.Config{World: world.Config{Game: game}})
	ann := m.Join("ann")
	m.Converge()

	pawn := play.RacerRef{Ref: ann.Player().Pawn}
	var view play.RacerView
	var standings play.StandingsView
	var season, entrant bool
	look := func(ctx *actors.Context) {
		view, _ = pawn.Read(ctx)
		standings, _ = play.StandingsRef{Ref: ctx.GameState()}.Read(ctx)
		_, season = play.AsSeason(ctx, ctx.GameInstance())
		_, entrant = play.AsEntrant(ctx, ann.Player().PlayerState)
	}
	ann.Do(func(ctx *actors.Context) { err = pawn.SendInput(ctx, &troupepb.CharacterInput{X: 0.6}) })
	require.NoError(t, err)
	m.Tick(1)
	ann.Do(look)
	require.Equal(t, float32(9.5), view.GetFuel(), "the client has stepped, and snapped")
	require.EqualValues(t, 3, standings.GetLaps())
	require.True(t, season && entrant)

	m.Converge()
	m.Do(look)
	require.Equal(t, float32(9.5), view.GetFuel())
}
