package codec

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
)

// A patch makes one blob of another. It is a series of steps, each of them a
// varint length and that many new bytes, and then a varint length to copy from
// the old blob and the signed varint distance from where the last copy ended.
// Lists and maps are encoded an element after the other, so a patch costs about
// as much as the elements that changed, wherever the others moved.

const (
	// window is the shortest run that is worth a copy.
	window = 8
	// anchor is the length of the runs in the index.
	anchor = 32
	// trusted is the length from which a match is taken as it is. Elements are
	// often alike, so a shorter one may be with the wrong elements.
	trusted = 256
	// patience is how many bytes may differ in place before the differ looks
	// for the old ones elsewhere.
	patience = 12
	// nearby is how far it looks byte by byte, and maxSweeps how often in one blob.
	nearby, maxSweeps = 256, 256
	// maxSlots bounds the index. In a blob with more anchors, only some are in it.
	maxSlots = 1 << 15
)

// differ finds patches, and reuses its memory.
type differ struct {
	out    []byte
	index  []int32 // By hash of an anchor of the old blob: one more than its offset.
	shift  int
	sweeps int
}

func load(s string, at int) uint64 {
	s = s[at : at+window]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

func (d *differ) slot(s string, at int) *int32 {
	var hash uint64
	for i := 0; i < anchor; i += window {
		hash = (bits.RotateLeft64(hash, 29) ^ load(s, at+i)) * 0x9E3779B97F4A7C15
	}
	return &d.index[hash>>d.shift]
}

func (d *differ) build(old string) {
	slots := min(1<<bits.Len(uint(2*len(old))), maxSlots)
	d.index, d.shift = slices.Grow(d.index, slots)[:slots], 64-bits.TrailingZeros(uint(slots))
	clear(d.index)
	for at, stride := len(old)-anchor, 1+2*len(old)/slots; at >= 0; at -= stride {
		*d.slot(old, at) = int32(at + 1)
	}
}

// shared returns the length of the common prefix.
func shared(a, b string) (n int) {
	const chunk = 128
	limit := min(len(a), len(b))
	for n+chunk <= limit && a[n:n+chunk] == b[n:n+chunk] {
		n += chunk
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}

// diff returns a patch from old to blob, valid until the next call, or nil if
// the blob itself is no longer.
func (d *differ) diff(old, blob string) []byte {
	if len(old) < window || len(blob) < window {
		return nil
	}
	d.out, d.index, d.sweeps = d.out[:0], d.index[:0], 0
	done, cursor := 0, 0 // The ends of the last copy, in blob and in old.
	drift := 0           // How far ahead in old the last trusted match lay.
	for at := 0; at+window <= len(blob); {
		from, n := d.find(old, blob, at, drift, cursor-done, at-done)
		if n == 0 {
			at++
			continue
		}
		for at > done && from > 0 && blob[at-1] == old[from-1] {
			at, from, n = at-1, from-1, n+1
		}
		if d.step(blob[done:at], n, from-cursor); n >= trusted {
			drift = from - at
		}
		at += n
		done, cursor = at, from+n
	}
	if done < len(blob) {
		d.step(blob[done:], 0, 0)
	}
	if len(d.out) >= len(blob) {
		return nil
	}
	return d.out
}

// find returns the longest run of old that it can match with blob from at on,
// or a length of 0. It tries the same place, counted from the last trusted match,
// from the last of all and from the end. After a doubtful match, or when missed bytes have had none,
// it tries the index and the places nearby.
func (d *differ) find(old, blob string, at, drift, lastDrift, missed int) (from, n int) {
	word := load(blob, at)
	try := func(place int) {
		if place >= 0 && place+window <= len(old) && place != from && load(old, place) == word {
			if length := shared(old[place:], blob[at:]); length > n {
				from, n = place, length
			}
		}
	}
	from = -1
	try(at + drift)
	try(at + lastDrift)
	try(at + len(old) - len(blob))
	enough := min(trusted, len(blob)-at)
	if n >= enough || n == 0 && missed < patience {
		return from, n
	}
	if at+anchor <= len(blob) && len(old) >= anchor {
		if len(d.index) == 0 {
			d.build(old)
		}
		try(int(*d.slot(blob, at)) - 1)
	}
	if n < enough && (n > 0 || missed%patience == 0) && d.sweeps < maxSweeps {
		d.sweeps++
		for place := max(at+drift-nearby, 0); place <= min(at+drift+nearby, len(old)) && n < enough; place++ {
			try(place)
		}
	}
	return from, n
}

func (d *differ) step(literal string, copied, distance int) {
	d.out = append(binary.AppendUvarint(d.out, uint64(len(literal))), literal...)
	d.out = binary.AppendVarint(binary.AppendUvarint(d.out, uint64(copied)), int64(distance))
}

// patch applies steps to old. A result of over maxBytes is malformed.
func patch(old string, steps []byte, maxBytes int) (string, error) {
	var out strings.Builder
	out.Grow(len(old) + len(steps))
	var cursor int64
	for len(steps) > 0 {
		n, size := binary.Uvarint(steps)
		if size <= 0 || n > uint64(len(steps)-size) {
			return "", ErrMalformed
		}
		out.Write(steps[size:][:n])
		steps = steps[size:][n:]
		if n, size = binary.Uvarint(steps); size <= 0 {
			return "", ErrMalformed
		}
		distance, more := binary.Varint(steps[size:])
		cursor += distance
		if more <= 0 || uint64(cursor) > uint64(len(old)) || n > uint64(int64(len(old))-cursor) || out.Len()+int(n) > maxBytes {
			return "", ErrMalformed
		}
		out.WriteString(old[cursor:][:n])
		steps, cursor = steps[size+more:], cursor+int64(n)
	}
	return out.String(), nil
}
