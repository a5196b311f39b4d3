package emulate

import (
	"errors"
	"fmt"
	"time"
)

// Conditions describes one direction of a network. The zero value is perfect.
type Conditions struct {
	// Loss is the chance, from 0 to 1, that a datagram is lost.
	Loss float64
	// Duplicate is the chance that a datagram arrives twice.
	Duplicate float64
	// Reorder is the chance that a datagram is held back for a further 50 to
	// 100 ms, while later ones pass it.
	Reorder float64
	// Delay is the one-way latency.
	Delay time.Duration
	// Jitter varies each delay evenly by up to this much either way, though not
	// below zero. It never reorders: a datagram waits for the one before it.
	Jitter time.Duration
	// Rate limits payload bytes per second, and 0 means no limit. Datagrams
	// queue for their turn, and one that would wait over 250 ms is dropped.
	Rate int
}

// Validate reports every field that is out of range.
func (c Conditions) Validate() error {
	var rate error
	if c.Rate < 0 {
		rate = fmt.Errorf("the Rate is %d; give bytes per second, or 0 for no limit", c.Rate)
	}
	return errors.Join(
		checkChance("Loss", c.Loss), checkChance("Duplicate", c.Duplicate), checkChance("Reorder", c.Reorder),
		checkDelay("Delay", c.Delay), checkDelay("Jitter", c.Jitter), rate,
	)
}

func checkChance(name string, p float64) error {
	if p >= 0 && p <= 1 {
		return nil
	}
	return fmt.Errorf("the %s is %v; give a chance from 0 to 1, such as 0.05 for 5%%", name, p)
}

func checkDelay(name string, d time.Duration) error {
	if d >= 0 && d <= maxDelay {
		return nil
	}
	return fmt.Errorf("the %s is %v; give a duration from 0 to %v", name, d, maxDelay)
}
