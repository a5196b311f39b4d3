package load

import (
	"math"
	"time"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/world/client"
)

// tally counts the joins and ends of the whole test.
type tally struct {
	joinMs                histogram
	failures, disconnects map[reasons.Reason]int
	firstErrors           map[reasons.Reason]string
}

func newTally() tally {
	return tally{failures: map[reasons.Reason]int{}, disconnects: map[reasons.Reason]int{}, firstErrors: map[reasons.Reason]string{}}
}

// seat holds one client's totals in the measured window, over all its stays.
type seat struct {
	connected              time.Duration
	down, up               uint64
	predicted, corrections uint64
	// The server went on by ticks in ticking. Both count from one change of its tick
	// to another, so that neither the window's ends nor a quiet match distort the rate.
	ticks   uint64
	ticking time.Duration
}

// readings is what one driver saw. All but drops are of the measured window.
type readings struct {
	roundTripMs, lossPct, lateMs histogram
	busy                         time.Duration
	drops                        map[reasons.Reason]uint64
}

// read takes in a client's statistics after one of its frames.
func (r *readings) read(s *stay, stats client.Stats, now time.Time) {
	r.roundTripMs.add(ms(stats.RoundTrip))
	r.lossPct.add(100 * stats.Loss)
	last, lastAt, seat := s.last, s.lastAt, s.seat
	if s.last, s.lastAt = stats, now; lastAt.IsZero() {
		return
	}
	seat.connected += now.Sub(lastAt)
	seat.down += stats.BytesReceived - last.BytesReceived
	seat.up += stats.BytesSent - last.BytesSent
	if !s.skims { // It has no states to compare its prediction with.
		seat.predicted += stats.PredictedTicks - last.PredictedTicks
		seat.corrections += stats.Corrections - last.Corrections
	}
	if stats.ServerTick > last.ServerTick {
		if !s.tickAt.IsZero() {
			seat.ticks += stats.ServerTick - last.ServerTick
			seat.ticking += now.Sub(s.tickAt)
		}
		s.tickAt = now
	}
}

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
			return round(min(math.Expm1(float64(bucket)*math.Log1p(growth))*resolution/growth, h.most))
		}
	}
	return 0
}

func (h *histogram) percentiles() Percentiles {
	return Percentiles{P50: h.percentile(50), P90: h.percentile(90), P99: h.percentile(99), Max: round(h.most)}
}

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func round(v float64) float64 { return math.Round(100*v) / 100 }

// ratio divides and rounds. Out of nothing it is zero, since JSON has no NaN.
func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return round(part / whole)
}
