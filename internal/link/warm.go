package link

import "github.com/troupe-net/troupe/internal/prefetch"

// coldSlots is from how many channels on a connection's are unlikely to be in the cache still.
const coldSlots = 16

// warm prefetches what taking the changes will use. Each pass follows the pointers
// that the one before has brought in.
func (s *Server) warm(changes []int32) {
	if len(s.slots) < coldSlots {
		return
	}
	for _, slot := range changes {
		prefetch.Value(s.slots[slot])
	}
	for _, slot := range changes {
		c := s.slots[slot]
		c.actor.Prefetch()
		prefetch.Value(&c.view.Root)
	}
}

// warmHistories prefetches the versions from which the channels' blocks are made.
func (s *Server) warmHistories(ready []*channel) {
	if len(s.slots) < coldSlots || s.strides != nil && len(ready) > 64 {
		return
	}
	for _, c := range ready {
		c.actor.History.PrefetchRows()
	}
}
