// Package convert turns what games see into what the runtime holds, and back.
package convert

import (
	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/cell"
)

// Player returns a player as games see it.
func Player(p cell.Player) actors.Player {
	return actors.Player{
		ID: p.ID, Name: p.Name, Bot: p.Bot, Spectator: p.Spectator, Away: p.Away,
		Controller: actors.Ref(p.Controller), PlayerState: actors.Ref(p.State), Pawn: actors.Ref(p.Pawn),
	}
}

// Services returns a game's services as the runtime holds them.
func Services(services []actors.Service) []cell.ServiceDef {
	defs := make([]cell.ServiceDef, len(services))
	for i, s := range services {
		defs[i] = cell.ServiceDef(s)
	}
	return defs
}
