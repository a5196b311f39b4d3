// Package game is the rules: heroes walk about a field, and ring the bell in its middle.
// The server and the client both run this code.
package game

import (
	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/starter/template/gamepb"
	"github.com/troupe-net/troupe/proto/troupepb"
	"github.com/troupe-net/troupe/world/gameplay"
)

// New joins each class of the schema to its behaviour.
func New() (*actors.Game, error) {
	return actors.NewGame(
		gameplay.Defaults(),
		gamepb.ModeClass(newMode),
		gamepb.HeroClass(actors.New[Hero]),
		gamepb.BellClass(actors.New[Bell]),
	)
}

// mode sets up the match. The gameplay.Mode in it gives each player a pawn.
type mode struct {
	gamepb.ModeActor
	gameplay.Mode
}

func newMode() *mode {
	return &mode{Mode: gameplay.Mode{
		Starts: []actors.Transform{{Position: actors.Vec3{X: -8}}, {Position: actors.Vec3{X: 8}}},
		SpawnPawn: func(ctx *actors.Context, _ actors.Player, at actors.Transform) actors.Ref {
			return gamepb.SpawnHero(ctx, nil, actors.At(at.Position)).Ref
		},
	}}
}

func (m *mode) BeginPlay(ctx *actors.Context) { gamepb.SpawnBell(ctx, nil) }

// Hero walks and jumps as the gameplay.Character in it does.
type Hero struct {
	gamepb.HeroActor
	gameplay.Character

	// Wish is where its player wants to walk, as a stick or the keys say.
	Wish actors.Vec3
}

// Tick sends the player's input. The client then predicts the step that the server will make.
func (h *Hero) Tick(ctx *actors.Context) {
	if ctx.IsLocallyControlled() {
		_ = h.SendInput(ctx, &troupepb.CharacterInput{X: h.Wish.X, Y: h.Wish.Y}) // Troupe logs a failure.
	}
}

// Bell counts how often it is rung.
type Bell struct{ gamepb.BellActor }

// OnRing runs on the server, which has checked that the caller's hero is within reach.
func (b *Bell) OnRing(ctx *actors.Context) {
	player, _ := ctx.Caller()
	b.State.Rings++ // An assignment is all that it takes to reach every client.
	b.State.LastRinger = player.Name
}
