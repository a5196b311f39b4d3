package harness

import (
	"time"

	"github.com/troupe-net/troupe/bench/internal/workload"
)

const (
	tickPeriod = time.Second / workload.TickRate
	// MinTicksPerS is the rate that a match must hold, to count as on time.
	MinTicksPerS = 29.7
)

// pace measures one match's tick rate. Whole ticks alone would be off by up to one
// in a window, or 0.1 a second in 10 s. So the time since the last tick was due
// counts as a part of the next, though never as more than one: a match that is on
// time measures 30 wherever the window's ends fall, and one that stops earns nothing.
type pace struct {
	ticks int64
	// due is when the last of them was.
	due time.Time
	// mark is the progress at the last lap.
	mark float64
}

func (p *pace) tick(due time.Time) { p.ticks, p.due = p.ticks+1, due }

// lap returns the ticks since the last lap.
func (p *pace) lap(now time.Time) float64 {
	last := p.mark
	p.mark = float64(p.ticks) + min(float64(now.Sub(p.due))/float64(tickPeriod), 1)
	return p.mark - last
}
