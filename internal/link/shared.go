package link

import (
	"sync"
	"sync/atomic"

	"github.com/troupe-net/troupe/internal/codec"
	"github.com/troupe-net/troupe/internal/frame"
)

const (
	// sharedStreams bounds the streams that a match keeps in one tick.
	sharedStreams = 6
	// maxStrides bounds the memories of strides, of which each core needs one.
	maxStrides = 32
)

// recipe is all that decides a block's bits within one tick.
type recipe struct {
	actor              *frame.Actor
	baseTick, prevTick uint64
	view, base, prev   *frame.Body
}

// baselines returns the versions that the channel's block of a tick is made
// against. A second one that is too old plays no part, and differs most among connections.
func (c *channel) baselines(tick uint64) (base, prev version) {
	if c.usable(c.base(), maxUnacked) {
		base = c.base()
	}
	if c.usable(c.prev(), maxUnacked) && codec.InReach(tick, c.baseTick, c.prevTick) {
		prev = c.prev()
	}
	return base, prev
}

// encoding is a stream of blocks, with the recipe and the size of each.
type encoding struct {
	// finished says that the rest is set, and will not change during the tick.
	finished atomic.Bool
	recipes  []recipe
	bits     []uint16
	stream   []byte
}

func (e *encoding) begin(tick uint64, channels []*channel) {
	clear(e.recipes[min(len(channels), len(e.recipes)):])
	e.recipes = e.recipes[:0]
	for _, c := range channels {
		base, prev := c.baselines(tick)
		e.recipes = append(e.recipes, recipe{c.actor, base.tick, prev.tick, c.view, base.body, prev.body})
	}
}

func (e *encoding) finish(channels []*channel, stream []byte) {
	e.stream, e.bits = append(e.stream[:0], stream...), e.bits[:0]
	for _, c := range channels {
		e.bits = append(e.bits, c.bits)
	}
	e.finished.Store(true)
}

func (e *encoding) fits(tick uint64, channels []*channel) bool {
	if !e.finished.Load() || len(e.recipes) != len(channels) {
		return false
	}
	for i, c := range channels {
		base, prev := c.baselines(tick)
		r := &e.recipes[i]
		if r.baseTick != base.tick || r.prevTick != prev.tick || r.actor != c.actor || r.view != c.view || r.base != base.body || r.prev != prev.body {
			return false
		}
	}
	return true
}

// shared lets the connections of a match that see the same actors, and have
// acknowledged the same ticks, encode a tick once. It is safe for concurrent use.
//
// Invariant: the first count encodings have each been given to one connection
// to fill during tick.
type shared struct {
	mu        sync.Mutex
	tick      uint64
	count     int
	encodings [sharedStreams]encoding

	// strides holds those that are not lent, and made counts all.
	strides []*codec.Strides
	made    int
}

// find returns the encoding of the channels' next blocks, or else a blank one
// for the caller to fill, if any is left.
func (s *shared) find(tick uint64, channels []*channel) (known, blank *encoding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tick != tick {
		s.tick, s.count = tick, 0
	}
	for i := range s.count {
		if s.encodings[i].fits(tick, channels) {
			return &s.encodings[i], nil
		}
	}
	if s.count < sharedStreams {
		blank = &s.encodings[s.count]
		blank.finished.Store(false)
		s.count++
	}
	return nil, blank
}

// borrowStrides lends a memory of strides, or nil.
func (s *shared) borrowStrides() (lent *codec.Strides) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.strides) - 1; last >= 0 {
		lent, s.strides = s.strides[last], s.strides[:last]
	} else if s.made < maxStrides {
		lent, s.made = new(codec.Strides), s.made+1
	}
	return lent
}

func (s *shared) returnStrides(lent *codec.Strides) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.strides = append(s.strides, lent)
}
