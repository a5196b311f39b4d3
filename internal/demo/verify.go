package demo

import (
	"context"
	"errors"
	"time"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/hidden"
)

const (
	// quietSpell is for how long the server must not have changed. It outlasts
	// the linger time of the arena's actors.
	quietSpell = 700 * time.Millisecond
	checkEvery = 100 * time.Millisecond
)

// findings is the outcome of a match's last check.
type findings struct {
	// quiet says that the server had stopped changing.
	quiet bool
	// replicas counts the actors that were compared, over all clients.
	replicas    int
	differences []string
	// roundTrips is the sum of the clients' round-trip times.
	roundTrips time.Duration
}

func (m *match) converged() bool { return m.quiet && len(m.differences) == 0 && !m.anyLost() }

// verify keeps the clients running until the server is quiet, every replica
// equals it and no call is owed, or until the time is up.
func (m *match) verify(interrupt context.Context, limit time.Duration) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(interrupt), limit)
	defer cancel()
	var checked, interrupted time.Time
	changed := time.Now()
	m.frames(ctx, func() bool {
		if time.Since(checked) < checkEvery {
			return false
		}
		checked = time.Now()
		if m.compare() {
			changed = time.Now()
		}
		m.quiet = checked.Sub(changed) >= quietSpell
		if interrupt.Err() == nil || interrupted.IsZero() {
			interrupted = checked
		}
		_, waiting := m.clerk.ledger.audit()
		return m.converged() && !waiting || m.anyLost() || checked.Sub(interrupted) >= parting
	})
}

// compare sets each client's replicas against the server's view for that
// player, and reports whether any view has changed since the last time.
func (m *match) compare() (changed bool) {
	m.findings = findings{}
	for i := range m.seats {
		s := &m.seats[i]
		if s.lost != nil {
			continue
		}
		view, err := hidden.Get(m.server).Snapshot(s.client.Player().ID)
		if errors.Is(err, reasons.NotRelevant) { // It is loading a level, so there is nothing to compare yet.
			changed = true
			continue
		} else if err != nil {
			s.lost = err
			continue
		}
		changed = changed || len(view.Diff(s.view)) > 0
		s.view = view
		m.replicas += view.Len()
		m.roundTrips += s.client.Stats().RoundTrip
		for _, difference := range view.Diff(s.client.Snapshot()) {
			m.differences = append(m.differences, s.name+": "+difference)
		}
	}
	return changed
}
