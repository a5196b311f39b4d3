package link

import (
	"bytes"
	"cmp"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/wirepb"
)

const (
	// pieceOverhead is what a held piece counts for beyond its bytes, at both ends.
	pieceOverhead = 192
	// maxParked bounds a connection's ordered calls that wait for reliable
	// ones. More are dropped as saturated.
	maxParked = 1024
)

// recipient takes what an orderer releases. A body is valid during the call only.
type recipient interface {
	release(channel uint64, h *head, body []byte) *report.Error
	discard(channel uint64, reason reasons.Reason, body []byte)
}

// hold bounds what all the orderers of a connection keep.
//
// Invariant: bytes is the cost of their assemblies, and parked counts their parked
// calls. Neither grows past maxBytes or maxParked.
type hold struct {
	bytes, maxBytes int
	parked          int
	// maxPieces bounds one message.
	maxPieces uint64
}

// orderer releases one channel's messages: the reliable ones once each, whole
// and in order, and the unreliable ones as they come unless they are stale. It
// promises nothing about order across channels.
//
// Invariant: every key in a lane's held is above its done, and all that is held
// or parked is counted in the connection's hold.
type orderer struct {
	lanes [2]struct {
		done uint64
		held map[uint64]*assembly
	}
	// ran holds the highest order released of the immediate and the queued calls.
	ran [2]uint64
	// parked holds the ordered calls that wait, sorted by order.
	parked []item
}

// assembly is a reliable message that is incomplete or early.
type assembly struct {
	head
	pieces uint64
	bodies map[uint64][]byte
	cost   int
}

// index chooses one of a pair: the bulk lane, or the queued calls, are the second.
func index(second bool) uint64 { return protowire.EncodeBool(second) }

// known reports whether a reliable item has been received before.
func (o *orderer) known(it *item) bool {
	lane := &o.lanes[index(it.bulk)]
	if a := lane.held[it.seq]; a != nil {
		_, ok := a.bodies[it.piece]
		return ok
	}
	return it.seq != 0 && it.seq <= lane.done
}

// accept takes an item, and releases every message that it makes deliverable.
func (o *orderer) accept(it *item, h *hold, to recipient) *report.Error {
	if it.piece >= max(it.pieces, 1) {
		return violation("a piece lies beyond its message")
	}
	if it.seq == 0 {
		return o.unreliable(it, h, to)
	}
	if o.known(it) {
		return nil // A resend whose acknowledgement was lost.
	}
	lane := &o.lanes[index(it.bulk)]
	if it.pieces == 0 && it.seq == lane.done+1 && lane.held[it.seq] == nil {
		if err := o.reliable(it.channel, &it.head, it.body, h, to); err != nil {
			return err
		}
	} else if err := o.keep(it, h); err != nil {
		return err
	}
	for {
		a := lane.held[lane.done+1]
		if a == nil || uint64(len(a.bodies)) < a.pieces {
			return nil
		}
		delete(lane.held, a.seq)
		h.bytes -= a.cost
		var body []byte
		for i := range a.pieces {
			body = append(body, a.bodies[i]...)
		}
		if err := o.reliable(it.channel, &a.head, body, h, to); err != nil {
			return err
		}
	}
}

func (o *orderer) keep(it *item, h *hold) *report.Error {
	lane, pieces := &o.lanes[index(it.bulk)], max(it.pieces, 1)
	a := lane.held[it.seq]
	if a == nil {
		a = &assembly{head: it.head, pieces: pieces, bodies: map[uint64][]byte{}}
	}
	cost := len(it.body) + pieceOverhead
	switch {
	case pieces > h.maxPieces || a.pieces != pieces || len(it.body) > limits.PieceBytes:
		return violation("a message is too large, or its pieces do not fit together")
	case h.bytes+cost > h.maxBytes:
		return violation("more is incomplete or out of order than the limit HeldBytes")
	}
	if lane.held == nil {
		lane.held = map[uint64]*assembly{}
	}
	lane.held[it.seq], a.bodies[it.piece] = a, bytes.Clone(it.body)
	a.cost += cost
	h.bytes += cost
	return nil
}

// reliable releases the next message of its lane, and the ordered calls that waited for it.
func (o *orderer) reliable(channel uint64, m *head, body []byte, h *hold, to recipient) *report.Error {
	o.lanes[index(m.bulk)].done = m.seq
	ran := &o.ran[index(m.queued)]
	*ran = max(*ran, m.order)
	err := to.release(channel, m, body)
	for err == nil && len(o.parked) > 0 && o.parked[0].after <= o.lanes[0].done {
		it := o.parked[0]
		o.parked = slices.Delete(o.parked, 0, 1)
		h.parked--
		err = o.unreliable(&it, h, to)
	}
	return err
}

func (o *orderer) unreliable(it *item, h *hold, to recipient) *report.Error {
	ran := &o.ran[index(it.queued)]
	switch {
	case it.kind != wirepb.Kind_CALL || it.pieces != 0 || it.bulk:
		return violation("only a whole call may be unreliable")
	case it.order <= *ran:
		to.discard(it.channel, reasons.Stale, it.body)
	case it.after <= o.lanes[0].done:
		*ran = it.order
		return to.release(it.channel, &it.head, it.body)
	case h.parked >= maxParked:
		to.discard(it.channel, reasons.Saturated, it.body)
	default:
		at, _ := slices.BinarySearchFunc(o.parked, it.order, func(p item, order uint64) int { return cmp.Compare(p.order, order) })
		o.parked = slices.Insert(o.parked, at, *it)
		o.parked[at].body = bytes.Clone(it.body)
		h.parked++
	}
	return nil
}

// abandon gives up all that is held, because the channel has ended. It returns
// how many calls that loses.
func (o *orderer) abandon(h *hold) (calls int) {
	for i := range o.lanes {
		for _, a := range o.lanes[i].held {
			if h.bytes -= a.cost; a.kind == wirepb.Kind_CALL {
				calls++
			}
		}
		o.lanes[i].held = nil
	}
	calls += len(o.parked)
	h.parked -= len(o.parked)
	o.parked = nil
	return calls
}
