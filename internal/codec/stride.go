package codec

import (
	"math/bits"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/schema"
)

// Stride is [Writer.Block] for nearly every block of a running match: that of an
// actor whose body is the one of its baselines, so that only numbers differ. It
// reads the history's columns in place. base is the baseline's tick, and prev that
// of a second one that is [InReach], or 0.
//
// It writes the same bits as Block, or nothing and returns false.
func (w *Writer) Stride(serial uint64, root *frame.Part, history *frame.History, base, prev uint64) bool {
	columns := history.Columns()
	now, from := history.Row(w.tick), history.Row(base)
	if from == nil || columns>>frame.LastColumn != 0 {
		return false
	}
	class, earlier := root.Class, from
	h := header{class: class, age: w.tick - base}
	if prev != 0 {
		if row := history.Row(prev); row != nil {
			earlier, h.gap = row, uint8(base-prev)
		}
	}
	if len(w.deltas) < class.Nums {
		w.deltas = make([]int64, class.Nums)
	}
	var wrong, moving uint64
	visible, linear := root.Mask.Word(), class.Linear.Word()
	from, earlier = from[:len(now)], earlier[:len(now)]
	for at, v := range now {
		i := bits.TrailingZeros64(columns) & 63
		columns &= columns - 1
		bit, guess := uint64(1)<<i&visible, from[at]
		if bit&linear != 0 && guess != earlier[at] {
			guess, moving = extrapolate(guess, earlier[at], &h), moving|bit
		}
		if d := shortest(v-guess, class.Fields[i].Step.Wrap); bit != 0 {
			if w.deltas[i] = d; d != 0 {
				wrong |= bit
			}
		}
	}

	w.before = w.out
	padding := w.last.fields.Word() &^ wrong
	if w.last.header == h && w.last.fields == schema.MaskOf(wrong|padding) &&
		padding&^(class.Stepped.Word()&visible) == 0 && bits.OnesCount64(padding) <= maxPadding {
		w.out.put(0b1, 1)
	} else {
		w.shape(&shape{h, schema.MaskOf(wrong)}, schema.MaskOf(moving), root.Mask)
	}
	w.out.rice(&w.gaps, serial-w.serial-1)
	w.serial = serial
	if w.last.fields != schema.MaskOf(w.last.fields.Word()) {
		w.fields(w.last.fields, root, root, false)
		return true
	}
	for rest := w.last.fields.Word(); rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros64(rest)
		w.out.rice(w.context(class, i, false), protowire.EncodeZigZag(w.deltas[i]))
		w.deltas[i] = 0
	}
	return true
}
