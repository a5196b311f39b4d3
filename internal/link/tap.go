package link

import (
	"bytes"

	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// The field numbers of wirepb.Call that name the call.
const callComponent, callIndex = 1, 2

// Tap is shown the packets of a connection, during its turns.
type Tap interface {
	// Wants is asked about each packet, and Take gets those that it wants. Up is from the client.
	Wants(size int, up bool) bool
	Take(packet Tapped)
}

// Tapped is a copy of a packet, with what only its connection knows of the
// contents. One that is malformed has the entries that came before the fault.
type Tapped struct {
	Up      bool
	Size    int
	Tick    uint64
	Blocks  []byte
	Entries []TappedEntry
}

// TappedEntry is an item or an input.
type TappedEntry struct {
	Input, Bulk                 bool
	Kind                        wirepb.Kind
	Channel, Seq, Piece, Pieces uint64
	// Size is what it takes in the packet, and Body its piece of the message.
	Size int
	Body []byte
	// Class is nil unless the channel is an actor's, and Call unless the item starts a known call.
	Class *schema.Class
	Call  *schema.Call
}

// tapper stands between a server and its sender.
type tapper struct {
	Sender
	server *Server
	tap    Tap
}

// SetTap shows every packet of both directions to tap from now on, or with nil to nobody.
func (s *Server) SetTap(tap Tap) {
	if old := s.in.tap; old != nil {
		s.sender, s.in.tap = old.Sender, nil
	}
	if tap != nil {
		s.in.tap = &tapper{s.sender, s, tap}
		s.sender = s.in.tap
	}
}

func (t *tapper) Send(data []byte) {
	t.show(data, false)
	t.Sender.Send(data)
}

// show reads only the packet's framing, and leaves its blocks and bodies to the tap.
func (t *tapper) show(data []byte, up bool) {
	if !t.tap.Wants(len(data), up) {
		return
	}
	p, s := Tapped{Up: up, Size: len(data)}, scanner{rest: bytes.Clone(data)}
	for left := len(s.rest); s.next(); left = len(s.rest) {
		switch s.number {
		case packetTick:
			p.Tick = s.value
		case packetBlocks:
			p.Blocks = s.bytes
		case packetBefore, packetAfter:
			p.Entries = t.bunch(p.Entries, s.bytes)
		case packetInputs:
			channel := varintOf(s.bytes, inputChannel)
			p.Entries = append(p.Entries, TappedEntry{Input: true, Channel: channel, Size: left - len(s.rest), Class: t.classOf(channel, 0)})
		}
	}
	t.tap.Take(p)
}

func (t *tapper) bunch(entries []TappedEntry, data []byte) []TappedEntry {
	channel, s := varintOf(data, bunchChannel), scanner{rest: data}
	class := t.classOf(channel, 0)
	for left := len(s.rest); s.next(); left = len(s.rest) {
		var it item
		if s.number != bunchItems || !it.parse(s.bytes) {
			continue
		}
		e := TappedEntry{
			Bulk: it.bulk, Kind: it.kind, Channel: channel, Seq: it.seq, Piece: it.piece, Pieces: it.pieces,
			Size: left - len(s.rest), Body: it.body, Class: class,
		}
		if it.kind == wirepb.Kind_CALL && it.piece == 0 {
			target, index := t.classOf(channel, varintOf(it.body, callComponent)), varintOf(it.body, callIndex)
			if target != nil && index < uint64(len(target.Calls)) {
				e.Call = target.Calls[index]
			}
		}
		entries = append(entries, e)
	}
	return entries
}

// classOf returns the class of a channel's actor or of one of its components, or nil.
func (t *tapper) classOf(channel, component uint64) *schema.Class {
	c := t.server.byNumber[channel]
	switch {
	case c == nil:
		return nil
	case component == 0:
		return c.actor.Class
	}
	if part := c.view.Component(component); part != nil {
		return part.Class
	}
	return nil
}

// varintOf returns a field of a message, which may be cut short, or 0.
func varintOf(message []byte, number int) (value uint64) {
	for s := (scanner{rest: message}); s.next(); {
		if int(s.number) == number {
			value = s.value
		}
	}
	return value
}
