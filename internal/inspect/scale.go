package inspect

import (
	"bytes"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/internal/codec"
	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// scale divides the bits of packets among accounts. It first puts a whole on one
// account, and then moves parts of that to others, so no bit is lost or counted twice.
type scale struct {
	classes []*schema.Class
	reader  codec.Reader
	// splits holds the messages of which only some pieces have been seen, and held their cost.
	splits map[splitKey]*split
	held   int
}

type splitKey struct {
	connection, channel, seq, pieces uint64
	class                            *schema.Class
	up, bulk                         bool
}

type split struct {
	pieces map[uint64]link.TappedEntry
	cost   int
}

func (t tally) move(from, to account, bits int) {
	t[from] -= int64(bits)
	t[to] += int64(bits)
}

func (s *scale) packet(t tally, connection uint64, p *link.Tapped) {
	rest := account{use: framing, up: p.Up}
	t[rest] += 8 * int64(p.Size)
	s.stream(t, rest, p.Blocks, p.Tick)
	for _, e := range p.Entries {
		if e.Pieces <= 1 {
			s.message(t, rest, &e, p.Tick)
			continue
		}
		waiting := account{class: e.Class, use: pieces, up: p.Up}
		t.move(rest, waiting, 8*e.Size)
		if whole := s.assemble(splitKey{connection, e.Channel, e.Seq, e.Pieces, e.Class, p.Up, e.Bulk}, e); whole != nil {
			s.message(t, waiting, whole, p.Tick)
		}
	}
}

// assemble keeps a piece, and returns the whole message if that was its last.
func (s *scale) assemble(key splitKey, e link.TappedEntry) *link.TappedEntry {
	if s.splits == nil || s.held > splitBytes {
		s.splits, s.held = map[splitKey]*split{}, 0
	}
	if e.Piece >= e.Pieces {
		return nil
	}
	m := s.splits[key]
	if m == nil {
		m = &split{pieces: map[uint64]link.TappedEntry{}}
		s.splits[key] = m
	}
	if _, resent := m.pieces[e.Piece]; resent {
		return nil
	}
	cost := len(e.Body) + 8*bookkeeping
	e.Body = bytes.Clone(e.Body) // It would keep its whole packet alive.
	m.pieces[e.Piece], m.cost, s.held = e, m.cost+cost, s.held+cost
	if uint64(len(m.pieces)) < e.Pieces {
		return nil
	}
	delete(s.splits, key)
	s.held -= m.cost
	whole := m.pieces[0]
	for i := uint64(1); i < e.Pieces; i++ {
		whole.Body, whole.Size = append(whole.Body, m.pieces[i].Body...), whole.Size+m.pieces[i].Size
	}
	return &whole
}

func (s *scale) message(t tally, from account, e *link.TappedEntry, tick uint64) {
	to := account{class: e.Class, use: control, up: from.up}
	var streams [2][]byte
	switch {
	case e.Input:
		to.use = input
	case e.Call != nil:
		to.class, to.use, to.index = e.Call.Class, call, e.Call.Index
	case e.Kind == wirepb.Kind_CALL:
		to.use = strayCall
	case e.Kind == wirepb.Kind_REPLY:
		to.use = reply
	case e.Kind == wirepb.Kind_CLOSE:
		to.use = departure
	case e.Kind == wirepb.Kind_STATE:
		to.use, streams[0] = blockHeader, e.Body
	case e.Kind == wirepb.Kind_OPEN:
		var open wirepb.Open
		_ = proto.Unmarshal(e.Body, &open) // What does not parse stays with the message.
		to.use, streams = arrival, [2][]byte{open.State, open.Initial}
	case e.Kind == wirepb.Kind_AMEND:
		var amend wirepb.Amend
		_ = proto.Unmarshal(e.Body, &amend) // Likewise.
		to.use, streams[0] = amendment, amend.Revealed
	}
	t.move(from, to, 8*e.Size)
	for _, stream := range streams {
		s.stream(t, to, stream, tick)
	}
}

// stream moves the bits of blocks to their properties. Clients may send none, so theirs are not read.
func (s *scale) stream(t tally, from account, stream []byte, tick uint64) {
	if len(stream) == 0 || from.up {
		return
	}
	moved := 0
	s.reader.Reset(stream, tick, s.classes)
	s.reader.Weigh(func(class *schema.Class, field, bits int) {
		switch {
		case field >= 0:
			t[account{class: class, use: property, index: field}] += int64(bits)
		case from.use == framing:
			t[account{class: class, use: blockHeader}] += int64(bits)
		default:
			return
		}
		moved += bits
	})
	t[from] -= int64(moved)
}
