package link

import (
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// upstream is what a client has sent for ticks that have not come. The lead
// and the upstream limits bound it.
type upstream struct {
	police police
	calls  []heldCall
	inputs []heldInput
	// steered is the channel of the last input, which is nearly always that of the next.
	steered *channel
	// spare holds input messages to reuse.
	spare []*mailpb.Input
	// rates holds a bucket for each call that declares a rate.
	rates map[*schema.Call]*rate
}

type heldCall struct {
	due     uint64
	channel *channel
	call    *schema.Call
	mail    *mailpb.Call
}

type heldInput struct {
	due  uint64
	mail *mailpb.Input
}

type rate struct {
	bucket
	tick uint64
}

// Receive takes a datagram that arrived at the given time, before a tick.
func (s *Server) Receive(data []byte, at time.Time, tick uint64) {
	s.tick = tick
	s.upstream.police.arrive(at)
	alive := s.failure == nil
	p := s.open(data, at, s)
	if p == nil {
		if alive && s.told {
			s.distrustGoodbye()
		}
		s.charge(duplicateShare, len(data))
		return
	}
	if p.tick > tick+limits.Ticks(s.limits.Lead, s.config.TickRate) {
		s.fail(violation(fmt.Sprintf("a packet is stamped %d ticks ahead, past the limit Lead", p.tick-tick)))
	}
	if len(p.blocks) > 0 {
		s.fail(violation("a client sent state"))
	}
	for _, items := range [...][]item{p.before, p.after} {
		for i := 0; i < len(items) && s.failure == nil; i++ {
			s.fail(s.takeItem(&items[i]))
		}
	}
	for i := 0; i < len(p.inputs) && s.failure == nil; i++ {
		s.fail(s.takeInput(&p.inputs[i]))
	}
	s.charge(1, len(data))
	s.stored(p, at)
}

// distrustGoodbye keeps a client from choosing what the game is told of its leaving.
func (s *Server) distrustGoodbye() {
	switch s.failure.Reason {
	case reasons.Incompatible, reasons.ProtocolViolation, reasons.ReliableOverflow, reasons.Timeout, reasons.LoadFailed:
	default:
		s.failure = report.Because(reasons.Left, "")
	}
}

func (s *Server) takeItem(it *item) *report.Error {
	if it.channel == 0 {
		return s.control.in.accept(it, &s.hold, s)
	}
	c := s.byNumber[it.channel]
	if it.kind != wirepb.Kind_CALL || it.bulk || it.channel > s.lastNumber {
		return violation("a client may send only calls, on channels that it was given")
	}
	if it.piece == 0 && (c == nil || !c.messages().in.known(it)) {
		s.upstream.police.calls.tokens--
	}
	if c == nil {
		s.report.Miss(reasons.NoActor, "", "")
		return nil
	}
	return c.messages().in.accept(it, &s.hold, s)
}

// identify parses a call, and finds it in the table. The call is nil if its
// component is gone.
func (s *Server) identify(c *channel, body []byte) (*schema.Call, *wirepb.Call, *report.Error) {
	var m wirepb.Call
	if proto.Unmarshal(body, &m) != nil || len(m.Args) > s.limits.CallBytes {
		return nil, nil, violation("a call does not parse, or is too large")
	}
	class := c.actor.Class
	if m.Component != 0 {
		p := c.view.Component(m.Component)
		if p == nil {
			return nil, &m, nil
		}
		class = p.Class
	}
	if uint64(m.Index) >= uint64(len(class.Calls)) || !class.Calls[m.Index].FromClients() {
		return nil, nil, violation("a client may make only SERVER calls")
	}
	return class.Calls[m.Index], &m, nil
}

func (s *Server) release(number uint64, h *head, body []byte) *report.Error {
	if number == 0 {
		return s.greet(h, body)
	}
	c := s.byNumber[number]
	call, m, err := s.identify(c, body)
	if err != nil {
		return err
	}
	if call == nil {
		s.report.Miss(reasons.NoActor, c.actor.Class.Name, "")
		s.refuse(c, &schema.Call{Class: c.actor.Class, Reliable: true}, m.Request, reasons.NoActor)
		return nil
	}
	if call.Replies != (m.Request != 0) || call.Reliable != (h.seq != 0) {
		return violation("a call does not travel as its schema says")
	}
	if uint64(m.Seat) >= uint64(len(s.feed.Viewer.Players)) {
		return violation("a call names a player that the connection does not have")
	}
	r := c.more()
	r.due = max(r.due, h.stamp)
	s.upstream.calls = append(s.upstream.calls, heldCall{r.due, c, call, &mailpb.Call{
		Actor: c.actor.ID, Component: m.Component, Class: uint32(call.Class.Index), Index: m.Index,
		Args: m.Args, Request: m.Request, Player: s.feed.Viewer.Players[m.Seat], Link: s.id,
		Stamp: h.stamp, View: m.View, Stepped: m.Stepped,
	}})
	return nil
}

func (s *Server) discard(number uint64, reason reasons.Reason, body []byte) {
	if c := s.byNumber[number]; c != nil {
		if call, _, _ := s.identify(c, body); call != nil {
			s.report.Drop(reason, call.Class.Name, call.Name)
			return
		}
	}
	s.report.Drop(reason, "", "")
}

// refuse answers a request that will not run. A channel's close answers for it.
func (s *Server) refuse(c *channel, call *schema.Call, request uint64, reason reasons.Reason) {
	if request != 0 && !c.closed {
		s.enqueueCall(c.messages(), wirepb.Kind_REPLY, call, marshal(&wirepb.Reply{Request: request, Reason: string(reason)}), 0)
	}
}

// Holding reports whether calls or input wait for their tick.
func (s *Server) Holding() bool { return len(s.upstream.calls)+len(s.upstream.inputs) > 0 }

// Due refills a batch with what is to run at a tick. The inputs that it held
// before are reused.
func (s *Server) Due(tick uint64, batch *mailpb.Batch) {
	u := &s.upstream
	s.tick, u.spare = tick, append(u.spare, batch.Inputs...)
	clear(batch.Calls)
	batch.Link, batch.Calls, batch.Inputs = s.id, batch.Calls[:0], batch.Inputs[:0]
	if s.failure != nil && s.failure.Reason != reasons.Left {
		return
	}
	// A client that says goodbye has made its last calls, and they need not wait.
	u.calls = slices.DeleteFunc(u.calls, func(h heldCall) bool {
		if h.due > tick && s.failure == nil {
			return false
		}
		if reason := s.objection(h); reason != "" {
			s.report.Drop(reason, h.call.Class.Name, h.call.Name)
			s.refuse(h.channel, h.call, h.mail.Request, reason)
		} else {
			batch.Calls = append(batch.Calls, h.mail)
		}
		return true
	})
	u.inputs = slices.DeleteFunc(u.inputs, func(h heldInput) bool {
		if h.due <= tick {
			batch.Inputs = append(batch.Inputs, h.mail)
		}
		return h.due <= tick
	})
}

// objection returns why a call that is due cannot go to its actor, or nothing.
// The actor checks ownership itself.
func (s *Server) objection(h heldCall) reasons.Reason {
	if !s.feed.Viewer.Has(h.mail.Player) || h.mail.Player == frame.Vacant {
		return reasons.Left
	}
	if c := h.channel; c.closed {
		switch {
		case c.rare.cause != wirepb.Close_IRRELEVANT:
			return reasons.NoActor
		case !h.call.AnyClient && c.actor.Player != h.mail.Player:
			return reasons.NotOwner
		}
		return reasons.NotRelevant
	}
	if h.call.Rate == 0 {
		return ""
	}
	u := &s.upstream
	r := u.rates[h.call]
	if r == nil {
		if u.rates == nil {
			u.rates = map[*schema.Call]*rate{}
		}
		r = &rate{newBucket(h.call.Rate, max(h.call.Rate, 1)), s.tick}
		u.rates[h.call] = r
	}
	r.refill(float64(s.tick-r.tick) / float64(s.config.TickRate))
	if r.tick = s.tick; r.tokens < 1-1e-9 {
		return reasons.RateLimited
	}
	r.tokens--
	return ""
}
