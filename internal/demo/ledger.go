package demo

import (
	"fmt"
	"slices"
	"sync"

	"github.com/troupe-net/troupe/actors"
)

// The game's reliable calls during play: to the server, to one client, and to all.
const (
	point    = "Point"
	hurt     = "Hurt"
	announce = "Announce"
)

// route is one kind of call on one actor, to or from one player. The game numbers the calls
// on each from 1.
type route struct {
	call   string
	player actors.PlayerID
	actor  actors.Ref
}

// tally counts calls. A violation is one that ran when it was not the next.
type tally struct{ sent, run, violations int }

func (t *tally) add(u tally) {
	t.sent, t.run, t.violations = t.sent+u.sent, t.run+u.run, t.violations+u.violations
}

func (t tally) right() bool { return t.run == t.sent && t.violations == 0 }

type account struct {
	tally
	// highest is the highest number that has run.
	highest uint64
}

// ledger checks one match's reliable calls by what game code sees at the two
// ends, so it trusts none of the runtime's counters. It is safe for concurrent use.
//
// Invariant: a route has no violation exactly when the numbers that have run
// on it are 1, 2, ... run, in that order.
type ledger struct {
	mu       sync.Mutex
	accounts map[route]account
	// closed sums the accounts that were right when their actors ended.
	closed tally
}

func newLedger() *ledger { return &ledger{accounts: map[route]account{}} }

// sent records that a delivery is owed.
func (l *ledger) sent(r route) {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := l.accounts[r]
	a.sent++
	l.accounts[r] = a
}

// ran records that a handler has run.
func (l *ledger) ran(r route, number uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := l.accounts[r]
	if a.run++; number != a.highest+1 {
		a.violations++
	}
	a.highest = max(a.highest, number)
	l.accounts[r] = a
}

// turnPage forgets the routes that are right, so that a long run needs no more
// memory than a round. Their actors must have ended.
func (l *ledger) turnPage() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for r, a := range l.accounts {
		if a.right() {
			l.closed.add(a.tally)
			delete(l.accounts, r)
		}
	}
}

func (l *ledger) total() tally {
	l.mu.Lock()
	defer l.mu.Unlock()
	sum := l.closed
	for _, a := range l.accounts {
		sum.add(a.tally)
	}
	return sum
}

// audit describes each route that is wrong as it stands, and reports whether
// any still waits for a call.
func (l *ledger) audit() (faults []string, waiting bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for r, a := range l.accounts {
		if !a.right() {
			faults = append(faults, fmt.Sprintf("player %d: %s: %d sent, %d run, %d out of order", r.player, r.call, a.sent, a.run, a.violations))
		}
		waiting = waiting || a.run < a.sent
	}
	slices.Sort(faults)
	return faults, waiting
}
