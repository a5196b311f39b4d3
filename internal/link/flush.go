package link

import (
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// phase says what a pass over the waiting messages may send.
type phase int

const (
	// ahead comes before state. It keeps to the calls' share of the budget, and
	// stops at this tick's queued calls.
	ahead phase = iota
	// beside is for state that is too large for a packet. It keeps to the same share.
	beside
	// behind comes last, and may spend all that is left.
	behind
)

// beginFlush finds what was lost, and refills the budget.
func (l *link) beginFlush(now time.Time, to fates) {
	l.now, l.acked = now, false
	l.peerPaused = l.peerPaused && now.Sub(l.pausedAt) <= pauseLease
	l.ledger.expire(now, to)
	if r := &l.received; r.encores > 0 {
		r.encores, r.owed = r.encores-1, true
	}
	// While nothing is acknowledged the network is dropping all that is sent, or
	// holding it to deliver at once, which must not look like a flood.
	share := l.ledger.path.share
	if l.ledger.silences > 2 && l.ledger.flying+len(l.resends) > 0 {
		share = minShare
	}
	l.budget.refill(now, share, l.ledger.path.flawed)
}

// endFlush sends what still fits, and drops the unreliable calls that do not.
func (l *link) endFlush() {
	l.spendTheRest()
	if l.unreliable > 0 {
		l.sweep()
	}
	if l.budget.left <= 0 && l.budget.reserve.tokens > 0 {
		l.budget.borrow()
		l.spendTheRest()
	}
	if l.received.owed && !l.acked && l.budget.packets.open() {
		l.begin()
	}
	l.seal()
}

func (l *link) spendTheRest() {
	l.drain(0, behind)
	l.resend(behind)
	l.drain(1, behind)
	l.hurry()
}

// hurry spends spare budget on the last pieces of split state, which would
// otherwise cost a timeout each time that one of them is lost.
func (l *link) hurry() {
	const lastPieces, someLoss = 12, 0.02
	l.finishing = slices.DeleteFunc(l.finishing, func(m *message) bool { return m.missing == 0 })
	for _, m := range l.finishing {
		if l.ledger.silences > 2 || l.ledger.path.loss < someLoss || m.missing > lastPieces || l.now.Sub(m.sentAt) < l.ledger.path.smooth/2 {
			continue
		}
		for i := range m.pieces {
			if !m.has(i) && l.affords(m, behind) {
				l.put(m, i, behind)
				m.sentAt = l.now
			}
		}
	}
}

// begin starts a packet, unless one is being filled. The first of a flush
// carries the acknowledgement.
func (l *link) begin() {
	if l.filling != nil {
		return
	}
	l.seq++
	l.out.start(l.seq, l.tick)
	l.out.buf = appendUint(l.out.buf, packetPaused, protowire.EncodeBool(l.paused))
	if !l.acked {
		l.out.buf, l.acked = l.received.appendAck(l.out.buf, l.now), true
	}
	l.filling, l.loaded = l.ledger.blank(), false
	l.budget.spend(l.out.size())
	l.budget.packets.tokens--
}

// room starts a packet with room for n more bytes, unless the present one has it.
func (l *link) room(n int) {
	if l.begin(); l.out.size()+n > limits.PacketBytes || l.splits() {
		l.seal()
		l.begin()
	}
}

// splits reports whether a test wants the next thing in a packet of its own.
func (l *link) splits() bool {
	return l.probe != nil && l.probe.Split() && (l.loaded || l.out.size() > l.bare())
}

// bare returns the size of a packet with no acknowledgement and no load.
func (l *link) bare() int { return 4 + protowire.SizeVarint(l.seq) + protowire.SizeVarint(l.tick) }

// seal sends the packet that is being filled, if any.
func (l *link) seal() {
	r := l.filling
	if r == nil {
		return
	}
	l.filling = nil
	r.seq, r.tick, r.at = l.seq, l.tick, l.now
	if len(r.pieces) > 0 || len(r.blocks) > 0 || r.inputs {
		l.ledger.add(r)
	} else {
		l.ledger.recycle(r)
	}
	l.transmit(l.out.finish())
}

func (l *link) transmit(data []byte) {
	if l.probe != nil {
		l.probe.Carrying(l.cargo)
		l.cargo = nil
	}
	l.sentBytes += uint64(len(data))
	l.sender.Send(data)
}

// affords reports whether the budget lets another piece of a message go.
func (l *link) affords(m *message, during phase) bool {
	b := &l.budget
	if b.borrowing && !m.splitState() {
		return false
	}
	return b.left > 0 && (during == behind || b.callBytes > 0) && b.packets.open() && (m.kind != wirepb.Kind_CALL || b.calls.open())
}

// put adds one piece of a message to a packet.
func (l *link) put(m *message, index int, during phase) {
	it := m.item(index)
	l.room(l.out.prepare(&it, l.tick))
	before := l.out.size()
	l.out.add(it.channel)
	l.loaded = true
	added := l.out.size() - before
	if l.budget.spend(added); during != behind {
		l.budget.callBytes -= float64(added)
	}
	if m.kind == wirepb.Kind_CALL && index == 0 {
		l.budget.calls.tokens--
	}
	if m.seq != 0 {
		l.filling.pieces = append(l.filling.pieces, piece{m, index})
	}
	if l.probe != nil {
		l.cargo = m.describe(l.cargo)
	}
}

func (l *link) resend(during phase) {
	for len(l.resends) > 0 {
		if p := l.resends[0]; !p.message.has(p.index) {
			if !l.affords(p.message, during) {
				return
			}
			l.put(p.message, p.index, during)
		}
		shift(&l.resends)
	}
}

// drain sends what waits in one lane of every stream. A stream on which the
// budget ran out goes to the back, so that none keeps the others waiting.
func (l *link) drain(laneIndex int, during phase) {
	streams := l.active[laneIndex]
	kept, turn := streams[:0], 0
	for _, s := range streams {
		lane := &s.lanes[laneIndex]
		progressed, spent := l.drainLane(lane, during)
		if lane.listed = len(lane.waiting) > 0; lane.listed {
			if kept = append(kept, s); progressed && spent {
				turn = len(kept)
			}
		}
	}
	clear(streams[len(kept):])
	if turn > 0 && turn < len(kept) {
		kept = slices.Concat(kept[turn:], kept[:turn])
	}
	if len(streams) == 0 && cap(kept) > 16 { // A newcomer's openings have gone.
		kept = nil
	}
	l.active[laneIndex] = kept
}

func (l *link) drainLane(lane *lane, during phase) (progressed, spent bool) {
	for len(lane.waiting) > 0 {
		m := lane.waiting[0]
		if m.sent == 0 && !l.mayStart(m, during) {
			return progressed, false
		}
		if !l.affords(m, during) {
			return progressed, true
		}
		if m.sent == 0 {
			l.backlog.window += m.cost
		}
		l.put(m, m.sent, during)
		if m.sent, progressed = m.sent+1, true; m.sent == m.pieces {
			if shift(&lane.waiting); m.seq == 0 {
				l.unreliable--
			} else if m.splitState() {
				m.sentAt, l.finishing = l.now, append(l.finishing, m)
			}
		}
	}
	return progressed, false
}

func (l *link) mayStart(m *message, during phase) bool {
	if m.queued && during == ahead && m.stamp == l.tick {
		return false
	}
	fits := (!l.peerPaused || m.gates) && l.backlog.window+m.cost <= l.limits.HeldBytes
	return (m.seq == 0 || fits) && l.end.permits(m)
}

// sweep lets the unreliable calls that are left pass the reliable messages
// which hold them up, or drops them.
func (l *link) sweep() {
	for _, s := range l.active[0] {
		lane := &s.lanes[0]
		arrived := len(lane.waiting) == 0 || lane.waiting[0].kind != wirepb.Kind_OPEN
		lane.waiting = slices.DeleteFunc(lane.waiting, func(m *message) bool {
			switch {
			case m.seq != 0:
				return false
			case !arrived:
				l.dropUnsent(m, reasons.NoActor)
			case l.affords(m, behind) && l.end.permits(m):
				l.unreliable--
				l.put(m, 0, behind)
			default:
				l.dropUnsent(m, reasons.Saturated)
			}
			return true
		})
	}
}
