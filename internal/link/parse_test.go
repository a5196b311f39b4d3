package link

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/wirepb"
)

func counter() *rapid.Generator[uint64] { return rapid.Uint64Range(0, maxCounter-1) }

func drawItem(t *rapid.T, tick uint64) *wirepb.Item {
	return &wirepb.Item{
		Kind: wirepb.Kind(rapid.IntRange(0, len(wirepb.Kind_name)-1).Draw(t, "kind")),
		Seq:  counter().Draw(t, "seq"), Order: counter().Draw(t, "order"), After: counter().Draw(t, "after"),
		Bulk: rapid.Bool().Draw(t, "bulk"), Queued: rapid.Bool().Draw(t, "queued"),
		Piece: rapid.Uint32().Draw(t, "piece"), Pieces: rapid.Uint32().Draw(t, "pieces"),
		Age: rapid.Uint64Range(0, tick).Draw(t, "age"), Body: rapid.SliceOfN(rapid.Byte(), 0, 20).Draw(t, "body"),
	}
}

func drawBunches(t *rapid.T, tick uint64) (bunches []*wirepb.Bunch) {
	for _, channel := range rapid.SliceOfNDistinct(counter(), 0, 2, rapid.ID).Draw(t, "channels") {
		b := &wirepb.Bunch{Channel: channel}
		for range rapid.IntRange(1, 2).Draw(t, "items") {
			b.Items = append(b.Items, drawItem(t, tick))
		}
		bunches = append(bunches, b)
	}
	return bunches
}

func itemFromWire(channel, tick uint64, w *wirepb.Item) item {
	return item{
		head:    head{kind: w.Kind, bulk: w.Bulk, queued: w.Queued, seq: w.Seq, order: w.Order, after: w.After, stamp: tick - w.Age},
		channel: channel, piece: uint64(w.Piece), pieces: uint64(w.Pieces), body: w.Body,
	}
}

// requireSame compares the parser's reading of a packet with protobuf's.
func requireSame(t require.TestingT, want *wirepb.Packet, got *packet) {
	require.Equal(t, []uint64{want.Seq, want.Tick, want.Ack, uint64(want.AckDelay)}, []uint64{got.seq, got.tick, got.ack, got.ackDelay})
	require.Equal(t, append([]uint64{}, want.AckRuns...), append([]uint64{}, got.runs...))
	require.Equal(t, want.Paused, got.paused)
	require.Equal(t, string(want.Blocks), string(got.blocks))
	require.Equal(t, want.Goodbye != nil, got.goodbye != nil)
	for i, bunches := range [][]*wirepb.Bunch{want.Before, want.After} {
		rest := [][]item{got.before, got.after}[i]
		for _, b := range bunches {
			for _, w := range b.Items {
				require.NotEmpty(t, rest)
				wanted, it := itemFromWire(b.Channel, want.Tick, w), shift(&rest)
				require.Equal(t, string(wanted.body), string(it.body))
				wanted.body, it.body = nil, nil
				require.Equal(t, wanted, it)
			}
		}
		require.Empty(t, rest)
	}
	require.Len(t, got.inputs, len(want.Inputs))
	for i, w := range want.Inputs {
		in := got.inputs[i]
		require.Equal(t, []uint64{w.Channel, want.Tick - w.Age}, []uint64{in.channel, in.tick})
		require.Equal(t, w.Check, in.check)
		require.Len(t, in.views, len(w.Views))
		for j, view := range w.Views {
			require.EqualValues(t, view, in.views[j])
		}
		require.Len(t, in.frames, len(w.Frames))
		for j := range w.Frames {
			require.Equal(t, string(w.Frames[j]), string(in.frames[j]))
		}
	}
}

func TestParserReadsWhatProtobufWrites(t *testing.T) {
	var got packet // Reused, as a link does.
	rapid.Check(t, func(t *rapid.T) {
		tick, short := counter().Draw(t, "tick"), rapid.SliceOfN(rapid.Byte(), 0, 10)
		want := &wirepb.Packet{
			Seq: max(1, counter().Draw(t, "seq")), Tick: tick, Ack: counter().Draw(t, "ack"), AckDelay: rapid.Uint32().Draw(t, "delay"),
			AckRuns: rapid.SliceOfN(counter(), 0, 5).Draw(t, "runs"), Paused: rapid.Bool().Draw(t, "paused"),
			Before: drawBunches(t, tick), Blocks: short.Draw(t, "blocks"), After: drawBunches(t, tick),
		}
		for range rapid.IntRange(0, 2).Draw(t, "inputs") {
			want.Inputs = append(want.Inputs, &wirepb.Input{
				Channel: counter().Draw(t, "channel"), Age: rapid.Uint64Range(0, tick).Draw(t, "age"), Frames: rapid.SliceOfN(short, 0, 3).Draw(t, "frames"),
				Views: rapid.SliceOfN(rapid.Uint32(), 0, 3).Draw(t, "views"), Check: rapid.Bool().Draw(t, "check"),
			})
		}
		if rapid.Bool().Draw(t, "goodbye") {
			want.Goodbye = &wirepb.Goodbye{}
		}
		require.True(t, got.parse(marshal(want)))
		requireSame(t, want, &got)
	})
}

