package client

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// timeline is a clock, a server and the link between them. Times are in seconds.
// Unlike in worldtest, frames need not fall on ticks.
type timeline struct {
	t *testing.T
	clock
	random *rand.Rand
	// frame returns the length of the next.
	frame func() float64
	// pace is the share of its ticks that the server manages, way the delay in each
	// direction, and jitter by how much a packet may be sooner or later than that.
	pace, way, jitter float64

	now float64
	// served is the server's last tick, and progress how much of the next has passed.
	served   uint64
	progress float64
	down, up []transit
	reading  reading
	// ran is the client's last tick.
	ran uint64
	tally
}

// transit is a packet with a tick's state or input.
type transit struct {
	tick              uint64
	arrive, roundTrip float64
}

// tally is what has happened during one run.
type tally struct {
	ticks, late, jumps, starved int
	// lead is the most ticks that the client has run beyond the server, and wait the most
	// seconds from its running a tick to the frame that had the server's state for that.
	lead int
	wait float64
	// slowest and fastest are the speeds of the view, in nominal ticks per tick.
	slowest, fastest float64
	ranAt            map[uint64]float64
}

func newTimeline(t *testing.T, rate, roundTrip float64, frame func() float64) *timeline {
	l := &timeline{t: t, random: rand.New(rand.NewPCG(1, 2)), frame: frame, pace: 1, way: roundTrip / 2, served: 1000, progress: 0.37}
	l.clock = clock{rate: rate, delay: max(0.1*rate, 2)}
	l.run(3)
	return l
}

func instant(seconds float64) time.Time {
	return time.Unix(1_700_000_000, 0).Add(time.Duration(seconds * float64(time.Second)))
}

func (l *timeline) send(line []transit, tick uint64, at float64) []transit {
	at += l.way + l.jitter*(2*l.random.Float64()-1)
	if len(line) > 0 {
		at = max(at, line[len(line)-1].arrive)
	}
	return append(line, transit{tick, at, 2 * (l.way + l.jitter)})
}

// serve runs the server and the link for some time.
func (l *timeline) serve(seconds float64) {
	l.now += seconds
	for l.progress += seconds * l.rate * l.pace; l.progress >= 1; {
		l.progress--
		l.served++
		at := l.now - l.progress/(l.rate*l.pace)
		for ; len(l.up) > 0 && l.up[0].arrive <= at; l.up = l.up[1:] {
			if l.up[0].tick < l.served {
				l.late++
			}
		}
		l.down = l.send(l.down, l.served, at)
	}
	for ; len(l.down) > 0 && l.down[0].arrive <= l.now; l.down = l.down[1:] {
		state := l.down[0]
		l.reading = reading{
			heard: state.tick, heardAt: instant(state.arrive), limit: state.tick + uint64(l.rate),
			roundTrip: time.Duration(state.roundTrip * float64(time.Second)),
		}
		if at, ok := l.ranAt[state.tick]; ok {
			l.wait = max(l.wait, l.now-at)
		}
	}
}

// update runs a frame that comes some time after the last.
func (l *timeline) update(after float64) {
	if l.serve(after); l.reading.heard == 0 {
		return
	}
	ahead, view := l.ahead, l.view
	through, jumped := l.advance(instant(l.now), l.reading)
	l.view = l.nextView
	require.GreaterOrEqual(l.t, l.ahead.minus(ahead), 0.0, "the client's tick goes back")
	require.True(l.t, l.view.minus(view) >= 0 || l.view.whole >= l.reading.heard, "what is shown goes back")
	require.LessOrEqual(l.t, through, l.reading.limit)
	if jumped {
		l.jumps, l.ran = l.jumps+1, max(l.ran, through-1)
	}
	for l.ran < through {
		l.ran++
		l.ticks, l.ranAt[l.ran], l.up = l.ticks+1, l.now, l.send(l.up, l.ran, l.now)
	}
	if l.view.whole >= l.reading.heard {
		l.starved++
	}
	speed := l.view.minus(view) / (after * l.rate)
	l.lead, l.slowest, l.fastest = max(l.lead, int(int64(l.ran-l.served))), min(l.slowest, speed), max(l.fastest, speed)
}

func (l *timeline) run(seconds float64) tally {
	l.tally = tally{slowest: math.Inf(1), ranAt: map[uint64]float64{}}
	for end := l.now + seconds; l.now < end; {
		l.update(l.frame())
	}
	return l.tally
}

// keepsStep expects that for some time each tick is run, none late, and that the
// view is steady and has states to lie between.
func (l *timeline) keepsStep(seconds, wobble float64) tally {
	l.t.Helper()
	got := l.run(seconds)
	assert.InDelta(l.t, seconds*l.rate*l.pace, got.ticks, 4, "ticks")
	assert.Zero(l.t, got.late, "late ticks")
	assert.Zero(l.t, got.jumps, "jumps")
	assert.Zero(l.t, got.starved, "frames with no state ahead of the view")
	assert.InDelta(l.t, l.pace, got.slowest, wobble, "the view's least speed")
	assert.InDelta(l.t, l.pace, got.fastest, wobble, "the view's greatest speed")
	return got
}

// atAnyFrameRate runs a test at several rates of ticks and of frames, with a round trip of 150 ms.
func atAnyFrameRate(t *testing.T, test func(t *testing.T, l *timeline)) {
	for _, rate := range []float64{30, 60} {
		for _, frames := range []float64{20, 30, 60, 144} {
			t.Run(fmt.Sprintf("%vHz,%vfps", rate, frames), func(t *testing.T) {
				// A screen is never quite in time with the server.
				test(t, newTimeline(t, rate, 0.15, func() float64 { return 1.001 / frames }))
			})
		}
	}
}

