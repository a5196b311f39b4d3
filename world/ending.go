package world

import (
	"cmp"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/report"
)

// ending is how far the match is with its end.
type ending struct {
	// why is nil while the match goes on.
	why *report.Error
	// dismissed says that every actor has been told to end.
	dismissed bool
	// patience is the tick at which actors that take no turns are given up, and
	// deadline that after which no client is waited for.
	patience, deadline uint64
	// vacantUntil is the tick at which a match with nobody in it ends, or 0.
	vacantUntil uint64
	// closing is the tick at which a draining host ends the match, or 0.
	closing uint64
}

// heed takes what the desk has heard about the match's end.
func (w *World) heed(n news) {
	x := &w.ending
	if n.closing != 0 && x.closing == 0 {
		x.closing = n.closing
		w.warn(w.level.instance)
		w.warn(w.level.mode)
	}
	switch {
	case n.stop != nil:
		w.endMatch(n.stop)
	case x.vacantUntil == 0 || x.vacantUntil > w.tick || len(w.connected) > 0:
	case n.expected > w.tick:
		x.vacantUntil = n.expected
	default:
		w.endMatch(report.Because(reasons.MatchEmpty, "nobody was in it for the limit EmptyTimeout"))
	}
}

// warn tells an actor, which may be nil, if the host is draining.
func (w *World) warn(e *entity) {
	if closing := w.ending.closing; closing != 0 && e != nil && !e.ending && e.code().HostDraining != nil {
		w.tell(e, func(in *cell.Instance) {
			in.Class().Code().HostDraining(in.Behaviour(), in, time.Duration(closing-min(closing, in.Tick()))*time.Second/time.Duration(w.config.TickRate))
		})
	}
}

// watchVacancy starts or stops the time that a match may go on with nobody in it.
func (w *World) watchVacancy() {
	if len(w.connected)+len(w.away) > 0 || w.config.Limits.EmptyTimeout < 0 {
		w.ending.vacantUntil = 0
	} else if w.ending.vacantUntil == 0 {
		w.ending.vacantUntil = w.after(w.config.Limits.EmptyTimeout)
	}
}

// endMatch ends the match once the mail of this tick has been handled.
func (w *World) endMatch(why *report.Error) {
	if w.ending.why == nil {
		second := uint64(w.config.TickRate)
		w.ending.why, w.ending.patience, w.ending.deadline = why, w.tick+(second+1)/2, w.tick+second
		w.desk.end(why)
	}
}

// dismiss tells every actor of a match that is ending to run EndPlay.
func (w *World) dismiss() {
	if w.ending.why == nil || w.ending.dismissed {
		return
	}
	w.ending.dismissed = true
	why := w.ending.why.Reason
	if why != reasons.HostStopped && why != reasons.MatchEmpty {
		why = reasons.MatchEnded
	}
	for _, e := range w.inOrder() {
		w.doom(e, why)
	}
}

// drained reports whether a match that is ending has nothing left to wait for.
func (w *World) drained() bool {
	if w.ending.why == nil {
		return false
	}
	if !w.ending.dismissed { // Its actors never stop writing to each other.
		w.dismiss()
		return false
	}
	if len(w.woken)+len(w.overrun)+len(w.starved) > 0 {
		return false
	}
	return w.tick >= w.ending.deadline || !slices.ContainsFunc(w.connected, func(p *peer) bool { return p.stage == present && !p.link.Settled() })
}

// teardown closes every connection and stops every actor, without waiting for any.
func (w *World) teardown(why *report.Error) {
	quiet := w.step == resting
	if w.step = stopped; w.desk.finished() {
		why = w.desk.outcome
	}
	defer func() {
		w.desk.finish(why, false) // From here on, nobody posts to the world.
		w.runtime.System.Root.Stop(w.pid)
	}()
	w.ending.why = cmp.Or(w.ending.why, why)
	w.mu.Lock()
	for _, e := range w.entities {
		if !e.ended {
			e.ending, e.ended = true, true
			w.runtime.System.Root.Stop(e.pid)
		}
	}
	w.mu.Unlock()
	for _, p := range w.connected {
		switch {
		case p == nil || p.closed:
		case quiet:
			p.leave(why)
			w.disconnect(p)
		default: // It may be running, so the desk closes its transport.
			w.runtime.System.Root.Stop(p.pid)
			if p.leave(why); p.stage < loading {
				w.turnAway(p)
			}
			w.logClose(p)
		}
	}
	for _, p := range w.roll() {
		if !p.gone {
			w.tellLeave(p.describe(), why)
		}
	}
	w.env.Report.Log().Debug("the match ended", zap.String("reason", string(why.Reason)), zap.Uint64("tick", w.tick))
}
