package world

import "github.com/troupe-net/troupe/internal/prefetch"

// warmActors bounds the actors that are prefetched, so that the first are still
// in the cache when their turn comes.
const warmActors = 256

// warm prefetches what the actors that tick are about to use. Each pass follows
// the pointers that the one before has brought in.
func (w *World) warm() {
	ticking := w.ticking[:min(len(w.ticking), warmActors)]
	for _, e := range ticking {
		prefetch.Value(e)
	}
	for _, e := range ticking {
		prefetch.Value(e.shell.Instance)
		prefetch.Slice(e.nums)
		prefetch.Slice(e.sights)
		prefetch.Value(e.body)
		e.mailbox.Prefetch()
		e.History.Prefetch()
	}
	for _, e := range ticking {
		if !e.overrun {
			e.shell.Prefetch()
		}
	}
}

// warmAhead prefetches what publishing will use of the actors a few places after
// the i-th, in a match that is too large for warm to have brought them all in.
func (w *World) warmAhead(i int) {
	const ahead = 4
	if len(w.touched) <= warmActors || i+2*ahead >= len(w.touched) {
		return
	}
	prefetch.Value(w.touched[i+2*ahead])
	e := w.touched[i+ahead]
	prefetch.Slice(e.nums)
	e.History.Prefetch()
}
