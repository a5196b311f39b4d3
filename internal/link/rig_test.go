package link

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/internal/conformance/conformancepb"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/internal/wirepb"
)

const (
	rigRate   = 30
	rigPeriod = time.Second / rigRate
	// The players of the two seats.
	rigPlayer, rigGuest = 7, 9
)

// rig is a Server and a Client, the network between them, and as much of a
// world and a game as they need. It fails the test at any oversized packet.
type rig struct {
	t    require.TestingT
	now  time.Time
	tick uint64
	// A runner is predicted, and a walker is not.
	walker, runner *schema.Class

	server   *Server
	client   *Client
	up, down *rigLine
	actors   []*frame.Actor // By slot.
	channels map[uint64]*Channel

	// stalled keeps the game from taking its events.
	stalled bool
	// What each side has been given so far. The Nums of events are copies.
	events []Event
	calls  []*mailpb.Call
	inputs []string
	views  []uint32
}

type rigConfig struct {
	limits limits.Limits
	// first is the first tick and the first packet number.
	first uint64
}

// rigLine is one direction. It is a Sender and a Probe.
type rigLine struct {
	*emulate.Line
	rig            *rig
	first          uint64
	bytes, largest int
	sent           [][]byte
}

func (l *rigLine) Send(data []byte) {
	require.LessOrEqual(l.rig.t, len(data), limits.PacketBytes)
	l.bytes, l.largest, l.sent = l.bytes+len(data), max(l.largest, len(data)), append(l.sent, bytes.Clone(data))
	l.Push(l.rig.now, bytes.Clone(data))
}

func (l *rigLine) Carrying([]Cargo)    {}
func (l *rigLine) Split() bool         { return false }
func (l *rigLine) FirstPacket() uint64 { return l.first }

func (l *rigLine) cut()  { l.Set(emulate.Conditions{Loss: 1}) }
func (l *rigLine) mend() { l.Set(emulate.Conditions{}) }

// rigTable is built once, as that would take most of each run of a fuzz target.
var rigTable = sync.OnceValues(func() (*schema.Table, error) {
	classes, err := schema.File(conformancepb.File_conformance_proto)
	if err != nil {
		return nil, err
	}
	return schema.NewTable(classes)
})

// newRig returns a rig whose handshake is over.
func newRig(t require.TestingT, config rigConfig) *rig {
	table, err := rigTable()
	require.NoError(t, err)
	lim, err := limits.Resolve(config.limits)
	require.NoError(t, err)

	first := cmp.Or(config.first, 1)
	r := &rig{t: t, now: time.Unix(1_700_000_000, 0), tick: first, channels: map[uint64]*Channel{}}
	class := func(name string) *schema.Class {
		return table.Classes[slices.IndexFunc(table.Classes, func(c *schema.Class) bool { return c.Name == "conformance."+name })]
	}
	r.walker, r.runner = class("Walker"), class("Runner")
	r.up = &rigLine{Line: emulate.NewLine(emulate.Conditions{}, 1), rig: r, first: first}
	r.down = &rigLine{Line: emulate.NewLine(emulate.Conditions{}, 2), rig: r, first: first}
	r.server = new(Server).Init(&ServerConfig{Table: table, Limits: lim, TickRate: rigRate, Report: report.New(zap.NewNop())}, r.down, 1, []uint64{rigPlayer, rigGuest}, r.now)
	r.client = NewClient(ClientConfig{Table: table, Report: report.New(zap.NewNop())}, r.up, r.now)
	r.run(4, nil)
	require.True(t, r.server.Joined())
	return r
}

// run runs n ticks. In each, publish may change the actors and fill the feed.
func (r *rig) run(n int, publish func()) {
	for range n {
		r.serverTick(publish)
		r.clientTick()
	}
}

func (r *rig) serverTick(publish func()) {
	r.tick, r.now = r.tick+1, r.now.Add(rigPeriod)
	for data, at, ok := r.up.Pop(r.now); ok; data, at, ok = r.up.Pop(r.now) {
		r.server.Receive(data, at, r.tick)
	}
	var batch mailpb.Batch
	r.server.Due(r.tick, &batch)
	r.calls = append(r.calls, batch.Calls...)
	for _, in := range batch.Inputs {
		r.inputs, r.views = append(r.inputs, string(in.Data)), append(r.views, in.View)
	}
	if publish != nil {
		publish()
	}
	r.server.Send(r.tick, r.now)
}

func (r *rig) clientTick() {
	for data, at, ok := r.down.Pop(r.now); ok; data, at, ok = r.down.Pop(r.now) {
		r.client.Receive(data, at)
	}
	if !r.stalled {
		for _, e := range r.client.Events(r.now) {
			e.State.Nums = slices.Clone(e.State.Nums)
			if r.events = append(r.events, e); e.Channel != nil {
				r.channels[e.Channel.Actor] = e.Channel
			}
		}
	}
	r.client.EndTick()
	r.client.Flush(r.now)
	if r.client.Welcomed() {
		r.client.Stamp(r.tick + 3)
	}
}

