package codec

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/schema"
)

// maxPadding is how many unchanged fields a block carries to share the shape
// of its neighbour.
const maxPadding = 2

// Writer encodes one stream at a time, and reuses its memory for the next.
type Writer struct {
	out bitWriter
	// before is where the stream ended before the last block.
	before struct {
		bytes int
		acc   uint64
		used  uint
	}
	stride stride
	model
	deltas []int64 // Invariant: all zero between parts.
	masked []int64
	differ differ
}

// Reset starts a stream of the given tick.
func (w *Writer) Reset(tick uint64) {
	w.out = bitWriter{buf: w.out.buf[:0]}
	w.model = model{tick: tick}
}

// Bits returns the length of the stream.
func (w *Writer) Bits() int { return w.out.bits() }

// Undo takes back the last block. The stream can then take no other.
func (w *Writer) Undo() {
	w.out = bitWriter{w.out.buf[:w.before.bytes], w.before.acc, w.before.used}
}

func (w *Writer) mark() {
	w.before.bytes, w.before.acc, w.before.used = len(w.out.buf), w.out.acc, w.out.used
}

// Bytes ends the stream, and returns it until the next Reset.
func (w *Writer) Bytes() []byte {
	w.out.align()
	return w.out.buf
}

// Block adds an actor whose serial is above those before it.
//
// A base with no Body means that there is no baseline, and one with no Nums
// that the numbers are forgotten. A prev with Nums is a second, older baseline.
func (w *Writer) Block(serial uint64, cur, base, prev *frame.State) {
	w.mark()
	root := &cur.Body.Root
	s := shape{header: header{class: root.Class}}
	var old *frame.Part
	oldMask := root.Class.All
	if base.Body != nil {
		old, oldMask, s.age = &base.Body.Root, base.Body.Root.Mask, w.tick-base.Tick
		if base.Nums == nil {
			s.flags |= absoluteNums
		}
	}
	sameBody := base.Body == cur.Body
	if !sameBody {
		if root.Mask != oldMask {
			s.flags |= remasked
		}
		if old == nil && len(cur.Body.Components) > 0 || old != nil && !cur.Body.SameComponents(base.Body) {
			s.flags |= withParts
		}
	}
	from, earlier := base.Nums, []int64(nil)
	if from == nil || s.flags&remasked != 0 {
		from = w.visibleOf(from, oldMask, len(cur.Nums))
	} else if prev.Nums != nil && InReach(w.tick, base.Tick, prev.Tick) && (prev.Body == base.Body || prev.Body.Root.Mask == oldMask) {
		earlier, s.gap = prev.Nums, uint8(base.Tick-prev.Tick)
	}
	var moving schema.Mask
	s.fields, moving = w.compareNums(root, cur.Nums, from, earlier, &s.header)
	if !sameBody {
		s.fields = compareBlobs(s.fields, root, old)
	}
	w.shape(&s, moving, root.Mask)
	w.out.rice(&w.gaps, serial-w.serial-1)
	w.serial = serial
	if s.flags&remasked != 0 {
		w.mask(root)
	}
	w.fields(w.last.fields, root, old, base.Nums == nil)
	if s.flags&withParts != 0 {
		w.parts(cur.Body.Components, base.Body)
	}
}

// visibleOf returns nums as the receiver holds them: zero outside the mask.
func (w *Writer) visibleOf(nums []int64, mask schema.Mask, n int) []int64 {
	w.masked = slices.Grow(w.masked[:0], n)[:n]
	clear(w.masked)
	for i, v := range nums {
		if mask.Has(i) {
			w.masked[i] = v
		}
	}
	return w.masked
}

// compareNums fills deltas. It returns the fields that the receiver would
// guess wrong, and those that it would guess right only by extrapolating.
func (w *Writer) compareNums(p *frame.Part, nums, from, earlier []int64, h *header) (wrong, moving schema.Mask) {
	if len(w.deltas) < len(nums) {
		w.deltas = make([]int64, len(nums))
	}
	if earlier == nil {
		earlier = from
	}
	from, earlier = from[:len(nums)], earlier[:len(nums)]
	for i, v := range nums {
		guess := from[i]
		if v == guess && guess == earlier[i] || !p.Mask.Has(i) {
			continue
		}
		if guess != earlier[i] && p.Class.Linear.Has(i) {
			guess = extrapolate(guess, earlier[i], h)
			moving = moving.With(i)
		}
		if d := shortest(v-guess, p.Class.Fields[i].Step.Wrap); d != 0 {
			w.deltas[i] = d
			wrong = wrong.With(i)
		}
	}
	return wrong, moving
}

