package link

import (
	"bytes"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/codec"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/prefetch"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/internal/wirepb"
)

const (
	// burstTicks is how many ticks' share of the byte budget one tick may spend.
	burstTicks = 8
	// reserveSeconds is how much unused budget split state may save up, beyond
	// the one second that everything may.
	reserveSeconds = 3
)

// ServerConfig is what all the connections of a match have in common.
type ServerConfig struct {
	Table    *schema.Table
	Limits   limits.Limits
	TickRate int
	// MinBuild is the oldest client build that may connect.
	MinBuild       uint64
	DropUnreliable bool
	Report         *report.Reporter
	// Crowded says that many clients see each of the present tick's changes.
	Crowded bool

	shared shared
}

type stage int

const (
	awaitingHello stage = iota
	awaitingReady
	joined
)

// Server is the server's end of one connection.
type Server struct {
	link
	config *ServerConfig
	id     uint64
	// feed is filled by the world, and emptied by Send.
	feed    frame.Feed
	stage   stage
	started time.Time

	// slots holds the channels by the feed's slot, with nil for a free one. byNumber holds
	// each from when its opening is enqueued until its close is confirmed.
	slots    []*channel
	byNumber map[uint64]*channel
	// closing holds, by actor, the channels whose close is not yet confirmed.
	closing    map[uint64]*channel
	lastNumber uint64
	// work holds the channels that have state to send. ready, demoted and ranks are scratch.
	work, ready, demoted []*channel
	ranks                []rank
	blocks               codec.Writer
	// strides is nil unless the connection has borrowed them, to encode a tick.
	strides *codec.Strides
	// packed counts the blocks that are written to blocks, and not yet added to the packet being filled.
	packed int

	upstream upstream
	level    announcer
	// checked holds the channels that owe their client a block in each tick.
	checked []*channel
}

// Init makes s the server's end of a new connection, which has a number within
// its match. It takes over the list of its players.
func (s *Server) Init(config *ServerConfig, sender Sender, id uint64, players []uint64, now time.Time) *Server {
	*s = Server{config: config, id: id, started: now, byNumber: map[uint64]*channel{}, closing: map[uint64]*channel{}}
	s.feed.Viewer.Players = players
	s.init(s, sender, config.Report)
	lim := config.Limits
	s.configure(lim, config.TickRate, lim.CallBytes)
	s.dropUnreliable = config.DropUnreliable
	rate := float64(lim.DownBytesPerSecond)
	s.budget = budget{
		bytes: newBucket(rate, rate), reserve: newBucket(0, reserveSeconds*rate),
		burst: burstTicks * rate / float64(config.TickRate), callBytes: rate, last: now,
	}
	s.upstream.police = police{
		bytes:   newBucket(float64(lim.UpBytesPerSecond), float64(lim.UpBurstBytes)),
		packets: newBucket(float64(lim.UpPacketsPerSecond), float64(lim.UpPacketsPerSecond)),
		calls:   newBucket(float64(lim.UpCallsPerSecond), float64(lim.UpCallsPerSecond)),
		last:    now, patience: lim.Timeout,
	}
	return s
}

// Feed returns where the world notes what the next Send has to do.
func (s *Server) Feed() *frame.Feed { return &s.feed }

// Joined reports whether the handshake has succeeded.
func (s *Server) Joined() bool { return s.stage == joined }

// Queued returns the bytes of reliable messages that are not confirmed, and how
// many channels have state to send.
func (s *Server) Queued() (bytes, updates int) { return s.backlog.total, len(s.work) }

// Busy reports whether Send has work even if nothing changes.
func (s *Server) Busy() bool {
	return s.stage != joined || s.busy() || len(s.work)+len(s.checked) > 0 || s.level.waiting()
}

// Settled reports whether every message and all state has been acknowledged, and no call waits.
func (s *Server) Settled() bool {
	return s.stage == joined && s.ledger.flying == 0 && s.backlog.total == 0 && len(s.work)+len(s.checked)+len(s.upstream.calls) == 0 && !s.level.waiting()
}

