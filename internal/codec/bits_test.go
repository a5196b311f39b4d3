package codec

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// anySize draws numbers of every length alike.
func anySize() *rapid.Generator[uint64] {
	return rapid.Custom(func(t *rapid.T) uint64 {
		return (math.MaxUint64 - rapid.Uint64().Draw(t, "bits")) >> rapid.IntRange(0, 64).Draw(t, "shift")
	})
}

func TestCodesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var w bitWriter
		var r bitReader
		var written, read [2]average
		var checks []func()
		for _, u := range rapid.SliceOfN(anySize(), 1, 60).Draw(t, "values") {
			var check func()
			switch code := rapid.IntRange(0, 5).Draw(t, "code"); code {
			case 0, 1:
				w.rice(&written[code], u)
				check = func() { require.Equal(t, u, r.rice(&read[code])) }
			case 2:
				w.number(u)
				check = func() { require.Equal(t, u, r.number()) }
			case 3:
				n := rapid.UintRange(0, 64).Draw(t, "width")
				w.low(u, n)
				check = func() { require.Equal(t, u&(1<<n-1), r.take(n)) }
			case 4:
				w.flag(u&1 != 0)
				check = func() { require.Equal(t, u&1 != 0, r.flag()) }
			default:
				data := rapid.StringN(0, 9, -1).Draw(t, "bytes")
				writeBytes(&w, data)
				check = func() { require.Equal(t, data, string(r.bytes())) }
			}
			end := w.bits()
			checks = append(checks, check, func() { require.Equal(t, end, r.pos) })
		}
		w.align()
		r.buf = w.buf
		for _, check := range checks {
			check()
		}
		require.False(t, r.failed())
	})
}

func TestNumberLengths(t *testing.T) {
	for u, want := range map[uint64]int{0: 1, 1: 3, 2: 4, 3: 4, 4: 7, 255: 14, math.MaxUint64: 76} {
		var w bitWriter
		w.number(u)
		assert.Equal(t, want, w.bits(), "%d", u)
	}
}

func TestRiceLearnsItsContext(t *testing.T) {
	var w bitWriter
	var zeros, large average
	for range 100 {
		w.rice(&zeros, 0)
	}
	assert.Equal(t, 100, w.bits())
	for range 100 {
		w.rice(&large, 1000)
	}
	assert.Less(t, w.bits(), 100+100*12)
}

func TestReaderFails(t *testing.T) {
	for name, read := range map[string]struct {
		buf  []byte
		read func(*bitReader)
	}{
		"past the end":          {[]byte{0xff}, func(r *bitReader) { r.take(9) }},
		"a number of 65 bits":   {append([]byte{0x40, 0x01}, make([]byte, 10)...), func(r *bitReader) { r.number() }},
		"a number of zeros":     {make([]byte, 20), func(r *bitReader) { r.number() }},
		"a number at its limit": {[]byte{0b010}, func(r *bitReader) { r.below(1) }},
		"missing bytes":         {[]byte{0b0110, 'a'}, func(r *bitReader) { r.bytes() }},
	} {
		r := bitReader{buf: read.buf}
		read.read(&r)
		assert.True(t, r.failed(), name)
	}
}
