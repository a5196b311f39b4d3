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
