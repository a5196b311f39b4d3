package link

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// pauseLease is how long a pause holds unless it is repeated, so that
// losing the packet which ends it cannot stop a link for good.
const pauseLease = time.Second

// Sender is where a link's packets go. It may also be a [Probe].
type Sender interface {
	Send(packet []byte)
}

// end is the server or the client, as their common link sees them.
type end interface {
	// confirmed is told of each reliable message that the peer has released.
	confirmed(m *message)
	// permits reports whether a message that was never sent may go.
	permits(m *message) bool
}

// link is what both ends do alike: number and acknowledge packets, resend what
// was lost, and send each channel's messages in order and within a budget.
type link struct {
	end    end
	sender Sender
	probe  Probe // Nil outside tests.
	report *report.Reporter
	limits limits.Limits

	dropUnreliable bool
	// failure is why the link has ended. told says that the peer knows.
	failure *report.Error
	told    bool

	// tick is that with which packets and messages are stamped, and now the time of the latest flush.
	tick uint64
	now  time.Time

	in       packet
	received receipts
	hold     hold
	// paused says that this end wants no new reliable messages, and peerPaused
	// that the other did not at pausedAt.
	paused, peerPaused bool
	pausedAt           time.Time

	seq     uint64 // Of the last packet begun.
	out     builder
	filling *record // Nil between packets.
	// acked says that this flush has sent its acknowledgement, and loaded that
	// the packet being filled carries something.
	acked, loaded bool
	cargo         []Cargo
	ledger        ledger
	budget        budget

	control stream // Channel 0.
	// active holds, for each lane, the streams with messages waiting.
	active  [2][]*stream
	resends []piece
	// finishing holds the split state of which every piece was sent.
	finishing []*message
	backlog   backlog
	// unreliable counts the unreliable calls that wait. None outlasts a flush.
	unreliable int

	sentBytes, receivedBytes uint64
}

func (l *link) init(e end, sender Sender, reporter *report.Reporter) {
	l.end, l.sender, l.report = e, sender, reporter
	l.ledger.path = newPath()
	if probe, ok := sender.(Probe); ok {
		l.probe, l.seq = probe, max(probe.FirstPacket(), 1)-1
	}
}

// configure sets what the handshake decides.
func (l *link) configure(lim limits.Limits, tickRate, maxMessage int) {
	l.limits = lim
	l.ledger.slack = 10*time.Millisecond + 2*time.Second/time.Duration(tickRate)
	l.hold.maxBytes, l.hold.maxPieces = lim.HeldBytes, uint64(maxMessage/limits.PieceBytes+2)
}

// open parses a datagram and takes its acknowledgement. It returns nil if
// there is nothing more to do with it, and else the caller handles the rest and
// calls stored.
func (l *link) open(data []byte, at time.Time, to fates) *packet {
	p := &l.in
	switch {
	case l.failure != nil:
		return nil
	case !p.parse(data):
		l.fail(violation("a packet does not parse"))
		return nil
	case p.goodbye != nil:
		var goodbye wirepb.Goodbye
		if proto.Unmarshal(p.goodbye, &goodbye) != nil || goodbye.Reason == "" {
			goodbye.Reason = string(reasons.Disconnected)
		}
		l.fail(report.Because(reasons.Reason(report.Clip(goodbye.Reason)), report.Clip(goodbye.Detail)))
		l.told = true
		return nil
	case l.received.seen(p.seq):
		l.report.Drop(reasons.Duplicate, "", "packet")
		return nil
	case p.ack > l.seq:
		l.fail(violation("a packet that was never sent is acknowledged"))
		return nil
	}
	l.receivedBytes += uint64(len(data))
	if p.seq > l.received.newest() {
		l.peerPaused, l.pausedAt = p.paused, at
	}
	if p.ack != 0 {
		l.ledger.acknowledge(p, at, to)
	}
	return p
}

// stored notes that all of a packet was taken, so that it is acknowledged.
func (l *link) stored(p *packet, at time.Time) {
	l.received.add(p.seq, at)
	l.received.owed = l.received.owed || p.elicits()
	// A sender of split messages falls silent until it hears, so one lost
	// acknowledgement would look like the loss of all that it covers.
	if split := func(it item) bool { return it.pieces > 1 }; slices.ContainsFunc(p.before, split) || slices.ContainsFunc(p.after, split) {
		l.received.encores = encores
	}
}

func (l *link) ackPieces(r *record) {
	for _, p := range r.pieces {
		l.ackPiece(p)
	}
}

func (l *link) losePieces(r *record) { l.resends = append(l.resends, r.pieces...) }

// busy reports whether the link has anything to send, or awaits an acknowledgement.
func (l *link) busy() bool {
	return l.received.owed || l.ledger.flying > 0 || l.backlog.total > 0 || l.unreliable > 0
}

// Stats describes a connection.
type Stats struct {
	// RoundTrip is the smoothed round-trip time, and Loss the recent share of
	// sent packets that were lost.
	RoundTrip time.Duration
	Loss      float64
	// BytesSent and BytesReceived count whole packets, without the transport's framing.
	BytesSent, BytesReceived uint64
}

// Stats describes the connection.
func (l *link) Stats() Stats {
	return Stats{l.ledger.path.smooth, l.ledger.path.loss, l.sentBytes, l.receivedBytes}
}

func marshal(m proto.Message) []byte {
	data, _ := proto.Marshal(m) // The runtime's own messages hold nothing that can fail.
	return data
}

// say sends a message on channel 0.
func (l *link) say(kind wirepb.Kind, body []byte) {
	l.enqueue(&l.control, &message{head: head{kind: kind}, body: body, gates: true}, true)
}
