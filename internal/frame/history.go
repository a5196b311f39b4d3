package frame

import (
	"math/bits"

	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/prefetch"
)

const (
	// keptTicks is how far back a history reaches at least, for the sake of baselines.
	keptTicks = limits.Baselines - 2
	// lastColumn is the bit of [History.Columns] that stands for that number and all later ones.
	lastColumn = 63
)

// History holds the recent versions of an actor's numbers. It keeps the newest
// whole, and of the others only the numbers that have ever changed. It grows with
// the rate of change, so an actor that never changes holds one version.
//
// Invariant: size is 0 or a power of two, and count <= size.
type History struct {
	// cells has the newest version's numbers, and then a ring of size rows. A row
	// is a tick, and then the numbers of the columns.
	cells               []int64
	columns             uint64
	numbers, width      uint16
	size, newest, count int32
}

// row returns the version that lies back places before the newest.
func (h *History) row(back int32) []int64 {
	start := int(h.numbers) + int((h.newest-back)&(h.size-1))*int(h.width)
	return h.cells[start : start+int(h.width)]
}

// Push adds a copy of nums as the version in force from tick, which is later
// than that of any version so far. The history then reaches at least keep ticks back.
func (h *History) Push(tick uint64, nums []int64, keep uint64) {
	keep = max(keep, keptTicks)
	size, columns := h.size, h.columns
	if h.count == size && (h.count < 2 || uint64(size) < keep+2 && uint64(h.row(h.count - 2)[0])+keep > tick) {
		size = max(1, 2*size)
	}
	for i, was := range h.Latest() {
		if nums[i] != was {
			columns |= 1 << min(i, lastColumn)
		}
	}
	if size != h.size || columns != h.columns {
		h.reshape(len(nums), size, columns)
	}
	h.add(tick, nums)
}

func (h *History) add(tick uint64, nums []int64) {
	h.newest, h.count = (h.newest+1)&(h.size-1), min(h.count+1, h.size)
	copy(h.cells, nums)
	row, at := h.row(0), 1
	row[0] = int64(tick)
	for rest := h.columns; rest != 0; rest &= rest - 1 {
		row[at] = nums[bits.TrailingZeros64(rest)]
		at++
	}
	if at < len(row) {
		copy(row[at:], nums[lastColumn+1:])
	}
}

// reshape moves the versions to a ring of another size, or with more columns.
func (h *History) reshape(numbers int, size int32, columns uint64) {
	width := 1 + bits.OnesCount64(columns)
	if columns>>lastColumn != 0 {
		width += numbers - lastColumn - 1
	}
	old := *h
	*h = History{cells: make([]int64, numbers+int(size)*width), columns: columns, numbers: uint16(numbers), width: uint16(width), size: size}
	var scratch [24]int64
	for back := old.count - 1; back >= 0; back-- {
		row := old.row(back)
		h.add(uint64(row[0]), old.expand(row[1:], scratch[:0]))
	}
}

// expand returns the whole version of a row's numbers, in the memory of into if that has room.
func (h *History) expand(row, into []int64) []int64 {
	into = append(into[:0], h.Latest()...)
	for rest := h.columns; rest != 0; rest &= rest - 1 {
		into[bits.TrailingZeros64(rest)], row = row[0], row[1:]
	}
	if len(row) > 0 {
		copy(into[lastColumn+1:], row)
	}
	return into
}

// Latest returns the newest version. It is valid until the next Push.
func (h *History) Latest() []int64 { return h.cells[:h.numbers:h.numbers] }

// At returns a copy of the version that was in force at tick, in the memory of
// into if that has room, or nil if the version is forgotten.
func (h *History) At(tick uint64, into []int64) []int64 {
	if row := h.Row(tick); row != nil {
		return h.expand(row, into)
	}
	return nil
}

// Columns has a bit for each number that has ever changed. The highest stands for
// the 64th number and all later ones.
func (h *History) Columns() uint64 { return h.columns }

// Row is At for the numbers of the columns alone, and with no copy. The result is
// valid until the next Push.
func (h *History) Row(tick uint64) []int64 {
	// An actor that changes every tick is found at once.
	if back := uint64(h.row(0)[0]) - tick; back < uint64(h.count) {
		if row := h.row(int32(back)); uint64(row[0]) == tick {
			return row[1:]
		}
	}
	for back := range h.count {
		if row := h.row(back); uint64(row[0]) <= tick {
			return row[1:]
		}
	}
	return nil
}

// Prefetch asks for what a tick of a mover touches: the newest version, the next
// row, and those that clients have most likely acknowledged.
func (h *History) Prefetch() {
	prefetch.Slice(h.Latest())
	h.PrefetchRows()
}

// PrefetchRows is Prefetch without the newest version's other numbers.
func (h *History) PrefetchRows() {
	const before, after = 4, 1
	from, to := max(h.newest-before, 0), min(h.newest+after+1, h.size)
	prefetch.Slice(h.cells[int(h.numbers)+int(from)*int(h.width) : int(h.numbers)+int(to)*int(h.width)])
}
