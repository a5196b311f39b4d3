package world

import (
	"github.com/troupe-net/troupe/internal/prefetch"
	"github.com/troupe-net/troupe/internal/sched"
)

// ahead is by how many places prefetching leads a pass over a list that is too
// long to prefetch whole.
const ahead = 4

// warmPeers prefetches what the first connections will use for a message.
func (w *World) warmPeers(message any) {
	peers := w.connected[:min(len(w.connected), sched.LongQueue)]
	for stage := range prefetch.Stages {
		for _, p := range peers {
			p.mailbox.Prefetch(stage, message)
		}
	}
}

// warm prefetches what the actors that tick are about to use, if they are few
// enough to stay in the cache.
func (w *World) warm() {
	if len(w.ticking) > sched.LongQueue {
		return
	}
	prefetch.Room(w.drafts, cap(w.drafts))
	for _, e := range w.ticking {
		prefetch.Value(e)
	}
	for stage := 1; stage < prefetch.Stages; stage++ {
		for _, e := range w.ticking {
			if stage == 1 {
				prefetch.Slice(e.sights)
				prefetch.Value(e.kin)
				e.History.Prefetch()
			} else if stage == 2 && e.kin != nil {
				prefetch.Value(e.kin.input)
				prefetch.Room(e.inbox, 1)
			}
			if !e.overrun {
				e.mailbox.Prefetch(stage, nil)
			}
		}
	}
}

// warmAhead prefetches the actors that follow the i-th of a long list.
func warmAhead(list []*entity, i int) {
	if len(list) > sched.LongQueue && i+2*ahead < len(list) {
		prefetch.Value(list[i+2*ahead])
		prefetch.Value(list[i+ahead].shell.Instance)
		prefetch.Slice(list[i+ahead].History.Latest())
	}
}

// warmHistoryAhead is warmAhead for publishing.
func warmHistoryAhead(list []*entity, i int) {
	if len(list) > sched.LongQueue && i+2*ahead < len(list) {
		prefetch.Value(list[i+2*ahead])
		list[i+ahead].History.Prefetch()
	}
}
