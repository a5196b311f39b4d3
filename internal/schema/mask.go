package schema

import "math/bits"

// Mask is an immutable set of a class's fields, by index. Equal sets are ==.
// The first 64 fields cost no allocation.
type Mask struct {
	low  uint64
	high string // Invariant: its last byte is not 0.
}

// MaskOf returns the set of the fields whose bits are set in a word.
func MaskOf(word uint64) Mask { return Mask{low: word} }

// Word returns a bit for each of the first 64 fields.
func (m Mask) Word() uint64 { return m.low }

// Has reports whether field i is in the set.
func (m Mask) Has(i int) bool {
	if i < 64 {
		return m.low>>uint(i)&1 != 0
	}
	i -= 64
	return i/8 < len(m.high) && m.high[i/8]>>(i%8)&1 != 0
}

// With returns the set with field i.
func (m Mask) With(i int) Mask {
	if i < 64 {
		m.low |= 1 << uint(i)
		return m
	}
	return m.withHigh(i - 64)
}

func (m Mask) withHigh(i int) Mask {
	high := make([]byte, max(len(m.high), i/8+1))
	copy(high, m.high)
	high[i/8] |= 1 << (i % 8)
	return Mask{m.low, string(high)}
}

// Without returns the set without field i.
func (m Mask) Without(i int) Mask { return m.Minus(Mask{}.With(i)) }

// Empty reports whether the set has no field.
func (m Mask) Empty() bool { return m.low == 0 && m.high == "" }

// Union returns the fields that are in either set.
func (m Mask) Union(o Mask) Mask {
	return Mask{m.low | o.low, combine(m.high, o.high, func(a, b byte) byte { return a | b })}
}

// Minus returns the fields of m that are not in o.
func (m Mask) Minus(o Mask) Mask {
	if m.high == "" {
		return Mask{low: m.low &^ o.low}
	}
	return Mask{m.low &^ o.low, combine(m.high, o.high, func(a, b byte) byte { return a &^ b })}
}

// Meets reports whether the sets share a field.
func (m Mask) Meets(o Mask) bool {
	return m.low&o.low != 0 || m.high != "" && m.Minus(o) != m
}

// Len returns the number of fields in the set.
func (m Mask) Len() int {
	n := bits.OnesCount64(m.low)
	for i := range len(m.high) {
		n += bits.OnesCount8(m.high[i])
	}
	return n
}

// Next returns the first field of the set from i on, or -1.
func (m Mask) Next(i int) int {
	if rest := m.low >> uint(i); rest != 0 {
		return i + bits.TrailingZeros64(rest)
	}
	if m.high == "" {
		return -1
	}
	return m.nextHigh(i)
}

func (m Mask) nextHigh(i int) int {
	for i = max(i, 64); i < 64+8*len(m.high); i++ {
		if m.Has(i) {
			return i
		}
	}
	return -1
}

func combine(a, b string, op func(a, b byte) byte) string {
	if a == "" && b == "" {
		return ""
	}
	out := make([]byte, max(len(a), len(b)))
	copy(out, a)
	for i := range len(b) {
		out[i] = op(out[i], b[i])
	}
	for len(out) > 0 && out[len(out)-1] == 0 {
		out = out[:len(out)-1]
	}
	return string(out)
}
