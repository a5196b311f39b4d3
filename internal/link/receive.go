package link

import (
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/codec"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// Receive takes a datagram that arrived at the given time.
func (c *Client) Receive(data []byte, at time.Time) {
	p := c.open(data, at, c)
	if p == nil || c.full() {
		return
	}
	if p.tick > c.heard {
		c.heard, c.heardAt = p.tick, at
	}
	c.behind = c.stalled(at)
	c.takeItems(p.before)
	whole := c.skim || c.takeBlocks(p)
	c.takeItems(p.after)
	if whole {
		c.stored(p, at)
	}
}

func (c *Client) takeItems(items []item) {
	for i := 0; i < len(items) && c.failure == nil; i++ {
		c.fail(c.takeItem(&items[i]))
	}
}

func (c *Client) takeItem(it *item) *report.Error {
	if it.channel == 0 {
		return c.control.in.accept(it, &c.hold, c)
	}
	ch := c.byNumber[it.channel]
	switch {
	case !c.Welcomed():
		return violation("a channel opened before the handshake ended")
	case it.seq == 0 && (ch == nil || ch.Class == nil):
		c.report.Miss(reasons.NoActor, "", "call")
		return nil
	case ch == nil && c.closed.has(it.channel):
		return nil
	case ch == nil:
		ch = &Channel{stream: stream{number: it.channel}}
		c.byNumber[it.channel] = ch
	}
	return ch.stream.in.accept(it, &c.hold, c)
}

// takeBlocks reports whether every block was stored or is of no use.
func (c *Client) takeBlocks(p *packet) (whole bool) {
	whole = true
	c.reader.Reset(p.blocks, p.tick, c.classes)
	for c.failure == nil {
		b, err := c.reader.Next()
		if b == nil {
			c.fail(malformed(err))
			break
		}
		if ch := c.bySerial[b.Serial]; ch != nil && p.tick > ch.opened {
			if err = c.takeBlock(ch, b, false); errors.Is(err, codec.ErrNoBaseline) {
				c.report.Drop(reasons.Stale, ch.Class.Name, "")
				whole = false
			} else {
				c.fail(malformed(err))
			}
		}
	}
	return whole
}

func malformed(err error) *report.Error {
	if err == nil {
		return nil
	}
	return violation(err.Error())
}

func (c *Client) takeBlock(ch *Channel, b *codec.Block, last bool) error {
	state, err := ch.versions.Add(b, c.limits.StateBytes)
	if err != nil {
		return err
	}
	switch ch.versions.Trim(b); {
	case last:
		c.pushReliable(Event{Kind: wirepb.Kind_STATE, Channel: ch, State: state, Last: true}, visibleBytes(state.Body))
	case !c.behind:
		c.queue.push(Event{Kind: wirepb.Kind_STATE, Channel: ch, State: state})
	case !ch.deferred:
		ch.deferred = true
		c.queue.deferred = append(c.queue.deferred, ch)
	}
	return nil
}

// single parses a stream of one block. The reader is free, because items are
// taken before and after a packet's blocks.
func (c *Client) single(stream []byte, tick uint64) (*codec.Block, error) {
	c.reader.Reset(stream, tick, c.classes)
	b, err := c.reader.Next()
	if b == nil && err == nil {
		err = codec.ErrMalformed
	}
	return b, err
}

// absolute decodes a block that is no baseline. An empty stream gives no Body.
func (c *Client) absolute(ch *Channel, stream []byte, tick uint64) (frame.State, error) {
	if len(stream) == 0 {
		return frame.State{Tick: tick}, nil
	}
	b, err := c.single(stream, tick)
	if err != nil {
		return frame.State{}, err
	}
	state, err := b.Absolute(c.limits.StateBytes)
	if err == nil && state.Body.Root.Class != ch.Class {
		err = codec.ErrMalformed
	}
	return state, err
}

func (c *Client) release(number uint64, h *head, body []byte) *report.Error {
	switch {
	case number != 0:
	case h.bulk:
		return violation("channel 0 has no bulk lane")
	case c.Welcomed():
		return c.takeNews(h, body)
	default:
		return c.greet(h, body)
	}
	ch := c.byNumber[number]
	if ch == nil || (ch.Class == nil) != (h.kind == wirepb.Kind_OPEN) || h.bulk && h.kind != wirepb.Kind_STATE {
		return violation("a channel's messages are out of order")
	}
	if h.kind == wirepb.Kind_STATE {
		if c.skim {
			return nil
		}
		b, err := c.single(body, h.stamp)
		if err == nil {
			err = c.takeBlock(ch, b, !h.bulk)
		}
		return malformed(err)
	}
	if h.seq == 0 && c.behind {
		c.discard(number, reasons.ClientStalled, body)
		return nil
	}
	e := Event{Kind: h.kind, Channel: ch, State: frame.State{Tick: h.stamp}, Detail: &Detail{}}
	if err := c.decode(&e, body); err != nil {
		return malformed(err)
	}
	if uint64(e.Detail.Standing.Seat) >= uint64(len(c.players)) {
		return violation("a standing names a player that the connection does not have")
	}
	if h.kind != wirepb.Kind_CALL && h.kind != wirepb.Kind_REPLY {
		c.notePilot(ch, e.Detail.Standing.Autonomous)
	}
	if h.kind == wirepb.Kind_OPEN && number <= c.entry.first {
		c.queue.push(e) // They are few, and the game cannot take them until all have come.
	} else {
		c.pushReliable(e, len(body))
	}
	return nil
}

func (c *Client) decode(e *Event, body []byte) (err error) {
	ch, d := e.Channel, e.Detail
	switch e.Kind {
	case wirepb.Kind_OPEN:
		return c.decodeOpening(e, body)
	case wirepb.Kind_AMEND:
		var m wirepb.Amend
		if err = proto.Unmarshal(body, &m); err == nil {
			d.Standing, d.Removed = standingFromWire(m.Standing), m.Removed
			e.State, err = c.absolute(ch, m.Revealed, e.State.Tick)
		}
		return err
	case wirepb.Kind_CALL:
		d.Call = &wirepb.Call{}
		return proto.Unmarshal(body, d.Call)
	case wirepb.Kind_REPLY:
		d.Reply = &wirepb.Reply{}
		return proto.Unmarshal(body, d.Reply)
	case wirepb.Kind_CLOSE:
		var m wirepb.Close
		err = proto.Unmarshal(body, &m)
		d.Cause = m.Cause
		c.closeChannel(ch)
		return err
	}
	return errors.New("a message is of no known kind")
}

func (c *Client) decodeOpening(e *Event, body []byte) error {
	var m wirepb.Open
	if err := proto.Unmarshal(body, &m); err != nil {
		return err
	}
	ch, tick := e.Channel, e.State.Tick
	b, err := c.single(m.State, tick)
	if err != nil {
		return err
	}
	if c.bySerial[b.Serial] != nil || m.Actor == 0 || len(c.bySerial) >= c.limits.Actors {
		return errors.New("an actor arrived twice, or too many did")
	}
	if len(m.Key) > limits.KeyBytes || m.First > ch.stream.number+2*limits.Seats {
		return errors.New("an actor's key is too long, or too many channels are to begin first")
	}
	if e.State, err = ch.versions.Add(b, c.limits.StateBytes); err != nil {
		return err
	}
	ch.Actor, ch.Class, ch.serial, ch.opened, ch.stream.actor = m.Actor, e.State.Body.Root.Class, b.Serial, tick, m.Actor
	c.bySerial[ch.serial] = ch
	if m.First > c.entry.opened {
		c.entry.first = max(c.entry.first, m.First)
	}
	origin := frame.Origin{Pawn: m.Origin.GetPawn(), Tick: m.Origin.GetTick(), Number: m.Origin.GetNumber()}
	e.Detail.Standing, e.Detail.Provenance = standingFromWire(m.Standing), frame.Provenance{Key: m.Key, Origin: origin}
	e.Detail.Initial, err = c.absolute(ch, m.Initial, tick)
	return err
}

func (c *Client) closeChannel(ch *Channel) {
	if ch.deferred {
		c.queue.push(Event{Kind: wirepb.Kind_STATE, Channel: ch, State: ch.versions.Newest()})
	}
	c.abandon(&ch.stream, ch.Class.Name)
	delete(c.byNumber, ch.stream.number)
	delete(c.bySerial, ch.serial)
	c.closed = c.closed.with(ch.stream.number)
	if len(c.closed) > c.limits.Actors {
		c.fail(violation("channel numbers are not dense"))
	}
}

func (c *Client) discard(number uint64, reason reasons.Reason, body []byte) {
	class, member := "", ""
	var m wirepb.Call
	if ch := c.byNumber[number]; ch != nil && proto.Unmarshal(body, &m) == nil {
		if class = ch.Class.Name; m.Component == 0 && uint64(m.Index) < uint64(len(ch.Class.Calls)) {
			member = ch.Class.Calls[m.Index].Name
		}
	}
	c.report.Drop(reason, class, member)
}
