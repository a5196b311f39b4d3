package link

import (
	"slices"

	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// The field numbers of wirepb.Open and Close, which are coded by hand because a
// large match opens and closes hundreds of channels in each tick.
const (
	openActor = iota + 1
	openStanding
	openState
	openInitial
	openKey
	openOrigin
	openFirst
)

const closeCause = 1

// enqueueOpening fixes the state with which the actor arrives.
func (s *Server) enqueueOpening(c *channel) {
	s.lastNumber++
	c.number = s.lastNumber
	s.byNumber[c.number] = c
	m := c.newMessage(wirepb.Kind_OPEN)
	m.gates = c.number <= s.level.first

	var memory [128]byte
	body := appendUint(memory[:0], openActor, c.actor.ID)
	if standing := standingToWire(c.standing()); standing != nil {
		body = appendBytes(body, openStanding, marshal(standing))
	}
	body = appendBytes(body, openState, s.encodeInPlace(m, c, c.view, frame.State{}))
	if initial := onArrivalAlone(c.view); initial != nil {
		body = appendBytes(body, openInitial, s.encodeInPlace(m, c, initial, frame.State{}))
	}
	if p := c.actor.Provenance; p != nil {
		if p.Key != "" {
			body = appendBytes(body, openKey, []byte(p.Key))
		}
		if s.feed.Viewer.Has(p.Player) {
			body = appendBytes(body, openOrigin, marshal(&wirepb.Origin{Pawn: p.Origin.Pawn, Tick: p.Origin.Tick, Number: p.Origin.Number}))
		}
	}
	m.body = slices.Clone(appendUint(body, openFirst, s.level.first))
	c.setBase(c.sent(s.tick))
	s.enqueue(c.stream, m, true)
}

// onArrivalAlone returns the fields that a client gets with a view and never again, or nil.
func onArrivalAlone(view *frame.Body) *frame.Body {
	root := view.Root
	root.Mask = root.OnArrival().Minus(root.Mask)
	var components []frame.Part
	for _, p := range view.Components {
		if p.Mask = p.OnArrival().Minus(p.Mask); !p.Mask.Empty() {
			components = append(components, p)
		}
	}
	if root.Mask.Empty() && components == nil {
		return nil
	}
	return &frame.Body{Root: root, Components: components}
}

// newMessage returns a message for the channel's stream. If that has to be made
// too, they share one allocation.
func (c *channel) newMessage(kind wirepb.Kind) *message {
	if c.stream != nil {
		return &message{head: head{kind: kind}}
	}
	all := new(struct {
		stream               stream
		message              message
		waiting, unconfirmed [1]*message
	})
	c.adopt(&all.stream)
	lane := &all.stream.lanes[0]
	lane.waiting, lane.unconfirmed, all.message.kind = all.waiting[:0], all.unconfirmed[:0], kind
	return &all.message
}
