package load

import (
	"time"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/figure"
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
	r.roundTripMs.add(figure.Ms(stats.RoundTrip))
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
