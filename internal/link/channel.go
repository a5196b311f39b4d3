package link

import (
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// maxUnacked is how many versions may follow a baseline before the client may
// have dropped it. It leaves room for one split block and the last state.
const maxUnacked = limits.Baselines - 3

// version is a state that was sent. Its numbers are in the actor's history.
type version struct {
	tick uint64
	body *frame.Body
	// count is how many versions had been sent, this one included.
	count uint32
}

// channel carries one arrival of an actor to one client. A tick touches one for
// each actor that each client sees change, so it is kept to two cache lines.
type channel struct {
	actor *frame.Actor
	// view is what the client may see, as of epoch.
	view  *frame.Body
	epoch uint32
	// count is how many versions were sent.
	count uint32
	// These are the fields of base, the newest acknowledged version, and of prev, the
	// one before. Until the channel has arrived, base is that in its opening.
	baseTick, prevTick   uint64
	baseBody, prevBody   *frame.Body
	baseCount, prevCount uint32

	sentTick uint64
	// dirtySince is when the client began to lack something that no packet in
	// flight carries, or 0. owedSince is the oldest change never sent, or 0.
	dirtySince, owedSince uint64
	// bits is the size of the last block.
	bits uint16

	// listed says that the channel is in the server's work.
	listed bool
	// urgent says that its state may not wait for the actor's update frequency,
	// and retry that it need not, because the last update was lost.
	urgent, retry bool
	// blocked says that an earlier channel of the actor has yet to close.
	blocked bool
	// arrived says that the opening is acknowledged, and closed that the close is enqueued.
	arrived, closed bool

	// number is 0 until the opening is enqueued.
	number uint64
	// owner is that of the standing. Only an owned actor has the rest, in rare.
	owner uint64
	// stream is nil while nothing but the opening was ever sent on it.
	stream *stream
	rare   *rare
}

// rare is what most channels never need.
type rare struct {
	standing frame.Standing

	// bulk is the split block in flight, and pinned its version. owedSince is
	// the oldest change that only it carries.
	bulk      *message
	pinned    version
	owedSince uint64

	// removed holds the components whose removal is to follow the tick's calls.
	removed []uint64
	// before is the view that the client's standing went with.
	before *frame.Body

	// barred says that the actor is no longer relevant, so this tick's state is not for the client.
	barred    bool
	cause     wirepb.Close_Cause
	successor *channel

	// due is the tick of the last call from the client. No later one runs earlier.
	due uint64
	// newestInput is the tick of the newest input, and bit i of seenInputs says
	// that the one i ticks before it has come.
	newestInput, seenInputs uint64
	// checkUntil is the last tick in which the client wants a block, or 0.
	checkUntil uint64
}

func (c *channel) more() *rare {
	if c.rare == nil {
		c.rare = &rare{}
	}
	return c.rare
}

func (c *channel) base() version { return version{c.baseTick, c.baseBody, c.baseCount} }

func (c *channel) prev() version { return version{c.prevTick, c.prevBody, c.prevCount} }

func (c *channel) setBase(v version) { c.baseTick, c.baseBody, c.baseCount = v.tick, v.body, v.count }

func (c *channel) setPrev(v version) { c.prevTick, c.prevBody, c.prevCount = v.tick, v.body, v.count }

func (c *channel) barred() bool { return c.rare != nil && c.rare.barred }

// standing returns how the actor relates to the client, as far as that has been told.
func (c *channel) standing() frame.Standing {
	if c.rare != nil && c.rare.standing.Owned {
		return c.rare.standing
	}
	return frame.Standing{Owner: c.owner}
}

func (c *channel) setStanding(s frame.Standing) {
	if c.owner = s.Owner; s.Owned || c.rare != nil {
		c.more().standing = s
	}
}

func (c *channel) messages() *stream {
	if c.stream == nil {
		c.adopt(new(stream))
	}
	return c.stream
}

func (c *channel) adopt(s *stream) {
	if c.stream, s.number, s.actor, s.channel = s, c.number, c.actor.ID, c; c.arrived {
		s.lanes[0].last = 1
	}
}

// opening returns the first message of a channel that has a number and has not arrived.
func (c *channel) opening() *message { return c.stream.lanes[0].unconfirmed[0] }

// shed frees the stream of a channel that has carried nothing but its opening.
func (c *channel) shed() {
	s := c.stream
	in := &s.in
	if s.lanes[0].last == 1 && s.order == 0 && in.lanes[0].done == 0 && in.lanes[0].held == nil && in.ran == [2]uint64{} && in.parked == nil {
		c.stream = nil
	}
}

// letGo leaves a closed channel only what names the targets of late calls. Its client
// may never confirm the close, and must not keep an ended actor's memory alive by that.
func (c *channel) letGo() {
	a, outline := c.actor, &frame.Body{}
	for _, p := range c.view.Components {
		outline.Components = append(outline.Components, frame.Part{Class: p.Class, ID: p.ID})
	}
	c.actor, c.view = &frame.Actor{ID: a.ID, Class: a.Class, Player: a.Player, Pilot: a.Pilot}, outline
	c.baseBody, c.prevBody, c.rare.pinned.body = nil, nil, nil
}

func (c *channel) acknowledge(v version) {
	if c.closed {
		return
	}
	if v.tick > c.baseTick {
		c.setPrev(c.base())
		c.setBase(v)
	} else if v.tick < c.baseTick && v.tick > c.prevTick {
		c.setPrev(v)
	}
}

// usable reports whether a version exists, and fewer than allowed have followed it.
func (c *channel) usable(v version, allowed uint32) bool {
	return v.body != nil && c.count-v.count < allowed
}

// state returns a version with its numbers, which it puts into scratch if that has
// room. It has no Body if it is not usable, and no Nums if the history is too short.
func (c *channel) state(v version, allowed uint32, scratch []int64) frame.State {
	if !c.usable(v, allowed) {
		return frame.State{}
	}
	return frame.State{Tick: v.tick, Body: v.body, Nums: c.actor.History.At(v.tick, scratch)}
}

// splitting reports whether a split block is in flight.
func (c *channel) splitting() bool { return c.rare != nil && c.rare.bulk != nil }

// holdsCalls reports whether the channel's next message waits for its state.
// The backlog cannot then shrink until that has gone.
func (c *channel) holdsCalls() bool {
	if c.stream == nil || len(c.stream.lanes[0].waiting) == 0 {
		return false
	}
	m := c.stream.lanes[0].waiting[0]
	return m.queued && c.owes(m.stamp)
}

// owes reports whether a change made up to tick has never been sent whole.
func (c *channel) owes(tick uint64) bool {
	return c.owesPieces(tick) || !c.closed && c.owedSince != 0 && c.owedSince <= tick
}

// owesPieces is owes, for the changes in the split block.
func (c *channel) owesPieces(tick uint64) bool {
	r := c.rare
	return !c.closed && c.splitting() && r.bulk.sent < r.bulk.pieces && r.owedSince != 0 && r.owedSince <= tick
}

// sent notes that the present state is on its way.
func (c *channel) sent(tick uint64) version {
	c.count++
	c.sentTick, c.dirtySince, c.owedSince, c.urgent, c.retry = tick, 0, 0, false, false
	return version{tick, c.view, c.count}
}
