package world

import (
	"slices"

	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/mailpb"
)

// startJudging asks the actors that have an IsRelevantFor about the viewers for
// whom something has changed, and reports whether it asked any.
func (w *World) startJudging() bool {
	if len(w.judges) == 0 {
		return false
	}
	w.moveViewers()
	var all, moved []cell.Viewer
	for _, p := range w.viewers {
		v := cell.Viewer{Player: p.describe(), Point: p.point}
		if all = append(all, v); !p.seeing || p.point != p.was {
			moved = append(moved, v)
		}
	}
	w.round = empty(w.round)
	w.judges = slices.DeleteFunc(w.judges, func(e *entity) bool {
		if e.kin.listed = e.judges(); !e.kin.listed || e.overrun {
			return !e.kin.listed
		}
		viewers := moved
		if e.touched || w.tick >= e.kin.judgedAt+uint64(w.config.TickRate) {
			viewers, e.kin.judgedAt = all, w.tick
		}
		if len(viewers) > 0 {
			e.shell.AskAbout(viewers)
			w.round = append(w.round, e)
		}
		return false
	})
	return w.post(false, &mailpb.Judge{})
}

// takeVerdicts notes what the actors said. The frame is published by now, so
// anything else that they did waits for the next tick.
func (w *World) takeVerdicts() {
	w.closeRound()
	for _, e := range w.round {
		viewers, verdicts := e.shell.Verdicts()
		for i, v := range viewers {
			if id := v.Player.ID; verdicts[i] != e.kin.verdicts[id] {
				if e.kin.verdicts == nil {
					e.kin.verdicts = map[uint64]bool{}
				}
				if e.kin.verdicts[id] = true; !verdicts[i] {
					delete(e.kin.verdicts, id)
				}
				w.recheck(e, w.players[id].peer, 0)
			}
		}
		out := e.shell.Outcome()
		if len(out.Effects) > 0 || out.Ended != "" || out.Body != e.body || !slices.Equal(out.Nums, e.nums()) ||
			out.Settings != e.settings || out.Audience != e.audience || out.NextTimer != e.timerAt {
			w.deferred = append(w.deferred, e)
		}
	}
}

// nextJudgement returns the next tick at which an actor is asked again.
func (w *World) nextJudgement() uint64 {
	next := uint64(never)
	if len(w.viewers) > 0 {
		for _, e := range w.judges {
			next = min(next, e.kin.judgedAt+uint64(w.config.TickRate))
		}
	}
	return next
}
