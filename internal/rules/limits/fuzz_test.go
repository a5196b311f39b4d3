package limits

import (
	"encoding/binary"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/internal/rules/state/statepb"
	"github.com/troupe-net/troupe/internal/wirepb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

// framed appends a packet to a script, after its length.
func framed(script, packet []byte) []byte {
	return append(binary.BigEndian.AppendUint16(script, uint16(len(packet))), packet...)
}

// play gives each packet of a script to fn, up to a number that keeps a run short.
func play(script []byte, fn func(packet []byte)) {
	for left := 100; left > 0 && len(script) > 2; left-- {
		n := min(int(binary.BigEndian.Uint16(script)), len(script)-2)
		fn(script[2 : 2+n])
		script = script[2+n:]
	}
}

// FuzzArguments requires that a handler gets what protobuf reads from a call's arguments, or nothing.
func FuzzArguments(f *testing.F) {
	for _, v := range []*statepb.Values{
		{OneDouble: math.NaN(), OneInt32: -1, OneString: "é", MaybeBool: new(false), ListFloat: []float32{1, 2}, OneColour: 77},
		{MapString: map[int64]string{2: "b", 1: "a"}, Orchard: map[string]*statepb.Tree{"": nil}, Choice: &statepb.Values_PickTree{}},
		{Json: &structpb.Struct{Fields: map[string]*structpb.Value{"a": structpb.NewNullValue()}}},
		{Tree: tree(nesting)}, {Tree: tree(nesting + 1)},
	} {
		f.Add(encode(f, v))
	}
	f.Add([]byte("\x72\x01\xff"))
	f.Fuzz(func(t *testing.T, args []byte) {
		s := simulate(t, world.Limits{})
		z := s.spawnZoo()
		r := s.intrude("eve")
		r.sendPieces(r.channel(z.Ref), 1, encode(t, &wirepb.Call{Request: 1, Args: args}))
		s.until("an answer", func() bool {
			r.listen()
			return r.reply != nil || r.goodbye != nil
		})
		var got *statepb.Values
		require.NoError(t, s.On(z.Ref, func(ctx *actors.Context) {
			own, _ := actors.Behaviour[*zoo](ctx)
			got = own.got
		}))
		want := &statepb.Values{}
		malformed := proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(args, want) != nil
		if r.goodbye == nil && r.reply.Reason == "" {
			require.False(t, malformed)
			require.True(t, proto.Equal(want, got), "the handler got %v, and not %v", got, want)
			return
		}
		require.Nil(t, got)
		require.True(t, malformed || len(args) > 2*nesting, "%v is refused: %v %v", want, r.reply, r.goodbye)
		require.NotContains(t, s.Drops(), reasons.ActorPanicked)
	})
}

// FuzzMatch gives a whole match the packets of a client that has joined. Its other player must not notice.
func FuzzMatch(f *testing.F) {
	const zooChannel, pawnChannel = 3, 4
	call := func(index uint32, m *wirepb.Call, args proto.Message) []byte {
		m.Index, m.Args = index, encode(f, args)
		return encode(f, m)
	}
	var all []byte
	for i, p := range []*wirepb.Packet{
		carrying(pawnChannel, &wirepb.Item{Order: 1, Body: call(0, &wirepb.Call{View: 9}, note(300))}),
		carrying(pawnChannel, &wirepb.Item{Order: 3, After: 1, Body: call(1, &wirepb.Call{Stepped: true}, &delivery.Note{})}),
		carrying(pawnChannel, &wirepb.Item{Seq: 1, Order: 2, Body: call(2, &wirepb.Call{}, &delivery.Note{Label: "a"})}),
		carrying(1, &wirepb.Item{Seq: 1, Order: 1, Body: call(2, &wirepb.Call{Component: 1}, &delivery.Note{})}),
		carrying(zooChannel, &wirepb.Item{Seq: 1, Order: 1, Body: call(0, &wirepb.Call{Request: 1}, &statepb.Values{Tree: tree(3)})}),
		{Tick: 30, Inputs: []*wirepb.Input{{Channel: pawnChannel, Check: true, Views: []uint32{8}, Frames: [][]byte{encode(f, &delivery.Stick{Tick: 1}), {0xff}}}}},
		{Ack: 5, AckRuns: []uint64{1, 0, 1}, Paused: true},
		{Goodbye: &wirepb.Goodbye{Reason: string(reasons.Timeout), Detail: "x"}},
	} {
		p.Seq = uint64(100 + i)
		f.Add(framed(nil, encode(f, p)))
		all = framed(all, encode(f, p))
	}
	f.Add(all)
	f.Fuzz(func(t *testing.T, script []byte) {
		s := simulate(t, world.Limits{})
		z := s.spawnZoo()
		r := s.intrude("eve")
		require.Equal(t, []uint64{zooChannel, pawnChannel}, []uint64{r.channel(z.Ref), r.channel(r.pawn)}, "the seeds name these")
		play(script, func(packet []byte) {
			r.conn.Send(packet)
			s.tick(1)
		})
		s.tick(second)
		require.NotContains(t, s.Drops(), reasons.ActorPanicked)
	})
}

// recording returns what a server sends in a short match, to a client that has fewer classes and so gets the table.
func recording(f *testing.F) (script []byte) {
	server, err := actors.NewGame(delivery.SeatClass(actors.New[seat]), delivery.ThingClass(actors.New[thing]), delivery.GadgetClass(actors.New[gadget]), delivery.BeaconClass(actors.New[beacon]))
	require.NoError(f, err)
	m := worldtest.New(f, worldtest.Config{World: world.Config{Game: server}, Logger: zap.NewNop()})
	c := m.Connect("ann", client.Config{Game: clientGame(f)})
	c.Link.Observe(func(p worldtest.Packet) {
		var packet wirepb.Packet
		if require.NoError(f, proto.Unmarshal(p.Data, &packet)); !p.Up {
			packet.Ack, packet.AckDelay, packet.AckRuns = 0, 0, nil // They would be of another client's packets.
			script = framed(script, encode(f, &packet))
		}
	})
	c.AwaitLevel()
	var pawn actors.Ref
	m.Do(func(ctx *actors.Context) {
		delivery.SpawnBeacon(ctx, nil)
		pawn = delivery.SpawnThing(ctx, func(s *delivery.Thing) { s.Opening, s.List = 1, []int64{1, 2} }).Ref
		require.NoError(f, ctx.Possess(c.Player().Controller, pawn))
	})
	for n := range uint32(3) {
		m.Tick(2)
		m.On(pawn, func(ctx *actors.Context) {
			p, _ := actors.Behaviour[*thing](ctx)
			p.State.N, p.State.Blob = int64(n), noise(8, uint64(n))
			ctx.SetPosition(actors.Vec3{X: float64(n)})
			_, err := delivery.AddGadget(ctx, n, nil)
			require.NoError(f, err)
			require.NoError(f, p.DownReliable(ctx, &delivery.Note{Label: "a"}))
		})
	}
	m.Tick(2)
	m.Do(func(ctx *actors.Context) { require.NoError(f, ctx.Destroy(pawn)) })
	m.Settle()
	return script
}

type (
	beacon struct{ delivery.BeaconActor }
	gadget struct{ delivery.GadgetComponent }
)

func (*gadget) OnUpReliable(*actors.Context, *delivery.Note) {}

func clientGame(f *testing.F) *actors.Game {
	game, err := actors.NewGame(delivery.SeatClass(actors.New[seat]), delivery.ThingClass(actors.New[thing]), delivery.GadgetClass(actors.New[gadget]))
	require.NoError(f, err)
	return game
}

// FuzzReplicas gives a whole client the packets of a server, from the welcome on. It must go on, or end with a reason.
func FuzzReplicas(f *testing.F) {
	game, recorded := clientGame(f), recording(f)
	run := func(t testing.TB, script []byte) (most int) {
		now := time.Unix(1_700_000_000, 0)
		clock := func() time.Time { return now }
		server, conn := transport.Pipe()
		c, err := client.New(clocked{conn, clock}, client.Config{Game: game, Manual: true, Now: clock, Logger: zap.NewNop()})
		require.NoError(t, err)
		defer c.Close()
		play(script, func(packet []byte) {
			server.Send(packet)
			now = now.Add(time.Second / second)
			if err := c.Update(); err != nil {
				_, named := errors.AsType[actors.Reason](err)
				require.True(t, named, err)
			}
			for _, actor := range c.Actors() {
				c.Display(actor)
			}
			most = max(most, c.Snapshot().Len())
		})
		require.NotContains(t, c.Drops(), reasons.ActorPanicked)
		return most
	}
	require.Equal(f, 2, run(f, recorded), "the seed brings a controller and a pawn")
	f.Add(recorded)
	f.Fuzz(func(t *testing.T, script []byte) { run(t, script) })
}
