package link

import "google.golang.org/protobuf/encoding/protowire"

func appendUint(b []byte, number protowire.Number, v uint64) []byte {
	if v == 0 {
		return b
	}
	return protowire.AppendVarint(append(b, byte(protowire.EncodeTag(number, protowire.VarintType))), v)
}

func appendBytes(b []byte, number protowire.Number, v []byte) []byte {
	return protowire.AppendBytes(append(b, byte(protowire.EncodeTag(number, protowire.BytesType))), v)
}

// framing is the most that a tag and a length take within a packet.
const framing = 3

// builder writes one wirepb.Packet at a time, and reuses its memory.
type builder struct {
	buf []byte
	// bunch is the fields of the bunch that is being filled, if any.
	bunch   []byte
	channel uint64
	// late says that the blocks are written, so that bunches go after them.
	late    bool
	scratch []byte
}

func (b *builder) start(seq, tick uint64) {
	b.buf = appendUint(appendUint(b.buf[:0], packetSeq, seq), packetTick, tick)
	b.bunch, b.late = b.bunch[:0], false
}

func (b *builder) size() int {
	if len(b.bunch) == 0 {
		return len(b.buf)
	}
	return len(b.buf) + framing + len(b.bunch)
}

// prepare encodes an item for add, and returns the most that it adds to a packet.
func (b *builder) prepare(it *item, tick uint64) int {
	s := appendUint(b.scratch[:0], itemKind, uint64(it.kind))
	s = appendUint(s, itemSeq, it.seq)
	s = appendUint(s, itemBulk, protowire.EncodeBool(it.bulk))
	s = appendUint(s, itemPiece, it.piece)
	s = appendUint(s, itemPieces, it.pieces)
	s = appendUint(s, itemAge, tick-it.stamp)
	s = appendUint(s, itemOrder, it.order)
	s = appendUint(s, itemAfter, it.after)
	s = appendUint(s, itemQueued, protowire.EncodeBool(it.queued))
	if len(it.body) > 0 {
		s = appendBytes(s, itemBody, it.body)
	}
	b.scratch = s
	return len(s) + 2*framing + 1 + protowire.SizeVarint(it.channel)
}

// add adds the item that was prepared.
func (b *builder) add(channel uint64) {
	if channel != b.channel {
		b.endBunch()
	}
	if len(b.bunch) == 0 {
		b.bunch, b.channel = appendUint(b.bunch, bunchChannel, channel), channel
	}
	b.bunch = appendBytes(b.bunch, bunchItems, b.scratch)
}

func (b *builder) endBunch() {
	if len(b.bunch) == 0 {
		return
	}
	number := protowire.Number(packetBefore)
	if b.late {
		number = packetAfter
	}
	b.buf, b.bunch = appendBytes(b.buf, number, b.bunch), b.bunch[:0]
}

func (b *builder) addBlocks(stream []byte) {
	b.endBunch()
	b.buf, b.late = appendBytes(b.buf, packetBlocks, stream), true
}

func (b *builder) finish() []byte {
	b.endBunch()
	return b.buf
}
