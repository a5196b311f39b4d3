package soak

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/bench/internal/soakgame"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
)

// maxFaults bounds those that are kept to be shown.
const maxFaults = 10

// ledger checks what the host tells its embedder. It remembers only the matches
// that owe an outcome, so that it does not grow with the run.
type ledger struct {
	mu sync.Mutex
	// owed holds, by id, the reason with which each match should end.
	owed   map[string]actors.Reason
	tally  Tally
	faults []error
}

// Tally counts what happened in a round of churn.
type Tally struct {
	// Matches counts those that started, and Outcomes those that ended, by reason.
	Matches  int            `json:"matches"`
	Outcomes map[string]int `json:"outcomes"`
	// OutcomesMissing counts the matches that had none, and OutcomesDoubled the outcomes of matches that had had theirs.
	OutcomesMissing int `json:"outcomes_missing"`
	OutcomesDoubled int `json:"outcomes_doubled"`
	// Joins counts people and bots, and Leaves them again, by reason.
	Joins  int            `json:"joins"`
	Leaves map[string]int `json:"leaves"`
	// Clients counts those that logged in, and NotAdmitted those that tried, by reason.
	Clients      int            `json:"clients"`
	NotAdmitted  map[string]int `json:"not_admitted"`
	UnusedTokens int            `json:"unused_tokens"`

	Reconnects     int64  `json:"reconnects"`
	Travels        int64  `json:"travels"`
	Bots           int64  `json:"bots"`
	PredictedTicks uint64 `json:"predicted_ticks"`
	Saves          int64  `json:"saves"`
	FailedSaves    int    `json:"failed_saves"`
	Scrapes        int    `json:"scrapes"`
}

func newTally() Tally {
	return Tally{Outcomes: map[string]int{}, Leaves: map[string]int{}, NotAdmitted: map[string]int{}}
}

func newLedger() *ledger { return &ledger{owed: map[string]actors.Reason{}, tally: newTally()} }

func (l *ledger) count(change func(*Tally)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.tally)
}

func (l *ledger) fail(format string, args ...any) {
	l.count(func(*Tally) { l.note(format, args...) })
}

// note keeps a fault. The caller holds mu.
func (l *ledger) note(format string, args ...any) {
	if len(l.faults) < maxFaults {
		l.faults = append(l.faults, fmt.Errorf(format, args...))
	}
}

// enter records the match that find starts or finds, whose outcome cannot be heard meanwhile.
func (l *ledger) enter(ends actors.Reason, find func() (*host.Match, error)) (*host.Match, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	m, err := find()
	if err == nil {
		l.expect(m.ID(), ends)
	}
	return m, err
}

// expect records a match, unless it is known. The caller holds mu.
func (l *ledger) expect(id string, ends actors.Reason) {
	if _, known := l.owed[id]; !known {
		l.owed[id] = ends
		l.tally.Matches++
	}
}

func (l *ledger) onJoin(context.Context, *host.Match, actors.Player) {
	l.count(func(t *Tally) { t.Joins++ })
}

func (l *ledger) onLeave(_ context.Context, _ *host.Match, _ actors.Player, why error) {
	l.count(func(t *Tally) { t.Leaves[reasonOf(why)]++ })
}

func (l *ledger) onOutcome(_ context.Context, m *host.Match, outcome world.Outcome) {
	l.settle(m.ID(), outcome)
}

func (l *ledger) settle(id string, outcome world.Outcome) {
	l.mu.Lock()
	defer l.mu.Unlock()
	planned, owed := l.owed[id]
	if !owed {
		l.tally.OutcomesDoubled++
		l.note("match %s had a second outcome, %s", id, string(outcome.Reason))
		return
	}
	delete(l.owed, id)
	if l.tally.Outcomes[string(outcome.Reason)]++; outcome.SaveErr != nil {
		l.tally.FailedSaves++
	}
	if outcome.Reason != planned {
		l.note("match %s should have ended as %s, and ended as %s: %s", id, string(planned), string(outcome.Reason), outcome.Text)
	}
}

// open returns how many matches owe an outcome.
func (l *ledger) open() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.owed)
}

// close ends a round, by when every match should have ended, and returns its tally.
func (l *ledger) close() Tally {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.tally
	if t.OutcomesMissing = len(l.owed); t.OutcomesMissing > 0 {
		l.note("%d of %d matches had no outcome", t.OutcomesMissing, t.Matches)
	}
	leaves := 0
	for _, n := range t.Leaves {
		leaves += n
	}
	if leaves != t.Joins {
		l.note("the host told of %d joins and %d leaves", t.Joins, leaves)
	}
	clear(l.owed)
	l.tally = newTally()
	return t
}

// Write takes an entry of the host's or a client's log, and keeps a panic that was not planned.
func (l *ledger) Write(entry []byte) (int, error) {
	if bytes.Contains(entry, []byte(`"panic":`)) && !bytes.Contains(entry, []byte(soakgame.Panic)) {
		l.fail("a panic was not planned: %s", bytes.TrimSpace(entry))
	}
	return len(entry), nil
}

func reasonOf(err error) string {
	if reason, ok := errors.AsType[actors.Reason](err); ok {
		return string(reason)
	}
	return "no_connection"
}
