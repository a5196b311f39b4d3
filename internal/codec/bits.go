package codec

import (
	"encoding/binary"
	"math/bits"
)

// riceEscape is the quotient from which a Rice code gives way to a plain number.
const riceEscape = 12

// average is sixteen times the running mean of what one context has coded in
// this stream, plus one. It is 0 before the first value.
type average uint64

// parameter returns the Rice parameter that suits the mean.
func (a average) parameter() uint { return uint(bits.Len64(uint64(a-1) >> 5)) }

func (a *average) update(u uint64) {
	u = min(u, 1<<52)
	if *a == 0 {
		*a = average(u<<4 + 1)
		return
	}
	*a += average(u<<2) - (*a-1)>>2
}

// bitWriter packs values from the least significant bit of each byte up.
type bitWriter struct {
	buf  []byte
	acc  uint64
	used uint // Invariant: under 32 between calls.
}

// put writes v, which fits n bits. n is at most 32.
func (w *bitWriter) put(v uint64, n uint) {
	w.acc |= v << (w.used & 63)
	if w.used += n; w.used >= 32 {
		w.buf = binary.LittleEndian.AppendUint32(w.buf, uint32(w.acc))
		w.acc >>= 32
		w.used -= 32
	}
}

// low writes the low n bits of v.
func (w *bitWriter) low(v uint64, n uint) {
	if n > 32 {
		w.put(v&(1<<32-1), 32)
		v, n = v>>32, n-32
	}
	w.put(v&(1<<n-1), n)
}

func (w *bitWriter) flag(set bool) {
	if set {
		w.put(1, 1)
	} else {
		w.put(0, 1)
	}
}

// number writes any value in Elias's delta code: 1 bit for 0, and 3 for 1.
func (w *bitWriter) number(u uint64) {
	size := uint(bits.Len64(u))
	zeros := uint(bits.Len(size+1)) - 1
	w.put(1<<zeros, zeros+1)
	w.low(uint64(size+1), zeros)
	if size > 1 {
		w.low(u, size-1)
	}
}

// rice writes u with the parameter that its context has learned.
func (w *bitWriter) rice(a *average, u uint64) {
	k := a.parameter()
	switch q := u >> (k & 63); {
	case *a == 0:
		w.number(u)
	case q >= riceEscape:
		w.put(0, riceEscape)
		w.number(u)
	case k < 32-riceEscape:
		w.put((u&(1<<k-1)<<1|1)<<q, uint(q)+1+k)
	default:
		w.put(1<<q, uint(q)+1)
		w.low(u, k)
	}
	a.update(u)
}

// align pads with zeros to a whole byte, and leaves every byte in buf.
func (w *bitWriter) align() {
	for ; w.used > 0; w.used -= min(8, w.used) {
		w.buf = append(w.buf, byte(w.acc))
		w.acc >>= 8
	}
}

func (w *bitWriter) bits() int { return 8*len(w.buf) + int(w.used) }

// bitReader is the reverse of bitWriter. Past the end it reads zeros.
type bitReader struct {
	buf []byte
	pos int // In bits.
	bad bool
}

// peek returns at least 57 coming bits.
func (r *bitReader) peek() uint64 {
	at := r.pos >> 3
	if at+8 <= len(r.buf) {
		return binary.LittleEndian.Uint64(r.buf[at:]) >> (r.pos & 7)
	}
	var tail [8]byte
	copy(tail[:], r.buf[min(at, len(r.buf)):])
	return binary.LittleEndian.Uint64(tail[:]) >> (r.pos & 7)
}

func (r *bitReader) take(n uint) uint64 {
	if n > 32 {
		return r.take(32) | r.take(n-32)<<32
	}
	v := r.peek() & (1<<n - 1)
	r.pos += int(n)
	return v
}

func (r *bitReader) flag() bool { return r.take(1) != 0 }

// zeros reads up to limit zeros, and the one that ends fewer.
func (r *bitReader) zeros(limit uint) uint {
	n := min(uint(bits.TrailingZeros64(r.peek())), limit)
	r.pos += int(min(n+1, limit))
	return n
}

func (r *bitReader) number() uint64 {
	zeros := r.zeros(7)
	size := uint(1<<zeros|r.take(zeros)) - 1
	if size > 64 {
		r.bad = true
		return 0
	}
	if size <= 1 {
		return uint64(size)
	}
	return 1<<(size-1) | r.take(size-1)
}

// below reads a number that must be under limit.
func (r *bitReader) below(limit int) int {
	u := r.number()
	if u >= uint64(max(limit, 0)) {
		r.bad = true
		return 0
	}
	return int(u)
}

func (r *bitReader) rice(a *average) (u uint64) {
	if *a == 0 {
		u = r.number()
	} else if q := r.zeros(riceEscape); q == riceEscape {
		u = r.number()
	} else {
		k := a.parameter()
		u = uint64(q)<<k | r.take(k)
	}
	a.update(u)
	return u
}

// bytes reads a length, skips to a whole byte and returns that many.
func (r *bitReader) bytes() []byte {
	n := r.below(len(r.buf) + 1)
	start := (r.pos + 7) >> 3
	if start+n > len(r.buf) {
		r.bad = true
		return nil
	}
	r.pos = 8 * (start + n)
	return r.buf[start : start+n]
}

func (r *bitReader) failed() bool { return r.bad || r.pos > 8*len(r.buf) }
