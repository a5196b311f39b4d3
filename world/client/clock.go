package client

import "time"

const (
	// margin is how many ticks the client leads by beyond the round trip: one
	// so that its packet comes before its tick and not during it, and the rest
	// for frames that fall unevenly.
	margin = 2.25
	// maxCatchUp is how many ticks behind the client may be before it jumps.
	maxCatchUp = 8
	// gain is the change of speed for each tick of error.
	gain = 0.1
)

// clock steers the client's ticks by the server's, so that what the client
// stamps with a tick arrives just before it.
type clock struct {
	// whole and part are the client's position in ticks. Apart, they lose no
	// precision however long the match.
	whole uint64
	part  float64
	last  time.Time
}

// advance returns the newest tick whose time has come, and whether the clock
// jumped to it.
func (c *clock) advance(now time.Time, rate int, heard uint64, heardAt time.Time, roundTrip time.Duration) (tick uint64, jumped bool) {
	elapsed := max(now.Sub(c.last).Seconds(), 0) * float64(rate)
	// target is where the client should be, relative to whole.
	target := float64(int64(heard-c.whole)) + (now.Sub(heardAt)+roundTrip).Seconds()*float64(rate) + margin
	if jumped = c.last.IsZero() || target-c.part > maxCatchUp || elapsed > maxCatchUp; jumped {
		c.part = max(c.part, target)
	} else {
		c.part += elapsed * min(max(1+gain*(target-c.part-elapsed), 0.25), 1.25)
	}
	c.last, c.whole, c.part = now, c.whole+uint64(c.part), c.part-float64(uint64(c.part))
	c.whole = max(c.whole, heard)
	return c.whole, jumped
}
