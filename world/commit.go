package world

import (
	"cmp"
	"slices"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/schema"
)

// closeRound accounts for the ids that a round has taken, and leaves in it the
// actors that finished.
func (w *World) closeRound() {
	n := uint64(len(w.round))
	w.round = slices.DeleteFunc(w.round, func(e *entity) bool { return e.overrun || e.starved })
	for _, e := range w.round {
		w.reserved = max(w.reserved, e.shell.Reserved())
	}
	w.nextID += n * w.reserved
	clear(w.suspects)
}

func (w *World) commitRound() {
	w.closeRound()
	w.commit(w.round)
}

// commit takes the outcomes of turns. It applies their effects in an order that
// scheduling cannot affect.
func (w *World) commit(finished []*entity) {
	for i, e := range finished {
		warmAhead(finished, i)
		out := e.shell.Outcome()
		w.takeState(e, out)
		if len(out.Effects) > 0 || out.Ended != "" || uint64(out.Nums[schema.Parent]) != e.parentID {
			w.acting = append(w.acting, e)
		} else {
			e.shell.Committed()
		}
	}
	if len(w.acting) == 0 {
		return
	}
	slices.SortFunc(w.acting, func(a, b *entity) int { return cmp.Compare(w.shuffle(a.ID), w.shuffle(b.ID)) })
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, e := range w.acting {
		for _, effect := range e.shell.Outcome().Effects {
			w.apply(e, effect)
		}
		e.shell.Committed()
		w.attach(e)
	}
	for _, e := range w.acting {
		if why := e.shell.Outcome().Ended; why != "" {
			w.bury(e, why)
		}
	}
	w.acting = empty(w.acting)
}

// setPending copies numbers that the next publish is to take.
func (w *World) setPending(e *entity, nums []int64) {
	if w.touch(e); e.pending != nil {
		copy(e.pending, nums)
		return
	}
	w.drafts = append(w.drafts, nums...)
	e.pending = w.drafts[len(w.drafts)-len(nums):]
}

// takeState copies what a turn has left, so that the actor can run again before it is published.
func (w *World) takeState(e *entity, out *cell.Outcome) {
	if out.Ended != reasons.ActorPanicked { // Half a turn's writes are no state.
		if !slices.Equal(e.nums(), out.Nums) || e.body != out.Body || out.Force {
			w.setPending(e, out.Nums)
			e.body, e.force = out.Body, e.force || out.Force
		}
		if e.settings != out.Settings || e.audience != out.Audience {
			e.settings, e.audience = out.Settings, out.Audience
			w.restate(e)
		}
	}
	sit(&w.ticking, e, out.Ticks, tickingSeat)
	sit(&w.postTicking, e, out.PostTicks, postTickingSeat)
	if e == w.level.mode && len(e.inbox) == 0 {
		w.asking = false
	}
	if out.NextTimer != 0 && (e.timerAt == 0 || out.NextTimer < e.timerAt) {
		e.timerAt = out.NextTimer
		w.timers.add(appointment{tick: e.timerAt, actor: e.ID})
	}
	if out.Notify {
		enlist(&w.notifying, e, &e.notifying)
	}
}
