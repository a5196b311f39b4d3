package harness

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// rateOf measures a window of a match that runs the ticks that runs accepts, each on time.
func rateOf(opens, length time.Duration, runs func(tick int) bool) float64 {
	var p pace
	zero, tick := time.Unix(1, 0), 0
	lapAt := func(at time.Duration) float64 {
		for ; time.Duration(tick)*tickPeriod <= at; tick++ {
			if runs(tick) {
				p.tick(zero.Add(time.Duration(tick) * tickPeriod))
			}
		}
		return p.lap(zero.Add(at))
	}
	lapAt(opens)
	return lapAt(opens+length) / length.Seconds()
}

func TestARateDoesNotDependOnWhereTheWindowFalls(t *testing.T) {
	for opens := time.Second; opens < time.Second+2*tickPeriod; opens += 3 * time.Millisecond {
		for _, length := range []time.Duration{10*time.Second - 7*time.Millisecond, 10 * time.Second, 10*time.Second + 11*time.Millisecond} {
			assert.InDelta(t, 30, rateOf(opens, length, func(int) bool { return true }), 0.001)
			assert.InDelta(t, 29.6, rateOf(opens, length, func(tick int) bool { return tick < 100 || tick >= 104 }), 0.001)
			assert.InDelta(t, 15, rateOf(opens, length, func(tick int) bool { return tick < 180 }), 0.25, "it stops halfway")
			assert.Zero(t, rateOf(opens, length, func(tick int) bool { return tick < 10 }))
		}
	}
}
