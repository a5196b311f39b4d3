package worldtest

import (
	"slices"
	"time"

	"github.com/troupe-net/troupe/world"
)

// Until runs at least one tick, and on until done is true or the virtual time
// is up. It returns what done last did. Use [Match.Await] for what must happen.
func (m *Match) Until(limit time.Duration, done func() bool) bool {
	m.t.Helper()
	return m.until(limit, m.step, done)
}

func (m *Match) until(limit time.Duration, step func(), done func() bool) bool {
	m.t.Helper()
	for deadline := m.Now().Add(limit); ; {
		step()
		if m.checkFilters(); done() {
			return true
		}
		if !m.Now().Before(deadline) {
			return false
		}
	}
}

// Await runs at least one tick, and on until done is true. Once the virtual time is
// up it fails the test, with what it waited for, such as "the door to open".
func (m *Match) Await(limit time.Duration, what string, done func() bool) {
	m.t.Helper()
	if !m.until(limit, m.step, done) {
		m.t.Fatalf("waited %v for %s%s", limit, what, list(m.hindrances()))
	}
}

// End ends the match, as World.End does, and returns its [Match.Outcome].
func (m *Match) End(text string) world.Outcome {
	m.t.Helper()
	m.World.End(text)
	return m.Outcome()
}

// Outcome runs ticks until the match has ended, and fails the test if that takes a
// virtual minute. It waits for the game's saves in real time, up to the limit Save,
// and gives the clients two virtual seconds to hear of the end.
func (m *Match) Outcome() world.Outcome {
	m.t.Helper()
	m.Await(patience, "the match to end", func() bool { return m.World.Err() != nil })
	outcome := m.World.Wait()
	m.Until(2*time.Second, func() bool {
		return !slices.ContainsFunc(m.clients, func(c *Client) bool { return c.Err() == nil })
	})
	return outcome
}