// shortest returns a difference as the shorter way round a turn, unless that is 0.
func shortest(d, turn int64) int64 {
	switch {
	case turn == 0:
	case d > turn/2:
		return d - turn
	case d < -turn/2:
		return d + turn
	}
	return d
}

func compareBlobs(changed schema.Mask, p, old *frame.Part) schema.Mask {
	for i, blob := range p.Blobs {
		if field := p.Class.Nums + i; p.Mask.Has(field) && blob != blobOf(old, field) {
			changed = changed.With(field)
		}
	}
	return changed
}

// blobOf returns a blob as the receiver holds it. The part may be nil.
func blobOf(p *frame.Part, field int) string {
	if p == nil || !p.Mask.Has(field) {
		return ""
	}
	return p.Blobs[field-p.Class.Nums]
}

// covers reports whether a block that needs the shape s can use t instead.
func (t *shape) covers(s *shape, visible schema.Mask) bool {
	if t.header != s.header {
		return false
	}
	if t.fields == s.fields {
		return true
	}
	padding := t.fields.Minus(s.fields)
	return s.fields.Minus(t.fields).Empty() && padding.Len() <= maxPadding &&
		padding.Minus(s.class.Stepped).Empty() && padding.Minus(visible).Empty()
}

// shape writes a shape that covers s, and leaves it in last.
func (w *Writer) shape(s *shape, moving, visible schema.Mask) {
	if w.last.covers(s, visible) {
		w.out.put(0b1, 1)
		return
	}
	w.last, w.previous = w.previous, w.last
	if w.last.covers(s, visible) {
		w.out.put(0b10, 2)
		return
	}
	w.last = shape{s.header, s.fields.Union(moving)}
	w.out.put(0b100, 3)
	w.out.number(uint64(s.class.Index))
	w.out.number(s.age)
	w.out.number(uint64(s.gap))
	w.out.put(uint64(s.flags), flagBits)
	w.list(w.last.fields)
}

func (w *Writer) list(fields schema.Mask) {
	w.out.number(uint64(fields.Len()))
	next := 0
	for i := fields.Next(0); i >= 0; i = fields.Next(next) {
		w.out.number(uint64(i - next))
		next = i + 1
	}
}

func (w *Writer) mask(p *frame.Part) {
	for i := range p.Class.Fields {
		w.out.flag(p.Mask.Has(i))
	}
}

func (w *Writer) fields(fields schema.Mask, p, old *frame.Part, absolute bool) {
	c := p.Class
	for i := fields.Next(0); i >= 0; i = fields.Next(i + 1) {
		if i < c.Nums {
			w.out.rice(w.context(c, i, absolute), protowire.EncodeZigZag(w.deltas[i]))
			w.deltas[i] = 0
			continue
		}
		blob := p.Blobs[i-c.Nums]
		patch := w.differ.diff(blobOf(old, i), blob)
		w.out.flag(patch != nil)
		if patch != nil {
			writeBytes(&w.out, patch)
		} else {
			writeBytes(&w.out, blob)
		}
	}
}

func writeBytes[T string | []byte](w *bitWriter, data T) {
	w.number(uint64(len(data)))
	w.align()
	w.buf = append(w.buf, data...)
}

func (w *Writer) parts(parts []frame.Part, base *frame.Body) {
	w.out.number(uint64(len(parts)))
	var id uint64
	for i := range parts {
		p := &parts[i]
		old := base.Component(p.ID)
		w.out.number(p.ID - id - 1)
		id = p.ID
		same := old != nil && p.Equal(old)
		if w.out.flag(same); same {
			continue
		}
		w.out.flag(old == nil)
		w.out.number(uint64(p.Class.Index))
		oldMask, from := p.Class.All, []int64(nil)
		if old == nil {
			w.out.number(uint64(p.Key))
		} else {
			oldMask, from = old.Mask, old.Nums
		}
		if w.out.flag(p.Mask != oldMask); p.Mask != oldMask {
			w.mask(p)
		}
		changed, _ := w.compareNums(p, p.Nums, w.visibleOf(from, oldMask, len(p.Nums)), nil, nil)
		changed = compareBlobs(changed, p, old)
		w.list(changed)
		w.fields(changed, p, old, old == nil)
	}
}
