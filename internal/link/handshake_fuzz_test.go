package link

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// transcript is a Sender that keeps what it is given.
type transcript struct {
	t       *testing.T
	packets []*wirepb.Packet
}

func (s *transcript) Send(data []byte) {
	var p wirepb.Packet
	require.LessOrEqual(s.t, len(data), limits.PacketBytes)
	require.NoError(s.t, proto.Unmarshal(data, &p))
	s.packets = append(s.packets, &p)
}

func (s *transcript) has(kind wirepb.Kind) bool {
	return slices.ContainsFunc(s.packets, func(p *wirepb.Packet) bool {
		return slices.ContainsFunc(slices.Concat(p.Before, p.After), func(b *wirepb.Bunch) bool {
			return slices.ContainsFunc(b.Items, func(it *wirepb.Item) bool { return it.Kind == kind })
		})
	})
}

// FuzzWelcome requires that a client refuses a welcome by name, or gets terms that it can work with.
func FuzzWelcome(f *testing.F) {
	table, err := rigTable()
	require.NoError(f, err)
	defaults, err := limits.Resolve(limits.Limits{})
	require.NoError(f, err)
	const most = math.MaxUint64
	for _, w := range []*wirepb.Welcome{
		{TickRate: 30, Players: []uint64{1}, Limits: limitsToWire(defaults)},
		{TickRate: 1, Players: []uint64{1, 2}, Table: table.Wire},
		{TickRate: MaxTickRate, Players: []uint64{most}, Limits: &wirepb.Limits{HeldBytes: most, LeadMs: most, ReplyMs: most, GraceMs: most, Actors: most}},
		{TickRate: 30, Players: []uint64{1}, Limits: &wirepb.Limits{UpPacketsPerSecond: 1, UpBytesPerSecond: 1, UpCallsPerSecond: 1, LeadMs: 1}},
		{TickRate: 30, Players: []uint64{1}, Limits: &wirepb.Limits{StateBytes: most, UpBurstBytes: 1}},
	} {
		f.Add(marshal(w))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		now, sent := time.Unix(1_700_000_000, 0), &transcript{t: t}
		c := NewClient(ClientConfig{Table: table, Report: report.New(zap.NewNop())}, sent, now)
		c.Flush(now)
		pieces := slices.Collect(slices.Chunk(body, limits.PieceBytes))
		for i, piece := range pieces {
			p := carrying(0, &wirepb.Item{Kind: wirepb.Kind_WELCOME, Seq: 1, Piece: uint32(i), Pieces: uint32(len(pieces)), Body: piece})
			p.Seq, p.Ack, p.Tick = uint64(1+i), 1, 1
			c.Receive(marshal(p), now)
		}
		if why := c.Failure(); why != nil {
			require.Contains(t, []reasons.Reason{reasons.ProtocolViolation, reasons.Incompatible}, why.Reason)
			require.False(t, c.Welcomed())
			c.Close(nil)
			require.EqualValues(t, why.Reason, sent.packets[len(sent.packets)-1].Goodbye.GetReason())
			return
		}
		if require.Equal(t, len(body) > 0, c.Welcomed()); len(body) == 0 {
			return
		}
		players, rate, terms := c.Terms()
		require.True(t, 1 <= len(players) && len(players) <= limits.Seats && 1 <= rate && rate <= MaxTickRate, "%d players at %d Hz", len(players), rate)
		resolved, err := limits.Resolve(terms)
		require.NoError(t, err)
		require.Equal(t, terms, resolved)
		again, err := limitsFromWire(limitsToWire(terms))
		require.NoError(t, err)
		require.Equal(t, terms, again)
		c.Flush(now.Add(time.Second))
		require.True(t, sent.has(wirepb.Kind_READY), "no limits keep it from answering")
	})
}

// FuzzHandshake gives a new server a script of packets, with a tick after each.
func FuzzHandshake(f *testing.F) {
	table, err := rigTable()
	require.NoError(f, err)
	lim, err := limits.Resolve(tight().limits)
	require.NoError(f, err)
	hello := func(h *wirepb.Hello) *wirepb.Packet {
		return carrying(0, &wirepb.Item{Kind: wirepb.Kind_HELLO, Seq: 1, Body: marshal(h)})
	}
	ready := func() *wirepb.Packet { return carrying(0, &wirepb.Item{Kind: wirepb.Kind_READY, Seq: 2}) }
	r := &rig{}
	seed(f, r.numbered(hello(&wirepb.Hello{Protocol: Protocol, Build: 5, Fingerprint: table.Fingerprint[:]}), ready()))
	seed(f, r.numbered(ready(), hello(&wirepb.Hello{Protocol: Protocol, Build: 6}), carrying(0, loaded(3, 1))))
	seed(f, r.numbered(hello(&wirepb.Hello{Protocol: Protocol, Build: 4}), ready()))
	seed(f, r.numbered(carrying(0, &wirepb.Item{Kind: wirepb.Kind_HELLO, Seq: 1, Pieces: 2}), &wirepb.Packet{Goodbye: &wirepb.Goodbye{Reason: "kicked"}}))
	f.Fuzz(func(t *testing.T, script []byte) {
		now, tick, sent := time.Unix(1_700_000_000, 0), uint64(0), &transcript{t: t}
		s := new(Server).Init(&ServerConfig{Table: table, Limits: lim, TickRate: rigRate, MinBuild: 5, Report: report.New(zap.NewNop())}, sent, 1, []uint64{rigPlayer}, now)
		for len(script) > 2 {
			n := min(int(binary.BigEndian.Uint16(script)), len(script)-2)
			now, tick = now.Add(rigPeriod), tick+1
			before, failure := s.stage, s.Failure()
			s.Receive(script[2:2+n], now, tick)
			s.Send(tick, now)
			script = script[2+n:]

			require.GreaterOrEqual(t, s.stage, before)
			require.False(t, s.Holding(), "nothing is taken for a channel before one is given")
			require.LessOrEqual(t, s.hold.bytes, lim.HeldBytes)
			if failure != nil {
				require.Same(t, failure, s.Failure(), "an end is final")
				require.Equal(t, before, s.stage)
			} else if s.Failure() == nil {
				require.Equal(t, s.stage != awaitingHello, sent.has(wirepb.Kind_WELCOME))
			}
		}
		s.Send(tick+1, now.Add(lim.Timeout+time.Millisecond))
		if why := s.Failure(); why == nil {
			require.True(t, s.Joined(), "a handshake ends one way or the other")
		} else {
			require.Contains(t, []reasons.Reason{
				reasons.ProtocolViolation, reasons.Incompatible, reasons.RateLimited, reasons.Timeout, reasons.Left, reasons.ReliableOverflow, reasons.LoadFailed,
			}, why.Reason)
		}
	})
}
