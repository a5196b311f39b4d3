package reference

import "math/bits"

// bitSource reads the codes of a stream, a bit at a time.
type bitSource struct {
	data []byte
	at   uint64
}

func (s *bitSource) flag() bool {
	at := s.at
	s.at++
	return at/8 < uint64(len(s.data)) && s.data[at/8]&(1<<(at%8)) != 0
}

func (s *bitSource) bits(n uint64) (v uint64) {
	for i := range n {
		if s.flag() {
			v |= 1 << i
		}
	}
	return v
}

func (s *bitSource) zeros(most uint64) (n uint64) {
	for n < most && !s.flag() {
		n++
	}
	return n
}

func (s *bitSource) number() uint64 {
	z := s.zeros(7)
	size := 1<<z + s.bits(z) - 1
	need(size <= 64, "a number has %d bits", size)
	if size <= 1 {
		return size
	}
	return 1<<(size-1) + s.bits(size-1)
}

func (s *bitSource) rice(context *uint64) (u uint64) {
	a := *context
	if a == 0 {
		u = s.number()
	} else if q := s.zeros(12); q == 12 {
		u = s.number()
	} else {
		k := uint64(bits.Len64((a - 1) >> 5))
		u = q<<k + s.bits(k)
	}
	m := min(u, 1<<52)
	if *context = a + 4*m - (a-1)>>2; a == 0 {
		*context = 16*m + 1
	}
	return u
}

func (s *bitSource) bytes() []byte {
	n := s.number()
	start := (s.at + 7) / 8
	need(start <= uint64(len(s.data)) && n <= uint64(len(s.data))-start, "%d bytes pass the end of the stream", n)
	s.at = 8 * (start + n)
	return s.data[start : start+n]
}

func (s *bitSource) list(fields int) (indexes []int) {
	var next uint64
	for range s.number() {
		skipped := s.number()
		need(skipped < uint64(fields)-next, "a field's index is out of range")
		indexes = append(indexes, int(next+skipped))
		next += skipped + 1
	}
	return indexes
}

func (s *bitSource) mask(fields int) []bool {
	mask := make([]bool, fields)
	for i := range mask {
		mask[i] = s.flag()
	}
	return mask
}

func unzigzag(u uint64) int64 {
	if u%2 == 0 {
		return int64(u / 2)
	}
	return -int64(u/2) - 1
}
