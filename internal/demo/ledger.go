package demo

import (
	"fmt"
	"slices"
	"sync"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/examples/arena"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

// The game's reliable calls.
const (
	fire     = "Fire"
	hurt     = "Hurt"
	announce = "Announce"
)

// route is one kind of call, to or from one player. The game numbers the calls
// on each from 1.
type route struct {
	call   string
	player actors.PlayerID
}

// tally counts calls. A violation is one that ran when it was not the next.
type tally struct{ sent, run, violations int }

func (t *tally) add(u tally) {
	t.sent, t.run, t.violations = t.sent+u.sent, t.run+u.run, t.violations+u.violations
}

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

// total returns the sums for the named calls.
func (l *ledger) total(calls ...string) (sum tally) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for r, a := range l.accounts {
		if slices.Contains(calls, r.call) {
			sum.add(a.tally)
		}
	}
	return sum
}

// audit describes each route that is wrong as it stands, and reports whether
// any still waits for a call.
func (l *ledger) audit() (faults []string, waiting bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for r, a := range l.accounts {
		if a.run != a.sent || a.violations > 0 {
			faults = append(faults, fmt.Sprintf("player %d: %s: %d sent, %d run, %d out of order", r.player, r.call, a.sent, a.run, a.violations))
		}
		waiting = waiting || a.run < a.sent
	}
	slices.Sort(faults)
	return faults, waiting
}

// clerk observes either side of the game, and writes its calls in a ledger.
type clerk struct {
	arena.Unobserved
	ledger *ledger
}

func (c clerk) record(sending bool, r route, number uint64) {
	if sending {
		c.ledger.sent(r)
	} else {
		c.ledger.ran(r, number)
	}
}

func (c clerk) Shot(ctx *actors.Context, shot *pb.Shot) {
	owner, _ := ctx.OwningPlayer()
	c.record(!ctx.IsServer(), route{fire, owner.ID}, shot.Number)
}

func (c clerk) Wound(ctx *actors.Context, wound *pb.Wound) {
	owner, _ := ctx.OwningPlayer()
	c.record(ctx.IsServer(), route{hurt, owner.ID}, wound.Number)
}

// Kill owes a delivery to every player on the server. A client knows only its own.
func (c clerk) Kill(ctx *actors.Context, kill *pb.Kill) {
	for _, player := range ctx.Players() {
		c.record(ctx.IsServer(), route{announce, player.ID}, kill.Number)
	}
}
