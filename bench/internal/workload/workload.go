// Package workload is the game that the benchmarks play. It uses only what any
// game can, and knows nothing of processes, sockets or clocks.
package workload

// What all workloads share.
const (
	// TickRate is in ticks per second.
	TickRate = 30

	speed      = 5.0 // In metres a second.
	maxTurn    = 10  // In degrees a tick, either way.
	fullHealth = 100
	// announceEvery is the number of ticks from one multicast to the next.
	announceEvery = 10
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
}

// All returns the workloads.
func All() []Workload {
	return []Workload{
		{Name: "arena", Matches: 50, Clients: 10, Actors: 100, Movers: 50, Side: 200},
		{Name: "royale", Matches: 1, Clients: 100, Actors: 50_000, Movers: 2000, Side: 2000, Sight: 150},
	}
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
