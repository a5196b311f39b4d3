package link

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// goneBatch is the most keys in one message.
const goneBatch = 256

// announcer is what the server has told a client of levels, and has yet to.
//
// Invariant: loaded <= told.
type announcer struct {
	// enter and gone wait to be sent.
	enter *wirepb.Enter
	gone  []string
	// told and loaded are epochs.
	told, loaded uint64
	// first is the last of the channels that begin before all others, and
	// awaited how many of those have yet to arrive. Both are 0 once all have.
	first   uint64
	awaited int
}

func (a *announcer) waiting() bool { return a.enter != nil || len(a.gone) > 0 }

func (a *announcer) arrived(number uint64) {
	if number <= a.first {
		if a.awaited--; a.awaited == 0 {
			a.first = 0
		}
	}
}

// Enter tells the client of a level, once it has nothing left of the last. gone
// holds the keys of the level's placed actors that have been destroyed.
func (s *Server) Enter(epoch uint64, name string, load bool, gone []string) {
	s.level.enter, s.level.gone = &wirepb.Enter{Epoch: epoch, Level: name, Load: load}, slices.Clone(gone)
}

// Gone tells the client that a placed actor has been destroyed.
func (s *Server) Gone(key string) { s.level.gone = append(s.level.gone, key) }

// Loaded returns the epoch of the last level that the client has loaded, or 0.
func (s *Server) Loaded() uint64 { return s.level.loaded }

func (s *Server) announce() {
	a := &s.level
	if a.enter != nil {
		if len(s.byNumber) > 0 {
			return
		}
		a.enter.Gone, a.told = uint64(len(a.gone)), a.enter.Epoch
		s.say(wirepb.Kind_ENTER, marshal(a.enter))
		a.enter = nil
	}
	// Like openings, they wait while the client is behind.
	for len(a.gone) > 0 && s.backlog.total < s.limits.HeldBytes/2 {
		n := min(len(a.gone), goneBatch)
		s.say(wirepb.Kind_GONE, marshal(&wirepb.Gone{Keys: a.gone[:n]}))
		a.gone = a.gone[n:]
	}
}

func (s *Server) takeLoaded(body []byte) *report.Error {
	var m wirepb.Loaded
	if proto.Unmarshal(body, &m) != nil || m.Epoch <= s.level.loaded || m.Epoch > s.level.told {
		return violation("a client has loaded a level twice, or one that it was not told of")
	}
	s.level.loaded = m.Epoch
	return nil
}

// openFirst enqueues the openings that the client is to begin before all others.
func (s *Server) openFirst(slots []int32) {
	if len(slots) == 0 {
		return
	}
	s.level.first, s.level.awaited = s.lastNumber+uint64(len(slots)), len(slots)
	for _, slot := range slots {
		s.enqueueOpening(s.slots[slot])
	}
}
