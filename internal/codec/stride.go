package codec

import (
	"math"
	"math/bits"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/schema"
)

// strideFields is among how many of a class's first fields a stride's changes must lie.
const strideFields = 32

// stride is the contents of a block in which only a few numbers differ from the
// baselines, as in nearly every block of a running match. It fills one cache line.
type stride struct {
	strideKey
	// gap is that of the key, or 0 if the second baseline is forgotten.
	gap uint8
	// fits says that a block may list all the busy fields.
	fits bool
	// busy holds the fields that differ among the three versions, and values the
	// zigzag of the delta of each. moving is as compareNums returns it.
	busy, moving uint32
	values       [7]uint32
}

// strideKey is all that decides a stride within one match.
type strideKey struct {
	serial, tick uint64
	visible      uint32
	age, gap     uint16
}

// Strides remembers recent strides for the streams of one match, so that clients
// which see an actor against the same ticks have its deltas worked out once.
type Strides [4096]stride

// Stride is [Writer.Block] for an actor whose body is that of its baselines. base
// is the baseline's tick, and prev that of a second one that is [InReach], or 0.
// known may be nil.
//
// It writes the same bits as Block, or nothing and returns false.
func (w *Writer) Stride(serial uint64, root *frame.Part, history *frame.History, base, prev uint64, known *Strides) bool {
	age := w.tick - base
	if age > math.MaxUint16 {
		return false
	}
	visible, gap := uint32(root.Mask.Word()), base-prev
	if prev == 0 {
		gap = 0
	}
	s := &w.stride
	if known != nil { // Strides of one age and gap lie in order of serial.
		s = &known[(serial+1187*age+419*gap)%uint64(len(known))]
	}
	// Comparing whole keys would stall on the stores that build one.
	if k := &s.strideKey; (known == nil || k.serial != serial || k.tick != w.tick || k.visible != visible || uint64(k.age) != age || uint64(k.gap) != gap) &&
		!s.measure(strideKey{serial, w.tick, visible, uint16(age), uint16(gap)}, root.Class, history) {
		return false
	}
	w.writeStride(s, root)
	return true
}

// measure fills in the stride, or leaves it with no key and returns false.
func (s *stride) measure(key strideKey, class *schema.Class, history *frame.History) bool {
	*s = stride{}
	columns, base := history.Columns(), key.tick-uint64(key.age)
	now, from := history.Row(key.tick), history.Row(base)
	if from == nil || columns>>strideFields != 0 {
		return false
	}
	earlier := from
	if key.gap != 0 {
		if row := history.Row(base - uint64(key.gap)); row != nil {
			earlier, s.gap = row, uint8(key.gap)
		}
	}
	h, linear, n := header{age: uint64(key.age), gap: s.gap}, uint32(class.Linear.Word()), 0
	var padding uint64
	from, earlier = from[:len(now)], earlier[:len(now)]
	for at, v := range now {
		i := bits.TrailingZeros64(columns) % strideFields
		columns &= columns - 1
		bit, guess := uint32(1)<<i&key.visible, from[at]
		if bit&linear != 0 && guess != earlier[at] {
			guess, s.moving = extrapolate(guess, earlier[at], &h), s.moving|bit
		} else if bit == 0 || v == guess && (v == earlier[at] || !class.Stepped.Has(i)) {
			continue
		}
		u := protowire.EncodeZigZag(shortest(v-guess, class.Fields[i].Step.Wrap))
		if n == len(s.values) || u > math.MaxUint32 {
			return false
		}
		if s.values[n], s.busy, n = uint32(u), s.busy|bit, n+1; u == 0 {
			padding |= uint64(bit)
		}
	}
	s.strideKey, s.fits = key, bits.OnesCount64(padding) <= maxPadding && padding&^class.Stepped.Word() == 0
	return true
}

func (w *Writer) writeStride(s *stride, root *frame.Part) {
	w.mark()
	class := root.Class
	if h := (header{class: class, age: uint64(s.age), gap: s.gap}); !s.fits || w.last.header != h || w.last.fields != schema.MaskOf(uint64(s.busy)) {
		w.writeReshaped(s, root, h)
		return
	}
	w.out.put(0b1, 1)
	w.out.rice(&w.gaps, s.serial-w.serial-1)
	w.serial = s.serial
	for rest, n := s.busy, 0; rest != 0; rest, n = rest&(rest-1), n+1 {
		w.out.rice(w.context(class, bits.TrailingZeros32(rest), false), uint64(s.values[n]))
	}
}

// writeReshaped writes a stride that may not have the shape of the block before it.
func (w *Writer) writeReshaped(s *stride, root *frame.Part, h header) {
	if len(w.deltas) < root.Class.Nums {
		w.deltas = make([]int64, root.Class.Nums)
	}
	var wrong uint64
	for rest, n := s.busy, 0; rest != 0; rest, n = rest&(rest-1), n+1 {
		if i := bits.TrailingZeros32(rest); s.values[n] != 0 {
			w.deltas[i], wrong = protowire.DecodeZigZag(uint64(s.values[n])), wrong|1<<i
		}
	}
	w.shape(&shape{h, schema.MaskOf(wrong)}, schema.MaskOf(uint64(s.moving)), root.Mask)
	w.out.rice(&w.gaps, s.serial-w.serial-1)
	w.serial = s.serial
	w.fields(w.last.fields, root, root, false)
}
