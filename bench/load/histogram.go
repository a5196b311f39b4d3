package load

import (
	"math"

	"github.com/troupe-net/troupe/internal/figure"
)

// A histogram tells values apart to within resolution or the share growth, whichever is more.
const resolution, growth = 0.001, 0.01

// histogram counts values that are not negative. Its size does not depend on their number.
type histogram struct {
	counts []int
	total  int
	most   float64
}

func (h *histogram) add(v float64) {
	v = max(v, 0)
	h.addTo(int(math.Ceil(math.Log1p(v*growth/resolution)/math.Log1p(growth))), 1)
	h.most = max(h.most, v)
}

func (h *histogram) addTo(bucket, n int) {
	for len(h.counts) <= bucket {
		h.counts = append(h.counts, 0)
	}
	h.counts[bucket] += n
	h.total += n
}

func (h *histogram) merge(other *histogram) {
	for bucket, n := range other.counts {
		h.addTo(bucket, n)
	}
	h.most = max(h.most, other.most)
}

// percentile returns the upper end of the bucket that holds a percentile, or zero if all are empty.
func (h *histogram) percentile(p int) float64 {
	below := 0
	for bucket, n := range h.counts {
		if below += n; below*100 >= h.total*p {
			return figure.Round(min(math.Expm1(float64(bucket)*math.Log1p(growth))*resolution/growth, h.most), digits)
		}
	}
	return 0
}

func (h *histogram) percentiles() Percentiles {
	return Percentiles{P50: h.percentile(50), P90: h.percentile(90), P99: h.percentile(99), Max: figure.Round(h.most, digits)}
}
