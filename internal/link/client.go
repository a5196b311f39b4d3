package link

import (
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/codec"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// MaxTickRate is the most ticks a second. A client sends a packet for each.
const MaxTickRate = 240

// ClientConfig describes a client's end of a connection.
type ClientConfig struct {
	Table          *schema.Table
	Build          uint64
	DropUnreliable bool
	// Skim makes it ignore every block but those in openings and amendments.
	Skim   bool
	Report *report.Reporter
}

// Client is the client's end of a connection.
type Client struct {
	link
	table *schema.Table
	skim  bool
	// classes is the server's, and nil until the handshake has succeeded.
	classes  []*schema.Class
	tickRate int
	players  []uint64
	entry    entry
	started  time.Time
	// heard is the newest tick in the server's packets, and heardAt when it came.
	heard   uint64
	heardAt time.Time

	byNumber, bySerial map[uint64]*Channel
	// closed holds the numbers of the channels that have ended.
	closed spans
	reader codec.Reader
	queue  eventQueue
	// behind says that the game was stalled when the present packet came.
	behind bool

	// queued holds this tick's queued calls, and steered the channels with input to send.
	queued  []queuedCall
	steered []*Channel
	// piloted holds the channels for which the game may send input.
	piloted []*Channel
	// repeatedAt is the last tick in which input was sent.
	repeatedAt uint64
	// inputAt is when input was last sent, with or without frames.
	inputAt time.Time
}

// Channel is one arrival of an actor.
type Channel struct {
	// Actor is the actor's id, and Class its class in the server's table.
	Actor uint64
	Class *schema.Class

	stream   stream
	serial   uint64
	opened   uint64 // The tick of the opening.
	versions codec.Versions
	// deferred says that a version came while the game was stalled.
	deferred bool
	inputs   []inputFrame // Oldest first.
	// check says that the next flush asks for the server's state.
	check bool
}

type queuedCall struct {
	channel *Channel
	call    *schema.Call
	body    []byte
	size    int
}

// NewClient returns a client's end of a new connection. Its first Flush starts
// the handshake.
func NewClient(config ClientConfig, sender Sender, now time.Time) *Client {
	c := &Client{table: config.Table, skim: config.Skim, started: now, byNumber: map[uint64]*Channel{}, bySerial: map[uint64]*Channel{}}
	c.init(c, sender, config.Report)
	c.dropUnreliable, c.queue.drained = config.DropUnreliable, now
	defaults, _ := limits.Resolve(limits.Limits{}) // The defaults are valid.
	c.adopt(defaults, 30, now)
	c.say(wirepb.Kind_HELLO, marshal(&wirepb.Hello{Protocol: Protocol, Build: config.Build, Fingerprint: config.Table.Fingerprint[:]}))
	return c
}

// adopt paces the client within the server's limits. It keeps a tenth of each
// rate and half of each burst in hand, for a network that bunches packets.
func (c *Client) adopt(lim limits.Limits, tickRate int, now time.Time) {
	c.tickRate = tickRate
	c.configure(lim, tickRate, lim.HeldBytes)
	pace := func(rate, burst int) bucket { return newBucket(0.9*float64(rate), 0.5*float64(burst)) }
	c.budget = budget{
		bytes:     pace(lim.UpBytesPerSecond, lim.UpBurstBytes),
		overdraft: pace((lim.UpBytesPerSecond+1)/2, lim.UpBurstBytes/8),
		packets:   pace(lim.UpPacketsPerSecond, lim.UpPacketsPerSecond),
		calls:     pace(lim.UpCallsPerSecond, lim.UpCallsPerSecond),
		burst:     float64(lim.UpBurstBytes) / 4, last: now,
	}
}

func (c *Client) greet(h *head, body []byte) *report.Error {
	var welcome wirepb.Welcome
	if h.kind != wirepb.Kind_WELCOME || proto.Unmarshal(body, &welcome) != nil {
		return violation("the handshake is out of order")
	}
	lim, err := limitsFromWire(welcome.Limits)
	if err != nil || welcome.TickRate == 0 || welcome.TickRate > MaxTickRate {
		return violation("the server's limits cannot work")
	}
	if len(welcome.Players) == 0 || len(welcome.Players) > limits.Seats {
		return violation("the server names no players, or too many")
	}
	classes := c.table.Sent()
	if welcome.Table != nil {
		var unknown []schema.Member
		if classes, unknown, err = c.table.Match(welcome.Table); err != nil {
			return report.Because(reasons.Incompatible, err.Error())
		}
		for _, m := range unknown {
			c.report.Drop(reasons.Unknown, m.Class, m.Name)
		}
	}
	c.classes, c.players = classes, welcome.Players
	c.adopt(lim, int(welcome.TickRate), c.heardAt)
	c.say(wirepb.Kind_READY, nil)
	return nil
}

// Welcomed reports whether the server has accepted the client, and the client the server.
func (c *Client) Welcomed() bool { return c.classes != nil }

// Terms returns what the client was welcomed with.
func (c *Client) Terms() (players []uint64, tickRate int, lim limits.Limits) {
	return c.players, c.tickRate, c.limits
}

// Heard returns the server's newest tick and when it came, and the usual round trip.
func (c *Client) Heard() (tick uint64, at time.Time, roundTrip time.Duration) {
	return c.heard, c.heardAt, c.ledger.path.usual()
}

// Piloting reports whether the client controls an actor that takes input. It
// then hears from the server at least three times within the limit Lead.
func (c *Client) Piloting() bool { return len(c.piloted) > 0 }

// Abandon ends the connection without a word, unless it has ended.
func (c *Client) Abandon(why *report.Error) {
	c.told = c.told || c.failure == nil
	c.fail(why)
}

// Settled reports whether every reliable call is acknowledged, and every event taken.
func (c *Client) Settled() bool {
	return c.backlog.total == 0 && c.unreliable == 0 && len(c.queued) == 0 && len(c.queue.events) == 0 && len(c.queue.deferred) == 0
}

// Stamp sets the tick with which calls and input are stamped from now on. It
// stays within the lead of what the server was last heard at, so that it is
// valid however slow the server has become.
func (c *Client) Stamp(tick uint64) {
	c.tick = max(c.tick, min(tick, c.heard+limits.Ticks(c.limits.Lead, c.tickRate)))
}

// Stamped returns the tick with which calls and input are stamped.
func (c *Client) Stamped() uint64 { return c.tick }

// Call sends a call of this side's class. body is its wirepb.Call.
func (c *Client) Call(ch *Channel, call *schema.Call, body []byte, size int) error {
	switch {
	case c.failure != nil:
		return c.report.Refuse(reasons.Disconnected, call.Class.Name, call.Name, "")
	case ch.stream.dead:
		return c.report.Refuse(reasons.NoActor, call.Class.Name, call.Name, "")
	case call.Queued:
		c.queued = append(c.queued, queuedCall{ch, call, body, size})
	default:
		c.enqueueCall(&ch.stream, wirepb.Kind_CALL, call, body, size)
	}
	return nil
}

// EndTick lets the tick's queued calls follow its immediate ones.
func (c *Client) EndTick() {
	for _, q := range c.queued {
		if q.channel.stream.dead {
			c.report.Miss(reasons.NoActor, q.call.Class.Name, q.call.Name)
		} else {
			c.enqueueCall(&q.channel.stream, wirepb.Kind_CALL, q.call, q.body, q.size)
		}
	}
	clear(c.queued)
	c.queued = c.queued[:0]
}

// Flush sends acknowledgements, input, and the calls that the limits allow.
func (c *Client) Flush(now time.Time) {
	if !c.Welcomed() && now.Sub(c.started) > c.limits.Timeout {
		c.fail(report.Because(reasons.Timeout, "the handshake did not finish"))
	}
	if c.fail(c.overdue(now)); c.failure != nil {
		return
	}
	c.beginFlush(now, c)
	c.received.owed = c.received.owed || c.paused // Each packet renews the pause.
	c.resend(behind)
	c.drain(0, behind)
	c.sendInputs()
	c.askForTick()
	c.endFlush()
}

func (c *Client) acked(r *record) {
	c.ackPieces(r)
	if r.inputs {
		c.ackInputs(r.seq)
	}
}

func (c *Client) lost(r *record)        { c.losePieces(r) }
func (c *Client) permits(*message) bool { return true }
func (c *Client) confirmed(*message)    {}
