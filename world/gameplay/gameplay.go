// Package gameplay is the gameplay framework: a default for each of its classes,
// the usual rules of a game mode, and predicted walking.
//
// This is a whole game, in which each player who joins gets a character:
//
//	game, err := gameplay.NewGame()
//
// A game replaces a default by passing its own class of that kind. Its behaviour
// can keep what the default does by embedding [Mode] or [Character].
// docs/gameplay.md is the guide.
package gameplay

import (
	"slices"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/impl"
	pb "github.com/troupe-net/troupe/world/gameplay/gameplaypb"
)

// NewGame is actors.NewGame, with a default game instance, game mode, game state,
// controller and player state where classes has none. It also has the pawns
// gameplaypb.Pawn and gameplaypb.Character. Use it for both server and client.
func NewGame(classes ...actors.Class) (*actors.Game, error) {
	classes = slices.Clone(classes)
	for _, class := range []actors.Class{
		pb.GameInstanceClass(actors.New[pb.GameInstanceActor]),
		pb.GameModeClass(actors.New[DefaultMode]),
		pb.GameStateClass(actors.New[defaultState]),
		pb.PlayerStateClass(actors.New[defaultPlayerState]),
		pb.PawnClass(actors.New[pb.PawnActor]),
		pb.CharacterClass(actors.New[DefaultCharacter]),
	} {
		classes = append(classes, impl.Fallback(class))
	}
	return actors.NewGame(classes...)
}

// DefaultMode is the behaviour of the default game mode. To change its settings,
// pass NewGame a gameplaypb.GameModeClass whose constructor sets them.
type DefaultMode struct {
	pb.GameModeActor
	Mode
}

// DefaultCharacter is the behaviour of the default character. To change its
// settings, pass NewGame a gameplaypb.CharacterClass whose constructor sets them.
type DefaultCharacter struct {
	pb.CharacterActor
	Character
}

type defaultState struct{ pb.GameStateActor }

func (s *defaultState) BeginPlay(ctx *actors.Context) {
	if ctx.HasAuthority() {
		s.State.StartTick = ctx.Tick()
	}
}

type defaultPlayerState struct{ pb.PlayerStateActor }

func (s *defaultPlayerState) BeginPlay(ctx *actors.Context) {
	if p, ok := ctx.OwningPlayer(); ok && ctx.HasAuthority() {
		s.State.Player, s.State.Name, s.State.Bot, s.State.Spectator = uint64(p.ID), p.Name, p.Bot, p.Spectator
	}
}

func (s *defaultPlayerState) ConnectionChanged(_ *actors.Context, p actors.Player) {
	s.State.Away = p.Away
}

func (s *defaultPlayerState) SpectatorChanged(_ *actors.Context, p actors.Player) {
	s.State.Spectator = p.Spectator
}
