package codec

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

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
	// wrong and moving are as compareNums returns them, and values has the zigzag
	// of each delta in wrong.
	wrong, moving uint32
	values        [7]uint32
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
	from, earlier = from[:len(now)], earlier[:len(now)]
	for at, v := range now {
		i := bits.TrailingZeros64(columns) % strideFields
		columns &= columns - 1
		bit, guess := uint32(1)<<i&key.visible, from[at]
		if bit&linear != 0 && guess != earlier[at] {
			guess, s.moving = extrapolate(guess, earlier[at], &h), s.moving|bit
		}
		if bit == 0 || v == guess {
			continue
		}
		u := protowire.EncodeZigZag(shortest(v-guess, class.Fields[i].Step.Wrap))
		if n == len(s.values) || u-1 >= math.MaxUint32 {
			return false
		}
		s.values[n], s.wrong = uint32(u), s.wrong|bit
		n++
	}
	s.strideKey = key
	return true
}

func (w *Writer) writeStride(s *stride, root *frame.Part) {
	w.mark()
	class, wrong := root.Class, uint64(s.wrong)
	h, fields := header{class: class, age: uint64(s.age), gap: s.gap}, w.last.fields.Word()
	var lead uint64 // The bits that say that the shape is kept, if it is.
	if padding := fields &^ wrong; w.last.header == h && w.last.fields == schema.MaskOf(wrong|padding) &&
		padding&^(class.Stepped.Word()&uint64(s.visible)) == 0 && bits.OnesCount64(padding) <= maxPadding {
		lead = 1
	} else {
		w.shape(&shape{h, schema.MaskOf(wrong)}, schema.MaskOf(uint64(s.moving)), root.Mask)
		fields = w.last.fields.Word()
	}

	// This is bitWriter.rice for each value, with the writer in registers and no branch on its filling.
	const most = (1 + len(s.values) + maxPadding) * 16
	buf, end := slices.Grow(w.out.buf, most), len(w.out.buf)
	acc, used := w.out.acc|lead<<(w.out.used&63), w.out.used+uint(lead)
	a, u := &w.gaps, s.serial-w.serial-1
	for rest := fields; ; rest &= rest - 1 {
		k := a.parameter()
		if q := u >> (k & 63); *a != 0 && q < riceEscape && k < 31-riceEscape {
			acc |= ((u&(1<<(k&63)-1))<<1 | 1) << (q & 63) << (used & 63)
			used += uint(q) + 1 + k
			binary.LittleEndian.PutUint32(buf[end:end+4], uint32(acc))
			full := used & 32
			end, acc, used = end+int(full/8), acc>>full, used-full
			*a += average(u<<2) - (*a-1)>>2
		} else {
			w.out = bitWriter{buf[:end], acc, used}
			w.out.put(0, 0) // The lead may have filled a word.
			w.out.rice(a, u)
			buf, end, acc, used = w.out.buf, len(w.out.buf), w.out.acc, w.out.used
		}
		if rest == 0 {
			break
		}
		i := bits.TrailingZeros64(rest) & 63
		place := min(bits.OnesCount64(wrong&(1<<i-1)), len(s.values)-1)
		a, u = w.context(class, i, false), uint64(s.values[place])&-(wrong>>i&1)
	}
	w.out.buf, w.out.acc, w.out.used, w.serial = buf[:end], acc, used, s.serial
	if low := schema.MaskOf(fields); w.last.fields != low {
		w.fields(w.last.fields.Minus(low), root, root, false) // Padding.
	}
}