func TestBuilderWritesWhatProtobufDoes(t *testing.T) {
	var b builder
	rapid.Check(t, func(t *rapid.T) {
		tick := counter().Draw(t, "tick")
		want := &wirepb.Packet{Seq: counter().Draw(t, "seq"), Tick: tick, Before: drawBunches(t, tick)}
		add := func(bunches []*wirepb.Bunch) {
			for _, bunch := range bunches {
				for _, w := range bunch.Items {
					it := itemFromWire(bunch.Channel, tick, w)
					most := b.size() + b.prepare(&it, tick)
					b.add(it.channel)
					require.LessOrEqual(t, b.size(), most)
				}
			}
		}
		b.start(want.Seq, tick)
		if add(want.Before); rapid.Bool().Draw(t, "has blocks") {
			want.Blocks, want.After = rapid.SliceOfN(rapid.Byte(), 1, 200).Draw(t, "blocks"), drawBunches(t, tick)
			b.addBlocks(want.Blocks)
			add(want.After)
		}
		size, data := b.size(), b.finish()
		require.Equal(t, string(marshal(want)), string(data))
		require.LessOrEqual(t, len(data), size)
	})
}

func TestParserTakesOtherEncodings(t *testing.T) {
	data := appendUint(appendUint(nil, packetAckRuns, 3), packetAckRuns, 4)
	data = appendBytes(data, packetBefore, appendUint(appendBytes(nil, bunchItems, appendUint(nil, itemAge, 2)), bunchChannel, 5))
	data = appendBytes(data, packetInputs, appendUint(appendUint(nil, inputViews, 6), inputViews, 7))
	data = protowire.AppendFixed32(protowire.AppendTag(data, 90, protowire.Fixed32Type), 1)
	data = appendUint(appendUint(appendBytes(data, 15, []byte("later")), packetTick, 9), packetSeq, 1)

	var want wirepb.Packet
	var got packet
	require.NoError(t, proto.Unmarshal(data, &want))
	require.True(t, got.parse(data), "fields out of order, unpacked lists and unknown fields are all valid")
	requireSame(t, &want, &got)
}

func TestParserRefuses(t *testing.T) {
	whole := marshal(&wirepb.Packet{Seq: 1, Blocks: filled(9)})
	for name, data := range map[string][]byte{
		"no seq":              marshal(&wirepb.Packet{Tick: 1}),
		"a huge counter":      marshal(&wirepb.Packet{Seq: maxCounter}),
		"a huge run":          marshal(&wirepb.Packet{Seq: 1, AckRuns: []uint64{maxCounter}}),
		"too many bytes":      marshal(&wirepb.Packet{Seq: 1, Blocks: filled(limits.PacketBytes - 4)}),
		"a cut field":         whole[:len(whole)-1],
		"an item before time": marshal(&wirepb.Packet{Seq: 1, Tick: 1, After: carrying(1, &wirepb.Item{Age: 2}).Before}),
		"a huge view":         appendBytes(appendUint(nil, packetSeq, 1), packetInputs, appendBytes(nil, inputViews, protowire.AppendVarint(nil, maxCounter))),
		"a cut view":          appendBytes(appendUint(nil, packetSeq, 1), packetInputs, appendBytes(nil, inputViews, []byte{0x80})),
		"input before time":   marshal(&wirepb.Packet{Seq: 1, Tick: 1, Inputs: []*wirepb.Input{{Age: 2}}}),
	} {
		assert.False(t, new(packet).parse(data), name)
	}
	assert.True(t, new(packet).parse(marshal(&wirepb.Packet{Seq: 1, Blocks: filled(limits.PacketBytes - 5)})))
}

func typicalPacket() []byte {
	p := carrying(12, &wirepb.Item{Seq: 40, Order: 55, Body: filled(20)}, &wirepb.Item{Order: 56, Body: filled(12)})
	p.Seq, p.Tick, p.Ack, p.AckDelay, p.AckRuns, p.Blocks = 9000, 9100, 8990, 12, []uint64{40, 0, 200}, filled(150)
	p.After = carrying(30, &wirepb.Item{Order: 7, Queued: true, Body: filled(24)}).Before
	return marshal(p)
}

func FuzzParse(f *testing.F) {
	f.Add(typicalPacket())
	f.Add(marshal(&wirepb.Packet{Seq: 1, Tick: 5, Inputs: []*wirepb.Input{{Channel: 1, Age: 1, Frames: [][]byte{{1}, {}}, Views: []uint32{40, 300}, Check: true}}, Goodbye: &wirepb.Goodbye{Reason: "left"}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		var got packet
		if got.parse(data) {
			require.NotZero(t, got.seq)
			require.LessOrEqual(t, len(got.runs)+len(got.before)+len(got.after)+len(got.inputs)+len(got.frames)+len(got.views), len(data))
		}
		// A known field of the wrong wire type is unknown to protobuf, so compare its encoding.
		var want wirepb.Packet
		if (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(data, &want) == nil && got.parse(marshal(&want)) {
			requireSame(t, &want, &got)
		}
	})
}

func TestParsingAllocatesNothing(t *testing.T) {
	var p packet
	data := typicalPacket()
	require.Zero(t, testing.AllocsPerRun(10, func() { p.parse(data) }))
}

func BenchmarkParse(b *testing.B) {
	var p packet
	data := typicalPacket()
	require.True(b, p.parse(data))
	b.ReportAllocs()
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		p.parse(data)
	}
}
