package cell

import (
	"sync/atomic"
)

// reservation is the ids that a turn may give to its spawns: first, and every
// stride after it. Each actor of a round has its own, so ids do not depend on
// which actor runs first.
type reservation struct {
	first, stride uint64
	// used counts the ids taken. It is negative once the reservation has lapsed.
	used atomic.Int64
}

const lapsed = -1 << 62

// Reserve gives an idle instance the ids for its next turn.
func (in *Instance) Reserve(first, stride uint64) {
	in.ids.first, in.ids.stride = first, stride
	if in.ids.used.Load() != 0 {
		in.ids.used.Store(0)
	}
}

// Reserved returns how many of its reserved ids an idle instance has taken.
func (in *Instance) Reserved() uint64 { return uint64(max(in.ids.used.Load(), 0)) }

// Lapse ends the reservation of an instance that may be running, and returns
// how many ids it took.
func (in *Instance) Lapse() uint64 { return uint64(max(in.ids.used.Swap(lapsed), 0)) }

func (in *Instance) newID() uint64 {
	if n := in.ids.used.Add(1); n > 0 && in.ids.stride != 0 {
		return in.ids.first + uint64(n-1)*in.ids.stride
	}
	return in.env.Host.NewID()
}
