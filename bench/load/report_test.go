package load

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/world/client"
)

func TestPercentilesAreWithinOnePercent(t *testing.T) {
	var odd, all histogram
	assert.Zero(t, all.percentiles())
	for v := 1.0; v < 1000; v += 2 {
		odd.add(v)
		all.add(v + 1)
	}
	all.merge(&odd)
	got := all.percentiles()
	assert.InEpsilon(t, 500, got.P50, 0.011)
	assert.InEpsilon(t, 900, got.P90, 0.011)
	assert.InEpsilon(t, 990, got.P99, 0.011)
	assert.Equal(t, 1000.0, got.Max)
}

func TestFiguresAreOfTheWindowAlone(t *testing.T) {
	config, tally := Config{Clients: 3}.withDefaults(), newTally()
	seats, d := make([]seat, 3), newDriver(config.FrameRate, 0, nil)
	for i, framesPerTick := range []uint64{1, 1, 4} {
		s, now := &stay{seat: &seats[i], skims: i == 0}, time.Unix(1, 0)
		for n := uint64(1002); n <= 1202; n++ { // Much happened before the window.
			d.read(s, client.Stats{
				RoundTrip: 40 * time.Millisecond, BytesReceived: 100 * n, BytesSent: 10 * n,
				ServerTick: n / framesPerTick, PredictedTicks: n, Corrections: n / 100,
			}, now)
			now = now.Add(time.Second / 20)
		}
		tally.joinMs.add(12)
	}
	tally.failures[reasons.Overloaded], tally.failures[noToken], d.drops[reasons.Stale] = 2, 1, 5
	d.busy = 4 * time.Second
	d.lateMs.add(2)

	assert.Equal(t, `Clients            0 of 3 connected, after measuring for 10.0 s
Joins              3
Failed joins       1 no_token, 2 overloaded
Disconnects        none
Join time, ms      12.0 at p50, 12.0 at p90, 12.0 at p99, 12.0 at most
Round trip, ms     40.0 at p50, 40.0 at p90, 40.0 at p99, 40.0 at most
Loss, %            0.0 at p50, 0.0 at p90, 0.0 at p99, 0.0 at most
Bytes per client   2000 down and 200 up a second
Corrections        4 in 400 predicted ticks
Server ticks       20.0 a second, 5.0 for the slowest client
Clients' drops     5 stale
Driver             40% busy and 2.0 ms late at p99, so it kept up
`, summarise(config, 10*time.Second, &tally, seats, []*driver{d}).String())
}

func TestTheDriverIsTheLimitIfOneGoroutineIsBusyOrLate(t *testing.T) {
	limited := func(busy time.Duration, lateMs float64) bool {
		idle, d, tally := newDriver(30, 0, nil), newDriver(30, 0, nil), newTally()
		d.busy = busy
		d.lateMs.add(lateMs)
		return summarise(Config{FrameRate: 30}, 100*time.Second, &tally, nil, []*driver{d, idle}).DriverLimited
	}
	assert.False(t, limited(89*time.Second, 24))
	assert.True(t, limited(90*time.Second, 0))
	assert.True(t, limited(0, 26))
}
