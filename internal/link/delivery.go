package link

import (
	"math"

	"github.com/troupe-net/troupe/internal/frame"
)

// Delivery says how far a client is with an actor.
type Delivery struct {
	// Arrived says that the client has acknowledged the actor's arrival.
	Arrived bool
	// Acknowledged is the newest state that it has acknowledged. It has no Nums
	// if those are forgotten.
	Acknowledged frame.State
	// Current says that nothing newer exists.
	Current bool
	// Obstacle says what newer state waits for.
	Obstacle string
}

// Delivery describes the channel in a slot.
func (s *Server) Delivery(slot int32) Delivery {
	if int(slot) >= len(s.slots) || s.slots[slot] == nil || !s.slots[slot].arrived {
		return Delivery{}
	}
	c := s.slots[slot]
	d := Delivery{true, c.state(c.base(), math.MaxUint32, nil), c.dirtySince == 0 && c.sentTick == c.baseTick, "the byte budget"}
	switch {
	case c.splitting():
		d.Obstacle = "a split block to complete"
	case c.owedSince == 0:
		d.Obstacle = "the client's acknowledgement"
	case !c.urgent && s.tick < c.sentTick+uint64(c.actor.Interval):
		d.Obstacle = "the actor's update frequency"
	}
	return d
}
