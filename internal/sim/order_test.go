package sim

import (
	"fmt"
	"slices"
)

// delivery is one call on one channel.
type delivery struct {
	*call
	// owed says that it must run.
	owed, ran bool
}

// sequence is the calls of one direction of a channel, in the order that they are sent.
type sequence struct{ calls []*delivery }

// add puts a call last, but for the queued calls of its own tick (O4, O8).
func (q *sequence) add(c *call, owed bool) {
	at := len(q.calls)
	for !c.is(queued) && at > 0 && q.calls[at-1].is(queued) && q.calls[at-1].tick == c.tick {
		at--
	}
	q.calls = slices.Insert(q.calls, at, &delivery{call: c, owed: owed})
}

// firstOwed returns the first of n calls that must run and has not, or nil.
func (q *sequence) firstOwed(n int) *delivery {
	for _, d := range q.calls[:n] {
		if d.owed && !d.ran {
			return d
		}
	}
	return nil
}

// run notes that a call runs, and names the rule that this breaks, if any.
func (q *sequence) run(s *simulation, c *call) string {
	at := slices.IndexFunc(q.calls, func(d *delivery) bool { return d.call == c })
	if at < 0 {
		return "R1, V3: it is not for this channel"
	}
	if q.calls[at].ran {
		return "O1: it has run before"
	}
	q.calls[at].ran = true
	for _, d := range q.calls[at+1:] {
		switch {
		case !d.ran:
		case c.is(reliable) && d.is(reliable|ordered):
			return fmt.Sprintf("O2, O7: the later %v has run", d)
		case !c.is(reliable) && c.is(queued) == d.is(queued):
			return fmt.Sprintf("O6: the later %v has run", d)
		default:
			s.countIf(c.is(reliable), callPassed)
		}
	}
	for _, d := range q.calls[:at] {
		if c.is(reliable|ordered) && d.is(reliable) && d.owed && !d.ran {
			return fmt.Sprintf("O2, O7: the earlier %v has not run", d)
		}
	}
	return ""
}
