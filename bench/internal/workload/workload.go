// Package workload is the game that the benchmarks play. It uses only what any
// game can, and knows nothing of processes or sockets.
package workload

import (
	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/world/gameplay"
)

// What all workloads share.
const (
	// TickRate is in ticks per second.
	TickRate = 30

	speed      = 5.0 // In metres a second.
	maxTurn    = 10  // In degrees a tick, either way.
	fullHealth = 100
	// announceEvery is the number of ticks from one multicast to the next.
	announceEvery = 10
	// quietTicks is the number of ticks from one event of a quiet match to the next.
	quietTicks = 10 * TickRate
	// namePrefix and its number make a body's name.
	namePrefix = "actor-"
)

// Workload is the shape of one match.
type Workload struct {
	Name string
	// Matches is how many a run has by default.
	Matches int
	// Actors counts the bodies on the map, and Movers those of them that move.
	// The first Clients of the movers are the pawns.
	Clients, Actors, Movers int
	// Side is that of the square map, and Sight how far a client sees, in
	// metres. With no Sight, every client has every actor.
	Side, Sight float64
	// Outliers counts further bodies. They stand around the square, as densely as
	// the others in it, and never change.
	Outliers int
	// PlayerStates gives each player the default player state, which every client has.
	PlayerStates bool
	// Quiet means that no actor ticks, that no client has a pawn or sends input, and that
	// a hit and a multicast come every 10 s.
	Quiet bool
}

// All returns the workloads.
func All() []Workload {
	return []Workload{
		{Name: "arena", Matches: 50, Clients: 10, Actors: 100, Movers: 50, Side: 200},
		{Name: "royale", Matches: 1, Clients: 100, Actors: 50_000, Movers: 2000, Side: 2000, Sight: 150},
		{Name: "crowd", Matches: 1, Clients: 1000, Actors: 1000, Movers: 1000, Side: 850, Sight: 150, PlayerStates: true},
		{Name: "idle", Matches: 5000, Clients: 2, Actors: 60, Quiet: true},
	}
}

// Playing reports whether a client's player has all that the workload gives it.
func (w Workload) Playing(p actors.Player) bool { return p.Pawn != 0 || w.Quiet && p.Controller != 0 }

// framework returns the classes that both sides have besides the workload's own.
func (w Workload) framework() actors.Part {
	if w.PlayerStates {
		return gameplay.Defaults()
	}
	return actors.Parts{}
}

// Named returns the workload with a name, or false.
func Named(name string) (Workload, bool) {
	for _, w := range All() {
		if w.Name == name {
			return w, true
		}
	}
	return Workload{}, false
}
