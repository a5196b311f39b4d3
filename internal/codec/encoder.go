package codec

import (
	"encoding/binary"
	"math"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/schema"
)

// Encoder is what generated code writes a game's values to. Its output is
// protobuf's encoding in one canonical form, so equal values give equal bytes:
// fields by number, lists unpacked, maps by key, and stepped floats snapped.
type Encoder struct {
	buf   []byte
	depth int
	fault reasons.Reason
	bad   []int32
}

// Begin empties e. Like the other functions that take an Encoder, it is for
// the runtime, and is no method so that generated code cannot come to need it.
func Begin(e *Encoder) { e.buf, e.depth, e.fault, e.bad = e.buf[:0], 0, "", e.bad[:0] }

// Result returns what was written since Begin, and what was wrong with it.
func Result(e *Encoder) ([]byte, reasons.Reason) { return e.buf, e.fault }

// Rejected returns the numbers of the fields that Quantise refused since Begin.
func Rejected(e *Encoder) []int32 { return e.bad }

func (e *Encoder) tag(number int32, t protowire.Type) {
	e.buf = protowire.AppendVarint(e.buf, protowire.EncodeTag(protowire.Number(number), t))
}

// Varint writes an integer or an enum.
func (e *Encoder) Varint(number int32, v uint64) {
	e.tag(number, protowire.VarintType)
	e.buf = protowire.AppendVarint(e.buf, v)
}

// Zigzag writes a sint32 or a sint64.
func (e *Encoder) Zigzag(number int32, v int64) { e.Varint(number, protowire.EncodeZigZag(v)) }

// Bool writes a bool.
func (e *Encoder) Bool(number int32, v bool) { e.Varint(number, protowire.EncodeBool(v)) }

// Fixed32 writes a fixed32 or an sfixed32.
func (e *Encoder) Fixed32(number int32, v uint32) {
	e.tag(number, protowire.Fixed32Type)
	e.buf = protowire.AppendFixed32(e.buf, v)
}

// Fixed64 writes a fixed64 or an sfixed64.
func (e *Encoder) Fixed64(number int32, v uint64) {
	e.tag(number, protowire.Fixed64Type)
	e.buf = protowire.AppendFixed64(e.buf, v)
}

// Float writes a float.
func (e *Encoder) Float(number int32, v float32) { e.Fixed32(number, math.Float32bits(v)) }

// Double writes a double.
func (e *Encoder) Double(number int32, v float64) { e.Fixed64(number, math.Float64bits(v)) }

// String writes a string, which must be UTF-8.
func (e *Encoder) String(number int32, v string) {
	if !utf8.ValidString(v) {
		e.fault = reasons.BadValue
	}
	e.tag(number, protowire.BytesType)
	e.buf = protowire.AppendString(e.buf, v)
}

// Bytes writes bytes.
func (e *Encoder) Bytes(number int32, v []byte) {
	e.tag(number, protowire.BytesType)
	e.buf = protowire.AppendBytes(e.buf, v)
}

// Open starts a nested message, which Close ends. If it returns false the
// value is at fault, perhaps by holding itself, and the message is to be skipped.
func (e *Encoder) Open(number int32) (mark int, ok bool) {
	if e.depth >= limits.Nesting {
		e.fault = reasons.TooLarge
	}
	if e.fault != "" {
		return 0, false
	}
	e.depth++
	e.tag(number, protowire.BytesType)
	e.buf = append(e.buf, 0)
	return len(e.buf), true
}

// Close ends the message for which Open returned mark.
func (e *Encoder) Close(mark int) {
	e.depth--
	n := len(e.buf) - mark
	if extra := protowire.SizeVarint(uint64(n)) - 1; extra > 0 {
		e.buf = append(e.buf, make([]byte, extra)...)
		copy(e.buf[mark+extra:], e.buf[mark:])
	}
	binary.PutUvarint(e.buf[mark-1:], uint64(n))
}

// Snap returns the multiple of the step that is nearest to v.
func (e *Encoder) Snap(v float64, step *schema.Step) float64 {
	n, ok := step.Quantise(v)
	if !ok {
		e.fault = reasons.BadValue
	}
	return step.Value(n)
}

// Quantise sets out to v in steps, or leaves it if v is no valid value of the
// property with the given number.
func (e *Encoder) Quantise(out *int64, number int32, v float64, step *schema.Step) {
	if n, ok := step.Quantise(v); ok {
		*out = n
	} else {
		e.bad = append(e.bad, number)
	}
}
