package harness

import (
	"math/bits"
	"time"
)

// precision is how many leading bits of a duration tell its bucket.
const precision = 8

// histogram counts durations to a microsecond or 1%, whichever is more. Its size
// is fixed, so that a long run does not add to the memory that it measures.
type histogram struct {
	total int64
	sum   time.Duration
	// counts is indexed by the number of bits that were cut off, and then by what was left.
	counts [32][1 << precision]uint32
}

func (h *histogram) add(d time.Duration) {
	us := uint64(min(max(d, 0), time.Hour) / time.Microsecond)
	cut := max(bits.Len64(us)-precision, 0)
	h.counts[cut][us>>cut]++
	h.total, h.sum = h.total+1, h.sum+d
}

// percentile returns the upper end of the bucket that holds a percentile, or zero if all are empty.
func (h *histogram) percentile(p int64) time.Duration {
	var below int64
	for cut := range h.counts {
		for lead, n := range &h.counts[cut] {
			if below += int64(n); n > 0 && below*100 >= h.total*p {
				return time.Duration(lead+1) << cut * time.Microsecond
			}
		}
	}
	return 0
}