// greet takes a message of channel 0.
func (s *Server) greet(h *head, body []byte) *report.Error {
	if h.bulk {
		return violation("channel 0 has no bulk lane")
	}
	if s.stage == joined && h.kind == wirepb.Kind_LOADED {
		return s.takeLoaded(body)
	}
	if s.stage == awaitingReady && h.kind == wirepb.Kind_READY {
		s.stage = joined
		return nil
	}
	var hello wirepb.Hello
	switch {
	case s.stage != awaitingHello || h.kind != wirepb.Kind_HELLO || proto.Unmarshal(body, &hello) != nil:
		return violation("the handshake is out of order")
	case hello.Protocol != Protocol:
		return report.Because(reasons.Incompatible, fmt.Sprintf("the protocol is version %d on the server and %d on the client", Protocol, hello.Protocol))
	case hello.Build < s.config.MinBuild:
		return report.Because(reasons.Incompatible, fmt.Sprintf("the client is build %d, and the server needs %d or later", hello.Build, s.config.MinBuild))
	}
	welcome := &wirepb.Welcome{TickRate: uint32(s.config.TickRate), Limits: limitsToWire(s.limits), Players: s.feed.Viewer.Players}
	if !bytes.Equal(hello.Fingerprint, s.config.Table.Fingerprint[:]) {
		welcome.Table = s.config.Table.Wire
	}
	s.stage = awaitingReady
	s.say(wirepb.Kind_WELCOME, marshal(welcome))
	return nil
}

// Send takes the tick's feed, and sends what the budget allows: for each
// channel its opening, immediate calls, state, queued calls and close, in that order.
func (s *Server) Send(tick uint64, now time.Time) {
	defer s.feed.Reset()
	if s.stage != joined && now.Sub(s.started) > s.limits.Timeout {
		s.fail(report.Because(reasons.Timeout, "the handshake did not finish"))
	}
	if s.failure != nil {
		return
	}
	s.tick = tick
	s.announce()
	s.answerChecks()
	if s.takeFeed(); s.failure != nil {
		return
	}
	s.beginFlush(now, s)
	s.resend(ahead)
	s.drain(0, ahead)
	rationed := s.budget.callBytes <= 0
	s.sendState()
	if rationed { // Calls have had their share, so split blocks get what is left of state's.
		s.drain(1, behind)
	} else {
		s.drain(1, beside)
	}
	s.endFlush()
}

func (s *Server) acked(r *record) {
	for _, b := range r.blocks {
		prefetch.Value(b.channel)
	}
	s.ackPieces(r)
	for _, b := range r.blocks {
		if !b.early {
			b.channel.acknowledge(version{r.tick, b.body, b.count})
		}
	}
}

func (s *Server) lost(r *record) {
	s.losePieces(r)
	for _, b := range r.blocks {
		if c := b.channel; c.sentTick == r.tick && c.baseTick < r.tick {
			s.markDirty(c)
			c.retry = true
		}
	}
}

func (s *Server) permits(m *message) bool {
	c := m.stream.channel
	if c == nil {
		return true
	}
	if m.kind == wirepb.Kind_OPEN {
		// Blocks name an actor and not a channel, so the old one must be gone first.
		return !c.blocked
	}
	if m.seq == 0 { // It cannot wait for a split block that is not even pinned.
		return !m.queued || !c.owesPieces(m.stamp)
	}
	return !m.queued || !c.owes(m.stamp)
}

func (s *Server) confirmed(m *message) {
	c := m.stream.channel
	switch {
	case c == nil:
	case m.kind == wirepb.Kind_OPEN:
		if !c.closed {
			s.backlog.arriving -= m.cost
		}
		s.level.arrived(c.number)
		if c.arrived = true; c.sentTick > c.baseTick {
			s.markDirty(c) // The blocks so far may have overtaken the opening.
			c.retry = true
		}
		c.shed()
	case m.bulk:
		c.acknowledge(c.rare.pinned)
		c.rare.bulk, c.rare.pinned = nil, version{}
	case m.kind == wirepb.Kind_CLOSE:
		s.retire(c)
	}
}
