package reference

import (
	"cmp"
	"slices"

	"github.com/troupe-net/troupe/internal/wirepb"
)

// message is an item with its stamp. Once released, it has the whole body.
type message struct {
	*wirepb.Item
	stamp uint64
	body  []byte
}

type place struct {
	bulk bool
	seq  uint64
}

// order is what a receiver keeps of one channel in one direction.
type order struct {
	done   map[bool]uint64 // By bulk.
	ran    map[bool]uint64 // By queued.
	held   map[place]map[uint32]message
	parked []message
}

func newOrder() *order {
	return &order{done: map[bool]uint64{}, ran: map[bool]uint64{}, held: map[place]map[uint32]message{}}
}

// take returns the messages that an item releases.
func (o *order) take(m message) (released []message) {
	need(m.Piece < max(m.Pieces, 1), "piece %d of %d", m.Piece, m.Pieces)
	if m.Seq == 0 {
		return o.unreliable(m)
	}
	if m.Seq <= o.done[m.Bulk] {
		return nil
	}
	at := place{m.Bulk, m.Seq}
	if o.held[at] == nil {
		o.held[at] = map[uint32]message{}
	}
	o.held[at][m.Piece] = m
	for {
		next := place{m.Bulk, o.done[m.Bulk] + 1}
		pieces := o.held[next]
		whole, ok := pieces[0]
		if !ok || len(pieces) < int(whole.Pieces) {
			return released
		}
		for i := uint32(1); i < whole.Pieces; i++ {
			need(pieces[i].GetPieces() == whole.Pieces && len(whole.body) == 1024*int(i), "the pieces do not fit together")
			whole.body = slices.Concat(whole.body, pieces[i].body)
		}
		delete(o.held, next)
		o.done[m.Bulk], o.ran[whole.Queued] = next.seq, max(o.ran[whole.Queued], whole.Order)
		released = append(append(released, whole), o.unpark()...)
	}
}

func (o *order) unreliable(m message) []message {
	need(m.Kind == wirepb.Kind_CALL && m.Pieces == 0 && !m.Bulk, "an unreliable item is no whole call")
	switch {
	case m.Order <= o.ran[m.Queued]:
	case m.After > o.done[false]:
		o.parked = append(o.parked, m)
	default:
		o.ran[m.Queued] = m.Order
		return []message{m}
	}
	return nil
}

func (o *order) unpark() (released []message) {
	parked := o.parked
	o.parked = nil
	slices.SortFunc(parked, func(a, b message) int { return cmp.Compare(a.Order, b.Order) })
	for _, m := range parked {
		released = append(released, o.unreliable(m)...)
	}
	return released
}
