package worldtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxListed bounds the lines of one kind in a failure.
const maxListed = 12

// Settled reports whether no message or call waits, and all arrivals, ends,
// reliable calls and state have been acknowledged. Timers do not count.
func (m *Match) Settled() bool {
	return !slices.ContainsFunc(m.clients, func(c *Client) bool { return c.unsettled() != "" }) && len(m.driver.Unsettled()) == 0
}

// unsettled says what the client has under way, or "".
func (c *Client) unsettled() string {
	switch {
	case c.Link.isCut():
		if c.ServerErr() == nil && c.match.World.Err() == nil {
			return "has a cut link, which the server has yet to find dead"
		}
	case c.Err() != nil:
	case !c.Stats().Settled:
		return "has news to handle, or calls or predictions that the server has not confirmed"
	case c.Link.carriesCalls():
		return "has a call on its link"
	}
	return ""
}

// Settle runs at least one tick, and on until the match is settled. After a virtual
// minute it fails the test, and names what keeps changing or is not acknowledged.
//
// It waits for the work of actors.Go as [Match.Await] does. It does not wait for
// timers, nor for what a later Tick hook will do; use Await for those.
func (m *Match) Settle() {
	m.t.Helper()
	m.settle(m.step, "ConvergePaused is for a game that never rests")
}

func (m *Match) settle(step func(), advice string) {
	m.t.Helper()
	if m.until(patience, m.working(step), m.Settled) {
		return
	}
	waiting := m.driver.Unsettled()
	for _, c := range m.clients {
		if why := c.unsettled(); why != "" {
			waiting = append(waiting, c.Name+" "+why)
		}
	}
	changes, traffic := m.watch(step)
	if advice = "\n" + advice; len(changes) == 0 {
		advice = ""
	}
	m.t.Fatalf("the match has not settled after %v:%s%s", patience, list(changes)+list(traffic)+list(waiting)+list(m.hindrances()), advice)
}

// watch runs ticks for a second, and returns what changed and which calls were sent.
func (m *Match) watch(step func()) (changes, traffic []string) {
	calls := make([]map[string]bool, len(m.clients))
	for i, c := range m.clients {
		calls[i] = map[string]bool{}
		c.Link.Observe(func(p Packet) {
			for _, it := range p.Items {
				if it.Kind == KindCall {
					calls[i][fmt.Sprintf("the link of %s keeps carrying the call %s.%s", c.Name, it.Class, it.Name)] = true
				}
			}
		})
	}
	for range m.driver.TickRate() {
		changes = append(changes, m.driver.Changes(step)...)
	}
	for _, seen := range calls {
		traffic = append(traffic, slices.Sorted(maps.Keys(seen))...)
	}
	slices.Sort(changes)
	return slices.Compact(changes), traffic
}

// hindrances lists the circumstances that may keep something from happening.
func (m *Match) hindrances() (all []string) {
	if err := m.World.Err(); err != nil {
		return []string{"the match has ended: " + err.Error()}
	}
	if m.pace == 0 {
		all = append(all, "the server stands still, through Slow(0)")
	}
	for _, c := range m.clients {
		switch {
		case c.Err() != nil:
			all = append(all, c.Name+" has ended: "+c.Err().Error())
		case c.Stalled:
			all = append(all, c.Name+" is stalled")
		case c.Link.isCut():
			all = append(all, "the link of "+c.Name+" is cut")
		default:
			for _, trouble := range c.Link.troubles() {
				all = append(all, "the link of "+c.Name+" "+trouble)
			}
		}
	}
	return all
}

func list(lines []string) string {
	if more := len(lines) - maxListed; more > 0 {
		lines = append(lines[:maxListed:maxListed], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(append([]string{""}, lines...), "\n  ")
}

// Differences lists how each connected client's copies differ from the server's actors.
func (m *Match) Differences() []string {
	var all []string
	for _, c := range m.clients {
		if c.Err() != nil || c.ServerErr() != nil {
			continue
		}
		want, err := m.World.Snapshot(cmp.Or(c.Player().ID, c.ID))
		if err != nil {
			all = append(all, c.Name+": "+err.Error())
		}
		for _, d := range want.Diff(c.Snapshot()) {
			all = append(all, c.Name+": "+d)
		}
	}
	return all
}

// Converge settles the match, and fails the test unless every connected client
// then holds what the server does for it.
func (m *Match) Converge() {
	m.t.Helper()
	m.Settle()
	m.compare()
}

// ConvergePaused is [Match.Converge] for a game that never rests, as when monsters
// patrol. While the links drain, the server wakes no actor for its Tick, PostTick or
// timers, and steps no service. Calls and messages are handled, and then one ordinary
// tick lets the game notice what they did, before the links drain again.
//
// The tick number goes on, and timers that come due meanwhile fire late. Clients are
// not paused, nor are the pawns that they predict, so let go of their controls first.
func (m *Match) ConvergePaused() {
	m.t.Helper()
	const advice = "the game is paused, so input, calls or messages cause that, or a client predicts the actor"
	paused := func() { m.driver.Paused(m.step) }
	m.settle(paused, advice)
	m.step()
	m.settle(paused, advice)
	m.compare()
}

func (m *Match) compare() {
	m.t.Helper()
	if differences := m.Differences(); len(differences) > 0 {
		m.t.Fatalf("the clients differ from the server:\n%s", strings.Join(differences, "\n"))
	}
}
