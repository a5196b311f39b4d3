package frame

import (
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/prefetch"
)

// keptTicks is how far back a history reaches at least, for the sake of baselines.
const keptTicks = limits.Baselines - 2

// History holds the recent versions of an actor's numbers. It grows with the
// rate of change, so an actor that never changes holds one.
//
// Invariant: size is 0 or a power of two, and count <= size.
type History struct {
	slots                      []int64 // Each slot is a tick, and then the numbers.
	width, size, newest, count int32
}

// slot returns the version that lies back places before the newest.
func (h *History) slot(back int32) []int64 {
	start := ((h.newest - back) & (h.size - 1)) * h.width
	return h.slots[start : start+h.width : start+h.width]
}

// Push adds a copy of nums as the version in force from tick, which is later
// than that of any version so far. The history then reaches at least keep ticks back.
func (h *History) Push(tick uint64, nums []int64, keep uint64) {
	keep = max(keep, keptTicks)
	if h.count == h.size && (h.count < 2 || uint64(h.size) < keep+2 && uint64(h.slot(h.count - 2)[0])+keep > tick) {
		h.grow(int32(len(nums)) + 1)
	}
	h.newest = (h.newest + 1) & (h.size - 1)
	h.count = min(h.count+1, h.size)
	slot := h.slot(0)
	slot[0] = int64(tick)
	copy(slot[1:], nums)
}

func (h *History) grow(width int32) {
	size := max(1, 2*h.size)
	slots := make([]int64, 0, size*width)
	for back := h.count - 1; back >= 0; back-- {
		slots = append(slots, h.slot(back)...)
	}
	*h = History{slots: slots[:cap(slots)], width: width, size: size, newest: h.count - 1, count: h.count}
}

// Latest returns the newest version. It is valid until the next Push.
func (h *History) Latest() []int64 { return h.slot(0)[1:] }

// At returns the version that was in force at tick, or nil if that is
// forgotten. It is valid until the next Push.
func (h *History) At(tick uint64) []int64 {
	// An actor that changes every tick is found at once.
	if back := uint64(h.slot(0)[0]) - tick; back < uint64(h.count) {
		if slot := h.slot(int32(back)); uint64(slot[0]) == tick {
			return slot[1:]
		}
	}
	for back := range h.count {
		if slot := h.slot(back); uint64(slot[0]) <= tick {
			return slot[1:]
		}
	}
	return nil
}

// Prefetch asks for the versions that a tick of a mover touches: the next, and
// those that clients have most likely acknowledged.
func (h *History) Prefetch() {
	for back := int32(-1); back < min(h.count, 3) && h.size > 0; back++ {
		prefetch.Slice(h.slot(back))
	}
}

// PrefetchAges asks for the newest version, and those that lie two numbers of ticks
// before it if the actor changes in each.
func (h *History) PrefetchAges(a, b uint64) {
	for _, back := range [...]uint64{0, a, b} {
		if back < uint64(h.count) {
			prefetch.Slice(h.slot(int32(back)))
		}
	}
}
