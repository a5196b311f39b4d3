package limits

import (
	"slices"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/internal/wirepb"
)

const (
	packetBytes = 1100
	pieceBytes  = 1024
	// pieceOverhead is what a held piece counts for beyond its bytes.
	pieceOverhead = 192
)

// rogue is a client that builds its packets by hand, as docs/protocol.md describes
// them, and so can break any rule.
type rogue struct {
	stage *stage
	conn  transport.Conn
	name  string
	pawn  actors.Ref
	// deaf keeps it from acknowledging.
	deaf bool

	// seq is its last packet's, and tick the newest that it has heard.
	seq, tick uint64
	// low and high bound the newest run of packets that it has received.
	low, high uint64
	// greeted holds the kinds of message that it has had on channel 0.
	greeted map[wirepb.Kind]bool
	// channels holds those of the actors that have arrived, while it was not deaf.
	channels map[actors.Ref]uint64
	reply    *wirepb.Reply
	goodbye  *wirepb.Goodbye
}

// knock connects a rogue, which says nothing yet.
func (s *stage) knock(name string) *rogue {
	return &rogue{stage: s, conn: s.dial(name), name: name, greeted: map[wirepb.Kind]bool{}, channels: map[actors.Ref]uint64{}}
}

// intrude takes a rogue through the handshake, and gives it a pawn unless it is coming back to one.
func (s *stage) intrude(name string) *rogue {
	r := s.knock(name)
	r.until("the level", func() bool {
		if r.greeted[wirepb.Kind_WELCOME] {
			r.send(0, &wirepb.Item{Kind: wirepb.Kind_READY, Seq: 2})
		} else {
			r.send(0, &wirepb.Item{Kind: wirepb.Kind_HELLO, Seq: 1, Body: r.encode(&wirepb.Hello{Protocol: 1})})
		}
		return r.greeted[wirepb.Kind_ENTER]
	})
	if r.pawn = s.find(name).Pawn; r.pawn == 0 {
		r.pawn = s.possess(s.World, s.find(name).Controller)
	}
	r.channel(r.pawn)
	return r
}

// channel waits for an actor to arrive.
func (r *rogue) channel(actor actors.Ref) uint64 {
	r.until("an opening", func() bool { return r.channels[actor] != 0 })
	return r.channels[actor]
}

// until runs ticks in which the rogue must stay connected.
func (r *rogue) until(what string, done func() bool) {
	r.stage.t.Helper()
	r.stage.until(what, func() bool {
		r.listen()
		require.Nil(r.stage.t, r.goodbye, "while waiting for %s", what)
		return done()
	})
}

// stay runs each before each of some ticks, in which the rogue must stay connected.
func (r *rogue) stay(ticks int, each func()) {
	r.stage.t.Helper()
	for range ticks {
		each()
		r.stage.tick(1)
		r.listen()
		require.Nil(r.stage.t, r.goodbye)
	}
}

// persist runs each in every tick until the server closes the connection, and
// requires that both ends have the reason. It returns how many ticks that took.
func (r *rogue) persist(reason actors.Reason, text string, each func()) (ticks int) {
	s := r.stage
	s.t.Helper()
	ticks = s.until("the goodbye", func() bool {
		if r.listen(); r.goodbye == nil {
			each()
		}
		return r.goodbye != nil
	})
	require.EqualValues(s.t, reason, r.goodbye.Reason, r.goodbye.Detail)
	require.Contains(s.t, r.goodbye.Detail, text)
	s.requireLogged(r.name, reason, text)
	r.conn.Close()
	return ticks
}

// listen reads all that has come, and acknowledges it or else just shows that it is alive.
func (r *rogue) listen() {
	buf, heard := make([]byte, transport.MaxPayload), false
	for n, _ := r.conn.Receive(buf); n > 0; n, _ = r.conn.Receive(buf) {
		var p wirepb.Packet
		require.NoError(r.stage.t, proto.Unmarshal(buf[:n], &p))
		if p.Seq != r.high+1 || r.low == 0 {
			r.low = p.Seq
		}
		if r.high, r.tick, heard = p.Seq, max(r.tick, p.Tick), true; p.Goodbye != nil {
			r.goodbye = p.Goodbye
		}
		for _, b := range slices.Concat(p.Before, p.After) {
			for _, it := range b.Items {
				r.take(b.Channel, it)
			}
		}
	}
	if heard {
		r.transmit(&wirepb.Packet{})
	}
}

func (r *rogue) take(channel uint64, it *wirepb.Item) {
	var open wirepb.Open
	switch {
	case channel == 0:
		r.greeted[it.Kind] = true
	case r.deaf || it.Pieces > 0:
	case it.Kind == wirepb.Kind_OPEN:
		require.NoError(r.stage.t, proto.Unmarshal(it.Body, &open))
		r.channels[actors.Ref(open.Actor)] = channel
	case it.Kind == wirepb.Kind_REPLY:
		r.reply = &wirepb.Reply{}
		require.NoError(r.stage.t, proto.Unmarshal(it.Body, r.reply))
	}
}

// transmit numbers a packet, and stamps it unless it has a tick.
func (r *rogue) transmit(p *wirepb.Packet) {
	r.seq++
	if p.Seq = r.seq; p.Tick == 0 {
		p.Tick = r.tick
	}
	if !r.deaf && r.high > 0 {
		p.Ack, p.AckRuns = r.high, []uint64{r.high - r.low}
	}
	data := r.encode(p)
	require.LessOrEqual(r.stage.t, len(data), packetBytes)
	r.conn.Send(data)
}

func carrying(channel uint64, items ...*wirepb.Item) *wirepb.Packet {
	return &wirepb.Packet{Before: []*wirepb.Bunch{{Channel: channel, Items: items}}}
}

// send sends items in one packet.
func (r *rogue) send(channel uint64, items ...*wirepb.Item) { r.transmit(carrying(channel, items...)) }

// sendPieces sends a reliable call that needs several packets.
func (r *rogue) sendPieces(channel, seq uint64, body []byte) {
	pieces := slices.Collect(slices.Chunk(body, pieceBytes))
	for i, piece := range pieces {
		r.send(channel, &wirepb.Item{Seq: seq, Order: seq, Piece: uint32(i), Pieces: uint32(len(pieces)), Body: piece})
	}
}

// call returns the body of a call on a Thing.
func (r *rogue) call(name protoreflect.Name, args *delivery.Note) []byte {
	index := delivery.File_delivery_proto.Services().ByName("ThingCalls").Methods().ByName(name).Index()
	return r.encode(&wirepb.Call{Index: uint32(index), Args: r.encode(args)})
}

func (r *rogue) encode(m proto.Message) []byte { return encode(r.stage.t, m) }

func encode(t require.TestingT, m proto.Message) []byte {
	data, err := proto.Marshal(m)
	require.NoError(t, err)
	return data
}
