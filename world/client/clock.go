package client

import (
	"math"
	"time"
)

const (
	// maxCatchUp is how many ticks behind the client may be before it jumps.
	maxCatchUp = 8
	// The change of speed for each tick of error. To be late costs input, and to
	// be early only delay, so the clock hurries more readily than it waits.
	hurry, dawdle = 0.25, 0.1
	// topSpeed is in the match's nominal ticks per tick.
	topSpeed = 1.25
	// paceWindow is over how long the server's pace is measured. One above
	// fullPace is taken for jitter.
	paceWindow = 500 * time.Millisecond
	fullPace   = 0.9
	// maxFrame is the longest frame, in ticks, for which the lead allows.
	maxFrame = 4
)

// moment is a time in ticks. Apart, whole and part lose no precision however
// long the match. Invariant: 0 <= part < 1.
type moment struct {
	whole uint64
	part  float64
}

func (m moment) plus(ticks float64) moment {
	sum := m.part + ticks
	whole := math.Floor(sum)
	if whole < 0 && uint64(-whole) > m.whole {
		return moment{}
	}
	return moment{m.whole + uint64(int64(whole)), sum - whole}
}

func (m moment) minus(o moment) float64 { return float64(int64(m.whole-o.whole)) + m.part - o.part }

// reading is what the connection knows of the server's time.
type reading struct {
	// heard is the server's newest tick, and heardAt when it came.
	heard     uint64
	heardAt   time.Time
	roundTrip time.Duration
	loss      float64
	// limit is the last tick that the client may run, or 0 for any.
	limit uint64
}

// clock follows the server's ticks with two hands. One runs ahead, so that what
// the client stamps with a tick arrives just before it. The other runs behind,
// so that it lies between states that have arrived. Neither goes back, except
// from beyond the newest state, which changes nothing that is shown.
type clock struct {
	// rate is the match's ticks per second, and delay how many ticks view is behind what arrives.
	rate, delay float64
	ahead, view moment
	last        time.Time
	// frame is the longest recent time between updates, in ticks.
	frame float64
	// nextView is where view is once the update is over. Until then it is what the player last saw.
	nextView moment

	server
}

// server estimates which of the server's ticks is arriving, and how fast they come.
type server struct {
	heard    uint64
	anchor   moment
	anchorAt time.Time
	// paces holds the server's ticks per nominal tick, in the last two windows.
	// The present window began with the tick mark.
	paces  [2]float64
	mark   uint64
	markAt time.Time
}

// pace is slow to believe that the server has slowed, and quick that it has recovered.
func (s *server) pace() float64 {
	if pace := max(s.paces[0], s.paces[1]); pace < fullPace {
		return pace
	}
	return 1
}

func (s *server) arriving(at time.Time, rate float64) moment {
	return s.anchor.plus(at.Sub(s.anchorAt).Seconds() * rate * s.pace())
}

// hear believes a tick that comes early at once, and one that is late by degrees.
func (s *server) hear(tick uint64, at time.Time, rate float64) {
	switch {
	case s.anchorAt.IsZero():
		*s = server{heard: tick, anchor: moment{whole: tick}, anchorAt: at, paces: [2]float64{1, 1}, mark: tick, markAt: at}
		return
	case tick <= s.heard:
		return
	}
	expected := s.arriving(at, rate)
	off := moment{whole: tick}.minus(expected)
	if off < 0 && off > -maxCatchUp {
		off *= min(dawdle*float64(tick-s.heard), 1)
	}
	s.heard, s.anchor, s.anchorAt = tick, expected.plus(off), at
	if span := at.Sub(s.markAt); span >= paceWindow {
		s.paces = [2]float64{float64(tick-s.mark) / (span.Seconds() * rate), s.paces[0]}
		s.mark, s.markAt = tick, at
	}
}

// margin returns how many ticks early input is due. It may leave a frame late, and
// each further tick lets another packet make up for a lost one, so that about one
// input in 200 is late at worst. With no loss it is as much as still brings a
// correction within a round trip and two ticks.
func margin(frame, loss float64) float64 {
	const rounding = 0.25
	switch {
	case loss < 0.0001: // None of the last few hundred packets was lost.
		return max(frame, 1) + rounding
	case loss < 0.07:
		return frame + 1 + rounding
	case loss < 0.17:
		return frame + 2 + rounding
	}
	return frame + 3 + rounding
}

// advance returns the newest tick whose time has come, and whether the clock jumped to it.
func (c *clock) advance(now time.Time, r reading) (tick uint64, jumped bool) {
	c.hear(r.heard, r.heardAt, c.rate)
	elapsed, pace := max(now.Sub(c.last).Seconds(), 0)*c.rate, c.pace()
	stalled := c.last.IsZero() || elapsed > maxCatchUp
	if c.last.IsZero() {
		c.frame = 1
	} else if frame := min(elapsed, maxFrame); !stalled {
		const forgetting = 0.01 // For each tick.
		c.frame = max(frame, c.frame-(c.frame-frame)*forgetting*elapsed)
	}
	arriving := c.arriving(now, c.rate)
	// A slow server may recover at any time. It then runs at its full rate for a
	// round trip before the client can answer, and the hand lags until the pace is known.
	lead := r.roundTrip.Seconds()*c.rate + margin(c.frame, r.loss) + (1-pace)/hurry
	was := c.ahead
	c.ahead, jumped = steer(c.ahead, arriving.plus(lead), elapsed, pace, stalled)
	if r.limit != 0 && c.ahead.whole > r.limit {
		if c.ahead = (moment{whole: r.limit}); c.ahead.minus(was) < 0 {
			c.ahead = was
		}
	}
	if c.ahead.whole < r.heard {
		c.ahead = moment{whole: r.heard}
	}
	behind := arriving.plus(-c.delay)
	if c.view.whole > r.heard && c.view.minus(behind) > c.delay+maxCatchUp {
		// The server has stood still while the view ran on, showing the same states.
		c.view = moment{whole: r.heard}
	}
	if c.nextView, _ = steer(c.view, behind, elapsed, pace, stalled); stalled {
		c.view = c.nextView
	}
	c.last = now
	return c.ahead.whole, jumped
}

// steer moves a hand towards where it should be, or jumps there if it is far behind.
func steer(hand, target moment, elapsed, pace float64, stalled bool) (_ moment, jumped bool) {
	if behind := target.minus(hand); stalled || behind > maxCatchUp {
		if behind > 0 {
			hand = target // Adding the distance would round a long jump.
		}
		return hand, true
	}
	off, gain := target.minus(hand)-elapsed*pace, dawdle
	if off > 0 {
		gain = hurry
	}
	return hand.plus(min(max(elapsed*pace+off*min(gain*elapsed, 1), 0), topSpeed*elapsed)), false
}