func TestT3_TheClockKeepsStepAtAnyFrameRateAndLeadsByNoMoreThanItMust(t *testing.T) {
	atAnyFrameRate(t, func(t *testing.T, l *timeline) {
		got := l.keepsStep(60, 0.01)
		assert.LessOrEqual(t, float64(got.lead), l.way*l.rate+max(l.frame()*l.rate, 1)+1.5)
		if l.frame() < 0.6/l.rate {
			assert.LessOrEqual(t, got.wait, 2*l.way+2/l.rate, "a state comes within a round trip and two ticks")
		}
	})
}

func TestT3_TheClockKeepsStepWithUnevenFrames(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for name, frame := range map[string]func() float64{
		"4 to 50 ms":  func() float64 { return 0.004 + 0.046*random.Float64() },
		"17 or 33 ms": func() float64 { return float64(1+random.IntN(2)) / 60 },
	} {
		t.Run(name, func(t *testing.T) { newTimeline(t, 30, 0.15, frame).keepsStep(60, 0.01) })
	}
}

func TestT3_AHitchCostsOnlyTheTicksWithinIt(t *testing.T) {
	atAnyFrameRate(t, func(t *testing.T, l *timeline) {
		l.run(1)
		l.update(0.1)
		assert.LessOrEqual(t, float64(l.run(1).late), 0.1*l.rate)
		l.run(5)
		l.keepsStep(5, 0.01)
	})
}

func TestT3_TheClockKeepsStepUnderJitter(t *testing.T) {
	atAnyFrameRate(t, func(_ *testing.T, l *timeline) {
		l.jitter = 0.02
		l.run(3)
		l.keepsStep(60, 0.26)
	})
}

func TestT3_TheClockFollowsAStepInLatency(t *testing.T) {
	atAnyFrameRate(t, func(t *testing.T, l *timeline) {
		for _, way := range []float64{0.01, 0.06, 0.2, 0.075, 0} {
			rises := way > l.way
			l.way = way
			if late := l.run(3).late; rises {
				assert.Less(t, float64(late), 1.5*l.rate)
			} else {
				assert.Zero(t, late)
			}
			got := l.keepsStep(3, 0.05)
			assert.LessOrEqual(t, float64(got.lead), way*l.rate+max(l.frame()*l.rate, 1)+1.5)
		}
	})
}

func TestT3_TheClockFollowsAServerThatSlowsAndRecovers(t *testing.T) {
	for _, pace := range []float64{0.95, 2.0 / 3, 0.5} {
		t.Run(fmt.Sprintf("%.2f", pace), func(t *testing.T) {
			atAnyFrameRate(t, func(t *testing.T, l *timeline) {
				l.pace = pace
				slowing := l.run(4)
				assert.Zero(t, slowing.late)
				assert.Less(t, float64(slowing.lead), 0.6*l.rate)
				assert.LessOrEqual(t, float64(l.keepsStep(20, 0.2).lead), 2*l.way*l.rate+max(l.frame()*l.rate, 1)+3)
				l.pace = 1
				assert.Zero(t, l.run(3).late, "late ticks as it recovers")
				l.keepsStep(5, 0.01)
			})
		})
	}
}

func TestT3_TheClockAllowsForDrift(t *testing.T) {
	for _, pace := range []float64{0.998, 1.002} {
		l := newTimeline(t, 30, 0.15, func() float64 { return 1.0 / 60 })
		l.pace = pace
		assert.LessOrEqual(t, l.keepsStep(600, 0.01).lead, 4)
	}
}

func TestT3_TheClockWaitsForAFrozenServer(t *testing.T) {
	atAnyFrameRate(t, func(t *testing.T, l *timeline) {
		l.pace = 0
		assert.EqualValues(t, l.rate, l.run(8).lead)
		l.pace = 1
		assert.Zero(t, l.run(4).late)
		l.keepsStep(5, 0.05)
	})
}

func TestT3_TheClockJumpsToThePresentAfterAStall(t *testing.T) {
	atAnyFrameRate(t, func(t *testing.T, l *timeline) {
		l.run(0)
		l.update(60)
		assert.Equal(t, 1, l.jumps)
		assert.Equal(t, 1, l.ticks)
		assert.LessOrEqual(t, l.run(0.5).late, 1, "the tick that it jumps to has begun already")
		l.keepsStep(5, 0.01)
	})
}

func TestTheClockSendsInputEarlierTheMoreIsLost(t *testing.T) {
	for _, loss := range []float64{0.01, 0.05, 0.1, 0.15, 0.25} {
		assert.Less(t, math.Pow(loss, math.Floor(margin(1, loss))), 0.005, "the share of late inputs, with a loss of %v", loss)
	}
}

func TestAMomentLosesNoPrecisionInALongMatch(t *testing.T) {
	start := moment{whole: 1 << 60, part: 0.75}
	assert.Equal(t, moment{1<<60 + 1, 0.25}, start.plus(0.5))
	assert.Equal(t, -2.875, start.plus(-2.875).minus(start))
	assert.Equal(t, moment{}, moment{whole: 1}.plus(-5), "it stops at zero")
}

func TestTheClockStartsInPlaceInALongMatch(t *testing.T) {
	const heard = 1<<60 + 71
	c := clock{rate: 30, delay: 3}
	c.advance(instant(0), reading{heard: heard, heardAt: instant(0)})
	assert.Equal(t, moment{heard + 1, 0.25}, c.ahead)
	assert.Equal(t, moment{whole: heard - 3}, c.view)
}
