package link

import (
	"fmt"
	"time"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// message is something that one end sends on a channel.
type message struct {
	head
	stream *stream
	body   []byte
	// call is set for a call or a reply, and size then counts its arguments.
	call *schema.Call
	size int
	// pieces is their number. sent counts those sent once, and missing those
	// not acknowledged, which a message of several marks in acked.
	pieces, sent, missing int
	acked                 []bool
	// cost is what the message takes of the receiver's window.
	cost  int
	cargo []Cargo
	// gates says that the peer's game may take nothing until it has this, so no pause holds it back.
	gates bool
	// sentAt is when its missing pieces last went.
	sentAt time.Time
}

func (m *message) has(index int) bool { return m.missing == 0 || m.acked != nil && m.acked[index] }

func (m *message) splitState() bool { return m.pieces > 1 && m.call == nil }

// item returns one piece as a packet carries it.
func (m *message) item(index int) item {
	it := item{head: m.head, channel: m.stream.number, body: m.body}
	if m.pieces > 1 {
		start := index * limits.PieceBytes
		it.piece, it.pieces, it.body = uint64(index), uint64(m.pieces), m.body[start:min(start+limits.PieceBytes, len(m.body))]
	}
	return it
}

// lane is one reliable order of a channel.
//
// Invariant: unconfirmed holds every reliable message from the first that is
// not acknowledged on, in order. waiting holds those, unreliable ones too, of
// which some piece was never sent.
type lane struct {
	last        uint64
	waiting     []*message
	unconfirmed []*message
	// listed says that the stream is among those that the link has to send for.
	listed bool
}

// stream is the messages of one channel, in both directions.
type stream struct {
	number uint64
	// actor is the id of the channel's actor. channel is nil on a client.
	actor   uint64
	channel *channel
	lanes   [2]lane
	// order counts the calls that were sent.
	order uint64
	in    orderer
	// dead says that the channel has ended, and what it still held is given up.
	dead bool
}

// backlog accounts for the reliable messages of all streams.
//
// Invariant: window and arriving are each at most total. No message starts that would
// take window past the limit HeldBytes, so the peer's hold always has room for it.
type backlog struct {
	// calls and callBytes count the unacknowledged calls and replies.
	calls, callBytes int
	// total is the cost of all unconfirmed messages, and window that of those
	// which the receiver may be holding.
	total, window int
	// arriving is the part of total in the openings of channels that have not
	// closed. The match's own state bounds that.
	arriving int
}

// enqueue gives a message its place in the channel's order.
func (l *link) enqueue(s *stream, m *message, reliable bool) {
	lane := &s.lanes[index(m.bulk)]
	m.stream, m.stamp, m.pieces = s, l.tick, 1
	if m.kind == wirepb.Kind_CALL {
		s.order++
		m.order, m.queued = s.order, m.call.Queued
	}
	if reliable {
		lane.last++
		m.seq, m.pieces = lane.last, max(1, (len(m.body)+limits.PieceBytes-1)/limits.PieceBytes)
		m.missing, m.cost = m.pieces, len(m.body)+m.pieces*pieceOverhead
		if m.pieces > 1 {
			m.acked = make([]bool, m.pieces)
		}
		lane.unconfirmed = append(lane.unconfirmed, m)
		l.account(m)
	} else {
		l.unreliable++
		if m.call.Ordered {
			m.after = lane.last
		}
	}
	lane.waiting = append(lane.waiting, m)
	if !lane.listed {
		lane.listed = true
		l.active[index(m.bulk)] = append(l.active[index(m.bulk)], s)
	}
}

// enqueueCall enqueues a call or a reply.
func (l *link) enqueueCall(s *stream, kind wirepb.Kind, call *schema.Call, body []byte, size int) {
	if l.dropUnreliable && !call.Reliable {
		l.report.Drop(reasons.Emulated, call.Class.Name, call.Name)
		return
	}
	l.enqueue(s, &message{head: head{kind: kind}, body: body, call: call, size: size}, call.Reliable)
}

// account adds a reliable message to the backlog, and ends a link that cannot keep up.
func (l *link) account(m *message) {
	b := &l.backlog
	if b.total += m.cost; m.call != nil {
		b.calls++
		b.callBytes += m.size
	}
	if m.kind == wirepb.Kind_OPEN {
		b.arriving += m.cost
	}
	switch {
	case b.calls > l.limits.ReliableCalls || b.callBytes > l.limits.ReliableBytes:
		l.overflow(m, fmt.Sprintf("%d reliable calls with %d bytes are unacknowledged", b.calls, b.callBytes))
	case b.total-b.arriving > l.limits.ReliableBytes+l.limits.ReliableCalls*2*pieceOverhead+4*l.limits.HeldBytes:
		// Paced state cannot come to this, but changes of owner and last states can.
		l.overflow(m, fmt.Sprintf("%d bytes of reliable messages are unacknowledged", b.total))
	}
}

func (l *link) overflow(m *message, detail string) {
	why := report.Because(reasons.ReliableOverflow, detail)
	if m.call != nil {
		why.Class, why.Member = m.call.Class.Name, m.call.Name
	}
	l.fail(why)
}

func (b *backlog) complete(m *message) {
	if m.missing = 0; m.call != nil {
		b.calls--
		b.callBytes -= m.size
	}
	m.body, m.acked = nil, nil
}

func (b *backlog) confirm(m *message) {
	if b.total -= m.cost; m.sent > 0 {
		b.window -= m.cost
	}
}

// ackPiece notes that a piece has arrived, and tells the link's end of the
// messages that its peer has now released.
func (l *link) ackPiece(p piece) {
	m := p.message
	if m.has(p.index) {
		return
	}
	if m.missing > 1 {
		m.missing, m.acked[p.index] = m.missing-1, true
		return
	}
	l.backlog.complete(m)
	lane := &m.stream.lanes[index(m.bulk)]
	for len(lane.unconfirmed) > 0 && lane.unconfirmed[0].missing == 0 {
		m = shift(&lane.unconfirmed)
		l.backlog.confirm(m)
		l.end.confirmed(m)
	}
}

func shift[T any](queue *[]T) T {
	var zero T
	first := (*queue)[0]
	(*queue)[0] = zero
	if len(*queue) == 1 {
		*queue = (*queue)[:0] // Keeps the memory.
	} else {
		*queue = (*queue)[1:]
	}
	return first
}

// abandon gives up what a stream holds, and reports the calls among it.
func (l *link) abandon(s *stream, class string) {
	s.dead = true
	for i := range s.lanes {
		lane := &s.lanes[i]
		for _, m := range lane.waiting {
			if m.seq == 0 {
				l.dropUnsent(m, reasons.NoActor)
			}
		}
		for _, m := range lane.unconfirmed {
			if m.missing > 0 {
				if l.backlog.complete(m); m.call != nil {
					l.report.Miss(reasons.NoActor, m.call.Class.Name, m.call.Name)
				}
			}
			l.backlog.confirm(m)
		}
		lane.waiting, lane.unconfirmed = nil, nil
	}
	for range s.in.abandon(&l.hold) {
		l.report.Miss(reasons.NoActor, class, "")
	}
}

func (l *link) dropUnsent(m *message, reason reasons.Reason) {
	l.unreliable--
	l.report.Report(report.Error{Reason: reason, Class: m.call.Class.Name, Member: m.call.Name, Routine: reason == reasons.NoActor})
}
