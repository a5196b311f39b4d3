// Package gameplay is the gameplay framework: a default for each of its classes,
// the usual rules of a game mode, and predicted walking.
//
// This is a whole game, in which each player who joins gets a character:
//
//	game, err := actors.NewGame(gameplay.Defaults())
//
// A game replaces a default by passing its own class of that kind. Its behaviour
// can keep what the default does by embedding [Mode] or [Character].
// docs/gameplay.md is the guide.
package gameplay

import (
	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/cell"
	pb "github.com/troupe-net/troupe/world/gameplay/gameplaypb"
)

// Defaults returns a game instance, a game mode, a game state and a player state,
// each of which gives way to the game's own of that kind. It also has the pawns Pawn
// and Character and the component Identity of package gameplaypb. Give it to
// actors.NewGame on both sides.
func Defaults() actors.Part {
	var parts actors.Parts
	for _, class := range []actors.Class{
		pb.GameInstanceClass(actors.New[pb.GameInstanceActor]),
		pb.GameModeClass(actors.New[DefaultMode]),
		pb.GameStateClass(actors.New[defaultState]),
		pb.PlayerStateClass(actors.New[pb.PlayerStateActor]),
		pb.IdentityClass(actors.New[identity]),
		pb.PawnClass(actors.New[pb.PawnActor]),
		pb.CharacterClass(actors.New[DefaultCharacter]),
	} {
		parts = append(parts, actors.Class(cell.Def(class).AsFallback()))
	}
	return parts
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

type identity struct{ pb.IdentityComponent }

func (s *identity) BeginPlay(ctx *actors.Context) {
	if p, ok := ctx.OwningPlayer(); ok && ctx.HasAuthority() {
		s.State.Player, s.State.Name, s.State.Bot, s.State.Spectator = p.ID, p.Name, p.Bot, p.Spectator
	}
}

func (s *identity) ConnectionChanged(_ *actors.Context, p actors.Player) {
	s.State.Away = p.Away
}

func (s *identity) SpectatorChanged(_ *actors.Context, p actors.Player) {
	s.State.Spectator = p.Spectator
}
