package netcode

import "time"

// pacer says when a server must drain its socket if nobody polls it first.
//
// Invariant: after the first drain, safe lies in [minDrainInterval, pollPatience].
type pacer struct {
	lastDrain time.Time
	lastPoll  time.Time
	safe      time.Duration // How long the buffer takes to reach targetFill.
}

// drained records a drain that found the given share of the buffer in use.
func (p *pacer) drained(now time.Time, fill float64) {
	// The interval shrinks at once, but at most doubles: a lull between two
	// bursts says little about the next.
	safe := float64(min(2*p.safe, pollPatience))
	if fill > 0 {
		elapsed := max(now.Sub(p.lastDrain), minDrainInterval)
		safe = min(safe, float64(elapsed)*targetFill/fill)
	}
	p.lastDrain, p.safe = now, max(time.Duration(safe), minDrainInterval)
}

// next returns when the next drain is due.
func (p *pacer) next() time.Time {
	wait := unpolledDrainInterval
	if sincePoll := p.lastDrain.Sub(p.lastPoll); sincePoll < pollPatience {
		wait = max(wait, pollPatience-sincePoll)
	}
	return p.lastDrain.Add(min(wait, p.safe))
}
