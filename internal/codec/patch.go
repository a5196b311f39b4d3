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
	// patience is how many bytes may differ in place before the differ looks
	// for the old ones elsewhere.
	patience = 12
	// maxSlots bounds the index. In a blob with more windows, only some are in it.
	maxSlots = 1 << 15
)

// differ finds patches, and reuses its memory.
type differ struct {
	out   []byte
	index []int32 // By hash of a window of the old blob: one more than its offset.
	shift int
}

func load(s string, at int) uint64 {
	s = s[at : at+window]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

func (d *differ) slot(word uint64) *int32 { return &d.index[word*0x9E3779B97F4A7C15>>d.shift] }

func (d *differ) build(old string) {
	slots := min(1<<bits.Len(uint(2*len(old))), maxSlots)
	d.index, d.shift = slices.Grow(d.index, slots)[:slots], 64-bits.TrailingZeros(uint(slots))
	clear(d.index)
	for at, stride := len(old)-window, 1+2*len(old)/slots; at >= 0; at -= stride {
		*d.slot(load(old, at)) = int32(at + 1)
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
	d.out, d.index = d.out[:0], d.index[:0]
	done, cursor := 0, 0 // The ends of the last copy, in blob and in old.
	for at := 0; at+window <= len(blob); {
		from := d.find(old, load(blob, at), cursor+at-done, len(old)-(len(blob)-at), at-done >= patience)
		if from < 0 {
			at++
			continue
		}
		for at > done && from > 0 && blob[at-1] == old[from-1] {
			at, from = at-1, from-1
		}
		n := shared(old[from:], blob[at:])
		d.step(blob[done:at], n, from-cursor)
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

// find returns where old has a window, or -1. It tries the same place counted
// from the last copy and from the end, and then, if asked, everywhere.
func (d *differ) find(old string, word uint64, inPlace, fromEnd int, search bool) int {
	has := func(at int) bool { return at >= 0 && at+window <= len(old) && load(old, at) == word }
	switch {
	case has(inPlace):
		return inPlace
	case has(fromEnd):
		return fromEnd
	case !search:
		return -1
	case len(d.index) == 0:
		d.build(old)
	}
	if at := int(*d.slot(word)) - 1; has(at) {
		return at
	}
	return -1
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