// settle runs until all is acknowledged, and requires that neither end has failed.
func (r *rig) settle() {
	for range 60 * rigRate {
		r.run(1, nil)
		r.requireAlive()
		if r.server.Settled() && r.client.Settled() {
			return
		}
	}
	require.Fail(r.t, "the link has not settled in a minute")
}

func (r *rig) requireAlive() {
	require.Nil(r.t, r.server.Failure())
	require.Nil(r.t, r.client.Failure())
}

// spawn publishes a walker that the first seat controls. Its id is one more than its slot.
func (r *rig) spawn() *frame.Actor { return r.spawnOf(r.walker, rigPlayer) }

func (r *rig) spawnOf(class *schema.Class, player uint64) *frame.Actor {
	id := uint64(len(r.actors) + 1)
	a := &frame.Actor{ID: id, Serial: id, Class: class, Priority: 1, Interval: 1, Player: player, Pilot: player}
	a.History.Push(r.tick, make([]int64, class.Nums), 0)
	a.SetBody(&frame.Body{Moves: true, Root: frame.Part{Class: class, Mask: class.All, Blobs: make([]string, len(class.Fields)-class.Nums)}})
	r.actors = append(r.actors, a)
	r.server.Feed().Opens = append(r.server.Feed().Opens, frame.Opening{Slot: int32(id - 1), Actor: a})
	return a
}

// populate spawns walkers, and waits for them to arrive.
func (r *rig) populate(n int) *rig {
	r.run(1, func() {
		for range n {
			r.spawn()
		}
	})
	r.settle()
	r.events = nil
	return r
}

func (r *rig) body(log string) *frame.Body {
	return &frame.Body{Moves: true, Root: frame.Part{Class: r.walker, Mask: r.walker.All, Blobs: []string{"", log}}}
}

// move publishes a new position. Call it at most once a tick for each slot.
func (r *rig) move(slot int, x, y int64) {
	a := r.actors[slot]
	nums := slices.Clone(a.History.Latest())
	nums[schema.X], nums[schema.Y] = x, y
	a.History.Push(r.tick, nums, 0)
	a.Changed = schema.Mask{}.With(schema.X).With(schema.Y)
	r.server.Feed().Changes = append(r.server.Feed().Changes, int32(slot))
}

// write publishes a new value of the blob log.
func (r *rig) write(slot int, log string) {
	r.actors[slot].SetBody(r.body(log))
	r.server.Feed().Changes = append(r.server.Feed().Changes, int32(slot))
}

func (r *rig) spec(name string) *schema.Call {
	return r.walker.Calls[slices.IndexFunc(r.walker.Calls, func(c *schema.Call) bool { return c.Name == name })]
}

func (r *rig) callBody(name string, args []byte) []byte {
	return marshal(&wirepb.Call{Index: uint32(r.spec(name).Index), Args: args})
}

// callDown publishes a call to the client.
func (r *rig) callDown(slot int, name string, args []byte) {
	m := &frame.Message{Kind: wirepb.Kind_CALL, Call: r.spec(name), Body: r.callBody(name, args), Size: len(args)}
	r.server.Feed().Calls = append(r.server.Feed().Calls, frame.Delivery{Slot: int32(slot), Message: m})
}

// callUp makes a call on the client.
func (r *rig) callUp(slot int, name string, args []byte) {
	require.NoError(r.t, r.client.Call(r.channels[uint64(slot+1)], r.spec(name), r.callBody(name, args), len(args)))
}

// heard returns the arguments of the calls that the client has been given.
func (r *rig) heard() (args []string) {
	for _, e := range r.events {
		if e.Kind == wirepb.Kind_CALL {
			args = append(args, string(e.Detail.Call.Args))
		}
	}
	return args
}

// toServer gives the server a packet that the test has made, as the client's next.
func (r *rig) toServer(p *wirepb.Packet) {
	r.client.seq++
	p.Seq, p.Tick = r.client.seq, cmp.Or(p.Tick, r.tick)
	r.server.Receive(marshal(p), r.now, r.tick)
}

// toClient gives the client a packet that the test has made, as the server's next.
func (r *rig) toClient(p *wirepb.Packet) {
	r.server.seq++
	p.Seq, p.Tick = r.server.seq, cmp.Or(p.Tick, r.tick)
	r.client.Receive(marshal(p), r.now)
}

func carrying(channel uint64, items ...*wirepb.Item) *wirepb.Packet {
	return &wirepb.Packet{Before: []*wirepb.Bunch{{Channel: channel, Items: items}}}
}

func requireFailure(t require.TestingT, want reasons.Reason, got *report.Error) {
	require.NotNil(t, got, "the link should have ended as %s", want)
	require.Equal(t, want, got.Reason, got.Detail)
}

func filled(n int) []byte { return bytes.Repeat([]byte{'x'}, n) }
