package connection

import (
	"slices"
	"sync"

	"github.com/troupe-net/troupe/internal/frame"
)

// sharedStreams bounds the streams that a match keeps in one tick.
const sharedStreams = 6

// recipe is all that decides a block's bits within one tick.
type recipe struct {
	actor              *frame.Actor
	baseTick, prevTick uint64
	view, base, prev   *frame.Body
}

func (c *channel) recipe() recipe {
	r := recipe{actor: c.actor, view: c.view}
	if c.usable(&c.base, maxUnacked) {
		r.baseTick, r.base = c.base.tick, c.base.body
	}
	if c.usable(&c.prev, maxUnacked) {
		r.prevTick, r.prev = c.prev.tick, c.prev.body
	}
	return r
}

// encoding is a stream of blocks, with the recipe and the size of each.
type encoding struct {
	recipes []recipe
	bits    []uint16
	stream  []byte
}

// shared lets the connections of a match that see the same actors, and have
// acknowledged the same ticks, encode a tick once. It is safe for concurrent use.
//
// Invariant: the first count encodings are of tick, and do not change during it.
type shared struct {
	mu        sync.Mutex
	tick      uint64
	count     int
	encodings [sharedStreams]encoding
}

// find returns the encoding of the channels' next blocks, or nil. It also
// reports whether there is room for another.
func (s *shared) find(tick uint64, channels []*channel) (found *encoding, room bool) {
	s.mu.Lock()
	if s.tick != tick {
		s.tick, s.count = tick, 0
	}
	known := s.encodings[:s.count]
	s.mu.Unlock()
	for i := range known {
		if slices.EqualFunc(known[i].recipes, channels, func(r recipe, c *channel) bool { return r == c.recipe() }) {
			return &known[i], false
		}
	}
	return nil, len(known) < sharedStreams
}

// add keeps the stream that was just made of the channels. Sending has not
// changed their baselines, but it has their counts, so the caller brings the recipes.
func (s *shared) add(recipes []recipe, channels []*channel, stream []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.count == sharedStreams {
		return
	}
	e := &s.encodings[s.count]
	s.count++
	clear(e.recipes)
	e.recipes, e.stream, e.bits = append(e.recipes[:0], recipes...), append(e.stream[:0], stream...), e.bits[:0]
	for _, c := range channels {
		e.bits = append(e.bits, c.bits)
	}
}
