package link

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// traffic plays a few ticks with most kinds of message, of which no packet
// arrives. It leaves both ends with much to have acknowledged.
func traffic(t require.TestingT) *rig {
	r := newRig(t, tight())
	r.server.Enter(1, "lobby", true, nil)
	r.run(1, func() {
		r.spawn()
		r.spawn()
		r.spawnOf(r.runner, rigGuest)
	})
	r.settle()
	r.events = nil
	r.up.sent, r.down.sent = nil, nil
	r.up.cut()
	r.down.cut()
	r.callUp(0, "Order", filled(1100))
	r.callUp(0, "Wave", nil)
	r.callUp(1, "Order", nil)
	require.NoError(t, r.client.Input(r.channels[1], []byte{1}, 0))
	require.NoError(t, r.client.Input(r.channels[3], []byte{2}, 44))
	require.NoError(t, r.client.Call(r.channels[1], r.spec("Order"), r.orderFrom(1, 44), 0))
	r.client.Check(r.channels[3])
	r.client.Loaded(1)
	r.run(1, func() {
		r.spawn().Provenance = &frame.Provenance{Key: "door", Player: rigGuest, Origin: frame.Origin{Pawn: 3, Tick: r.tick, Number: 1}}
		r.server.Feed().First = []int32{3}
		r.server.Gone("crate")
		r.move(0, 5, 6)
		r.write(1, string(filled(1100)))
		r.callDown(0, "Say", nil)
		r.callDown(0, "Follow", nil)
		r.callDown(0, "Spark", nil)
	})
	r.run(1, func() {
		r.actors[0].Player = 0
		r.write(0, "amended")
		r.server.Feed().Closes = append(r.server.Feed().Closes, frame.Closing{Slot: 1, Cause: wirepb.Close_TRAVELLED})
	})
	r.up.mend()
	r.down.mend()
	return r
}

// seed adds packets to the corpus, each alone and all together.
func seed(f *testing.F, packets [][]byte) {
	var all []byte
	for _, p := range packets {
		framed := append(binary.BigEndian.AppendUint16(nil, uint16(len(p))), p...)
		f.Add(framed)
		all = append(all, framed...)
	}
	f.Add(all)
}

// numbered returns packets that a test has made, as either end's next.
func (r *rig) numbered(packets ...*wirepb.Packet) (all [][]byte) {
	for i, p := range packets {
		p.Seq, p.Tick = 100+uint64(i), r.tick
		all = append(all, marshal(p))
	}
	return all
}

// feedPackets gives one end each packet of a script, with a tick after each.
func feedPackets(t *testing.T, r *rig, script []byte, receive func(data []byte)) {
	for len(script) > 2 {
		n := min(int(binary.BigEndian.Uint16(script)), len(script)-2)
		receive(script[2 : 2+n])
		script = script[2+n:]
		r.run(1, func() { r.move(0, int64(r.tick), 0) })

		for _, l := range []*link{&r.server.link, &r.client.link} {
			require.True(t, 0 <= l.hold.bytes && l.hold.bytes <= l.limits.HeldBytes, "%d bytes are held", l.hold.bytes)
			require.True(t, 0 <= l.hold.parked && l.hold.parked <= maxParked, "%d calls are parked", l.hold.parked)
			require.True(t, 0 <= l.backlog.window && l.backlog.window <= l.backlog.total && l.backlog.calls >= 0, "the backlog is %+v", l.backlog)
			require.LessOrEqual(t, len(l.received.spans), maxSpans)
			require.GreaterOrEqual(t, l.ledger.flying, 0)
		}
		require.LessOrEqual(t, len(r.client.byNumber)-len(r.client.bySerial), r.client.limits.HeldBytes/pieceOverhead+1)
		require.LessOrEqual(t, len(r.server.upstream.inputs), len(r.actors)*(rigRate+1))
		require.LessOrEqual(t, len(r.server.upstream.calls), 2*r.server.limits.UpCallsPerSecond+limits.PacketBytes)
		require.LessOrEqual(t, len(r.server.checked), 1, "only the runner is predicted")
		require.LessOrEqual(t, r.server.Loaded(), uint64(1))
		for _, c := range r.server.checked {
			require.LessOrEqual(t, c.rare.checkUntil, r.tick+rigRate)
		}
	}
	r.server.Close(report.Because(reasons.MatchEnded, ""))
	r.client.Close(report.Because(reasons.Left, ""))
}

func FuzzServer(f *testing.F) {
	r := traffic(f)
	seed(f, append(r.up.sent, marshal(&wirepb.Packet{Seq: 50, Ack: r.server.seq, AckRuns: []uint64{0, 0, 2}, Paused: true})))
	seed(f, r.numbered(
		&wirepb.Packet{Inputs: []*wirepb.Input{{Channel: 3, Check: true, Frames: [][]byte{{1}}, Views: []uint32{math.MaxUint32, 1}}}},
		carrying(1, &wirepb.Item{Seq: 1, Order: 1, Body: r.orderFrom(2, math.MaxUint32)}),
		carrying(0, loaded(3, 1), loaded(4, 1)),
	))
	f.Fuzz(func(t *testing.T, script []byte) {
		r := traffic(t)
		feedPackets(t, r, script, func(data []byte) { r.server.Receive(data, r.now, r.tick) })
		for _, c := range r.calls {
			require.True(t, r.actors[c.Actor-1].Class.Calls[c.Index].FromClients())
			require.Contains(t, []uint64{rigPlayer, rigGuest}, c.Player, "R4")
		}
	})
}

func FuzzClient(f *testing.F) {
	r := traffic(f)
	seed(f, r.down.sent)
	var closes []*wirepb.Packet
	for channel := range uint64(3) {
		closes = append(closes, carrying(1+channel, &wirepb.Item{Kind: wirepb.Kind_CLOSE, Seq: 2, Body: marshal(&wirepb.Close{Cause: wirepb.Close_TRAVELLED})}))
	}
	seed(f, r.numbered(append(closes,
		carrying(0, enter(3, &wirepb.Enter{Epoch: 2, Level: "arena", Load: true, Gone: 3}), gone(4, "a", "b"), gone(5, "c"), gone(6, "d")),
		r.opening(5, &wirepb.Open{First: 4, Key: "door", Standing: &wirepb.Standing{Owned: true, Seat: 1}}),
		r.opening(4, &wirepb.Open{First: 4}),
	)...))
	f.Fuzz(func(t *testing.T, script []byte) {
		r := traffic(t)
		feedPackets(t, r, script, func(data []byte) { r.client.Receive(data, r.now) })
		open, epoch := map[*Channel]bool{}, uint64(1)
		for _, e := range r.events {
			if e.Kind == wirepb.Kind_ENTER {
				require.Greater(t, e.Detail.Level.Epoch, epoch)
				require.GreaterOrEqual(t, uint64(len(e.Detail.Gone)), e.Detail.Level.Gone)
				epoch = e.Detail.Level.Epoch
			}
			if e.Channel == nil {
				require.Contains(t, []wirepb.Kind{wirepb.Kind_ENTER, wirepb.Kind_GONE}, e.Kind)
				continue
			}
			known, seen := open[e.Channel]
			require.Equal(t, e.Kind != wirepb.Kind_OPEN, known || !seen && e.Channel.stream.number <= 3, "O9: a channel's events lie between its opening and its close")
			open[e.Channel] = e.Kind != wirepb.Kind_CLOSE
			if e.State.Body != nil {
				require.Len(t, e.State.Nums, e.Channel.Class.Nums)
			}
		}
	})
}
