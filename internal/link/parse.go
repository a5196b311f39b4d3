package link

import (
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// The field numbers of wirepb.Packet, Bunch, Item and Input, which are coded by
// hand because they are the hot path.
const (
	packetSeq = iota + 1
	packetTick
	packetAck
	packetAckDelay
	packetAckRuns
	packetPaused
	packetBefore
	packetBlocks
	packetAfter
	packetInputs
	packetGoodbye
)

const (
	bunchChannel = iota + 1
	bunchItems
)

const (
	itemKind = iota + 1
	itemSeq
	itemBulk
	itemPiece
	itemPieces
	itemAge
	itemOrder
	itemAfter
	itemQueued
	itemBody
)

const (
	inputChannel = iota + 1
	inputAge
	inputFrames
	inputViews
	inputCheck
)

// maxCounter bounds every counter on the wire, so that sums cannot overflow.
const maxCounter = 1 << 62

// packet is a parsed wirepb.Packet. It refers to the datagram's bytes.
type packet struct {
	seq, tick, ack, ackDelay uint64
	runs                     []uint64
	paused                   bool
	before, after            []item
	blocks                   []byte
	inputs                   []input
	frames                   [][]byte // Those of all inputs.
	views                    []uint64 // Likewise.
	goodbye                  []byte   // Not nil if there is one.
	// tap, if not nil, is shown each datagram before it is parsed.
	tap *tapper
}

// head is what an item says of its message.
type head struct {
	kind              wirepb.Kind
	bulk, queued      bool
	seq, order, after uint64
	// stamp is the tick at which the message was made.
	stamp uint64
}

type item struct {
	head
	channel       uint64
	piece, pieces uint64
	body          []byte
}

type input struct {
	channel, tick uint64
	frames        [][]byte
	views         []uint64
	check         bool
}

func violation(detail string) *report.Error { return report.Because(reasons.ProtocolViolation, detail) }

// scanner walks the fields of one message.
type scanner struct {
	rest   []byte
	number protowire.Number
	value  uint64 // Of a varint field.
	bytes  []byte // Of a length-delimited field, and else nil.
	bad    bool
}

func (s *scanner) next() bool {
	if len(s.rest) == 0 || s.bad {
		return false
	}
	number, kind, n := protowire.ConsumeTag(s.rest)
	if n > 0 {
		s.rest, s.number, s.value, s.bytes = s.rest[n:], number, 0, nil
		switch kind {
		case protowire.VarintType:
			s.value, n = protowire.ConsumeVarint(s.rest)
		case protowire.BytesType:
			s.bytes, n = protowire.ConsumeBytes(s.rest)
		default:
			n = protowire.ConsumeFieldValue(number, kind, s.rest)
		}
	}
	if s.bad = n < 0 || s.value >= maxCounter; !s.bad {
		s.rest = s.rest[n:]
	}
	return !s.bad
}

// parse reads a datagram into p, reusing its memory, and reports whether it is
// well formed. Unknown fields are skipped.
func (p *packet) parse(data []byte) bool {
	*p = packet{runs: p.runs[:0], before: p.before[:0], after: p.after[:0], inputs: p.inputs[:0], frames: p.frames[:0], views: p.views[:0], tap: p.tap}
	if p.tap != nil {
		p.tap.show(data, true)
	}
	s := scanner{rest: data}
	for s.next() {
		switch s.number {
		case packetSeq:
			p.seq = s.value
		case packetTick:
			p.tick = s.value
		case packetAck:
			p.ack = s.value
		case packetAckDelay:
			p.ackDelay = s.value
		case packetAckRuns:
			s.bad = !s.repeated(&p.runs)
		case packetPaused:
			p.paused = s.value != 0
		case packetBefore:
			s.bad = !parseBunch(&p.before, s.bytes)
		case packetBlocks:
			p.blocks = s.bytes
		case packetAfter:
			s.bad = !parseBunch(&p.after, s.bytes)
		case packetInputs:
			s.bad = !p.parseInput(s.bytes)
		case packetGoodbye:
			p.goodbye = s.bytes
		}
	}
	return !s.bad && p.seq != 0 && len(data) <= limits.PacketBytes && p.resolveAges()
}

// repeated appends the present field's numbers to a list, whether or not they are packed.
func (s *scanner) repeated(list *[]uint64) bool {
	if s.bytes == nil {
		*list = append(*list, s.value)
	}
	for packed := s.bytes; len(packed) > 0; {
		v, n := protowire.ConsumeVarint(packed)
		if n < 0 || v >= maxCounter {
			return false
		}
		*list, packed = append(*list, v), packed[n:]
	}
	return true
}

// resolveAges turns ages into ticks, which has to wait for the packet's tick.
func (p *packet) resolveAges() bool {
	ok := true
	resolve := func(age *uint64) {
		ok = ok && *age <= p.tick
		*age = p.tick - *age
	}
	for i := range p.before {
		resolve(&p.before[i].stamp)
	}
	for i := range p.after {
		resolve(&p.after[i].stamp)
	}
	for i := range p.inputs {
		resolve(&p.inputs[i].tick)
	}
	return ok
}

func parseBunch(items *[]item, data []byte) bool {
	var channel uint64
	first, s := len(*items), scanner{rest: data}
	for s.next() {
		switch s.number {
		case bunchChannel:
			channel = s.value
		case bunchItems:
			*items = append(*items, item{})
			s.bad = !(*items)[len(*items)-1].parse(s.bytes)
		}
	}
	for i := first; i < len(*items); i++ {
		(*items)[i].channel = channel
	}
	return !s.bad
}

func (it *item) parse(data []byte) bool {
	s := scanner{rest: data}
	for s.next() {
		switch s.number {
		case itemKind:
			it.kind = wirepb.Kind(s.value)
		case itemSeq:
			it.seq = s.value
		case itemBulk:
			it.bulk = s.value != 0
		case itemPiece:
			it.piece = s.value
		case itemPieces:
			it.pieces = s.value
		case itemAge:
			it.stamp = s.value
		case itemOrder:
			it.order = s.value
		case itemAfter:
			it.after = s.value
		case itemQueued:
			it.queued = s.value != 0
		case itemBody:
			it.body = s.bytes
		}
	}
	return !s.bad
}

func (p *packet) parseInput(data []byte) bool {
	var in input
	first, firstView, s := len(p.frames), len(p.views), scanner{rest: data}
	for s.next() {
		switch s.number {
		case inputChannel:
			in.channel = s.value
		case inputAge:
			in.tick = s.value
		case inputFrames:
			p.frames = append(p.frames, s.bytes)
		case inputViews:
			s.bad = !s.repeated(&p.views)
		case inputCheck:
			in.check = s.value != 0
		}
	}
	in.frames, in.views = p.frames[first:], p.views[firstView:]
	p.inputs = append(p.inputs, in)
	return !s.bad
}

// elicits reports whether the sender wants the packet acknowledged.
func (p *packet) elicits() bool {
	for _, items := range [...][]item{p.before, p.after} {
		for i := range items {
			if items[i].seq != 0 {
				return true
			}
		}
	}
	return len(p.blocks) > 0 || len(p.inputs) > 0
}
