package worldtest

import (
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/troupe-net/troupe/world"
)

// workPatience is how much real time the work of actors.Go gets before the ticks go on without it.
const workPatience = 5 * time.Second

// Until runs at least one tick, and on until done is true or the virtual time
// is up. It returns what done last did. Like Tick, it does not wait for the work of
// actors.Go. Use [Match.Await] for what must happen.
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
//
// After each tick it waits for the server's work of actors.Go, which so takes no virtual
// time. Work that takes over five real seconds is logged, and left to itself.
func (m *Match) Await(limit time.Duration, what string, done func() bool) {
	m.t.Helper()
	if !m.until(limit, m.working(m.step), done) {
		m.t.Fatalf("waited %v for %s%s", limit, what, list(m.hindrances()))
	}
}

// working returns a step that also waits for slow work.
func (m *Match) working(step func()) func() {
	return func() {
		step()
		n := m.driver.Working()
		for deadline := time.Now().Add(workPatience); n > m.lasting; n = m.driver.Working() {
			if time.Now().After(deadline) {
				m.config.Logger.Warn("the work of actors.Go is still running, and ticks go on without it", zap.Duration("waited", workPatience))
				break
			}
			time.Sleep(time.Millisecond)
		}
		m.lasting = n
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
