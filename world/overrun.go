package world

import (
	"slices"
	"time"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/report"
)

// minChecks is how many checks must find an actor in the same callback. A pause
// of the whole process then makes no actor look slow.
const minChecks = 3

// check gives up on the actors of the round that are past their deadline. The
// deadline times one callback, never the tick.
func (w *World) check() {
	if w.desk.checking.Store(false); w.desk.finished() {
		w.teardown(w.desk.outcome)
		return
	}
	if w.step != settling && w.step != serving && w.step != judging || w.waiting.Load() == 0 {
		return
	}
	now := w.runtime.Now()
	for _, e := range w.round {
		beat, busy := e.shell.Progress()
		if !busy {
			continue
		}
		s, known := w.suspects[e]
		if !known || s.beat != beat {
			s = suspicion{beat: beat, since: now}
		}
		if s.checks++; w.suspects == nil {
			w.suspects = map[*entity]suspicion{}
		}
		w.suspects[e] = s
		if s.checks >= minChecks && now.Sub(s.since) >= w.config.Limits.Handler && e.shell.Abandon() {
			w.abandon(e)
		}
	}
}

// abandon goes on without an actor. Nothing that it can still reach is reused.
func (w *World) abandon(e *entity) {
	e.overrun, e.more().input = true, nil
	w.overrun = append(w.overrun, e)
	w.reserved = max(w.reserved, e.shell.Lapse())
	if w.turn = (&mailpb.Turn{Tick: w.turn.Tick, First: w.turn.First}); e.services != 0 {
		w.holders[e.ID] = e.services
	}
	w.env.Report.Drop(reasons.Overrun, e.Class.Name, "")
	(*shell)(w).Done()
}

// commitLate commits the turns that ended since the last tick, and ends the
// overrunning actors that can be waited for no longer.
func (w *World) commitLate(late []uint64) {
	finished := slices.DeleteFunc(w.deferred, func(e *entity) bool { return e.ended || e.overrun })
	for _, id := range late {
		delete(w.holders, id)
		if e := w.entities[id]; e != nil && e.overrun && !e.ended {
			e.overrun = false
			finished = append(finished, e)
		}
	}
	w.commit(finished)
	for _, e := range finished {
		if len(e.inbox) > 0 {
			w.wake(e)
		}
	}
	w.deferred = empty(finished)
	if w.relieve(); len(w.overrun) == 0 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.overrun = slices.DeleteFunc(w.overrun, func(e *entity) bool {
		if e.overrun && !e.ended && w.pastHelp(e) {
			w.giveUp(e)
		}
		return !e.overrun || e.ended
	})
}

// pastHelp reports whether an actor that takes no turns can be waited for no longer.
func (w *World) pastHelp(e *entity) bool {
	return len(e.inbox) >= w.config.Limits.Mailbox || w.ending.why != nil && w.tick >= w.ending.patience || e.ending && w.tick >= e.kin.endBy
}

// giveUp ends an actor without its help. If it holds a service, nobody could
// ever use that again, so the match ends. The caller holds mu.
func (w *World) giveUp(e *entity) {
	w.env.Report.Drop(reasons.ActorStuck, e.Class.Name, "")
	if w.ending.why != nil && e.code().EndPlay != nil {
		w.workers.Missed(e.Class.Name, report.Because(reasons.ActorStuck, "its EndPlay did not finish, and so has saved nothing"))
	}
	if w.bury(e, reasons.ActorStuck); w.holders[e.ID] != 0 {
		w.endMatch(&report.Error{Reason: reasons.ActorStuck, Class: e.Class.Name, Detail: "it holds a mutable service"})
	}
}

type suspicion struct {
	beat   uint32
	since  time.Time
	checks int
}
