package link

import "github.com/troupe-net/troupe/internal/prefetch"

// PrefetchIntake asks for the memory that Receive and Due will use. Each stage
// follows the pointers that the one before has brought in.
func (s *Server) PrefetchIntake(stage int) {
	// The oldest packets are those that the next acknowledgement covers.
	records, u := s.ledger.records[:min(len(s.ledger.records), 2)], &s.upstream
	switch stage {
	case 0:
		prefetch.Slice(records)
		prefetch.Room(s.ledger.free, 1)
		prefetch.Slice(s.received.spans)
		prefetch.Room(s.in.runs, 1)
		prefetch.Room(s.in.inputs, 1)
		prefetch.Room(s.in.frames, 4)
		prefetch.Room(s.in.views, 1)
		prefetch.Room(u.inputs, 4)
		prefetch.Room(u.spare, 1)
		prefetch.Slice(s.feed.Viewer.Players)
		prefetch.Value(u.steered)
	case 1:
		for _, r := range records {
			prefetch.Value(r)
		}
		for _, in := range u.inputs[:min(len(u.inputs), 2)] {
			prefetch.Value(in.mail)
		}
		if c := u.steered; c != nil {
			prefetch.Value(c.rare)
			prefetch.Value(c.actor)
		}
	case 2:
		if len(records) > 0 {
			prefetch.Slice(records[0].blocks)
		}
	}
}

// PrefetchSend is PrefetchIntake for Send, and for filling its feed.
func (s *Server) PrefetchSend(stage int) {
	const usualPacket, usualSlots = 256, 128
	free := s.ledger.free
	switch {
	case stage == 0:
		usual := len(s.ready) + 1
		prefetch.Room(s.out.buf, usualPacket)
		prefetch.Room(s.feed.Changes, usual)
		prefetch.Room(s.work, usual)
		prefetch.Room(s.ready, usual)
		prefetch.Room(s.slots, usualSlots)
		prefetch.Slice(s.received.spans)
		prefetch.Slice(s.ledger.records)
		prefetch.Slice(free)
	case len(free) == 0:
	case stage == 1:
		prefetch.Value(free[len(free)-1])
	case stage == 2:
		prefetch.Room(free[len(free)-1].blocks, len(s.ready))
	}
}

// cold reports whether a connection's channels and actors are unlikely to be in the
// cache still, as they are in a small match from this tick's intake and turns.
func (s *Server) cold() bool { return len(s.slots) > 128 || s.config.Crowded }

// warm prefetches what taking the changes will use.
func (s *Server) warm(changes []int32) {
	if !s.cold() {
		return
	}
	for _, slot := range changes {
		prefetch.Value(s.slots[slot])
	}
	if s.config.Crowded { // Other connections have just used the same actors.
		return
	}
	for _, slot := range changes {
		c := s.slots[slot]
		c.actor.Prefetch()
		prefetch.Value(&c.view.Root)
	}
}

// warmHistories prefetches the versions from which the channels' blocks are made.
func (s *Server) warmHistories(ready []*channel) {
	if !s.cold() || s.config.Crowded {
		return
	}
	for _, c := range ready {
		c.actor.History.PrefetchRows()
	}
}
