package world

import (
	"cmp"
	"slices"

	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/schema"
)

// publish makes what the tick's turns have left the frame that actors read and
// connections send.
func (w *World) publish() {
	if len(w.touched) == 0 {
		return
	}
	w.breakLoops()
	slices.SortFunc(w.touched, func(a, b *entity) int { return cmp.Or(cmp.Compare(a.Serial, b.Serial), cmp.Compare(a.ID, b.ID)) })
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, e := range w.touched {
		warmHistoryAhead(w.touched, i)
		w.publishState(e)
	}
	w.drafts = shrunk(w.drafts)
	for _, e := range w.touched {
		if e.restated || e.Changed.Meets(schema.Movement()) {
			w.place(e)
		}
	}
	for _, e := range w.touched {
		if e.ended {
			delete(w.entities, e.ID)
			w.classify(e, false)
			w.space.Remove(&e.spot)
			sit(&w.global, e, false, globalSeat)
		}
	}
}

func (w *World) publishState(e *entity) {
	e.Changed = schema.Mask{}
	if e.pending != nil {
		for i, was := range e.History.Latest() {
			if e.pending[i] != was {
				e.Changed = e.Changed.With(i)
			}
		}
	}
	if !e.published || !e.Changed.Empty() {
		e.History.Push(w.tick, e.pending, w.past.keep)
	}
	if e.pending = nil; e.body != e.Body() {
		e.SetBody(e.body)
	}
	if e.force {
		e.Forced, e.force = w.tick, false
	}
	if e.published = true; !e.restated {
		return
	}
	e.Owner, e.Player, e.Pilot = e.owner.id(), 0, 0
	if p := e.player; p != nil {
		if e.Player = p.id; e == p.controller || e.possessor() == p.controller {
			e.Pilot = p.id
		}
	}
	e.Priority, e.Interval = e.settings.Priority, e.settings.Interval(w.config.TickRate)
	e.Epoch++
	sit(&w.global, e, e.isGlobal(), globalSeat)
	if e.judges() {
		enlist(&w.judges, e, &e.more().listed)
	}
}

// place works out where an actor and those attached to it are.
func (w *World) place(e *entity) {
	at := frame.Transform(e.Class, e.nums())
	if e.parent != nil {
		at = e.parent.World.Compose(at)
	} else if e.parentID != 0 && e.spot.Placed() {
		at = e.World // It has lost its parent, and has yet to hear of it.
	}
	if e.spot.Placed() {
		w.past.note(w.tick, e.World.Position, at.Position)
	}
	if e.World = at; !e.Class.NeverSent() {
		w.space.Put(&e.spot, e, at.Position, e.radius())
	}
	if e.kin != nil {
		for _, child := range e.kin.children {
			w.place(child)
		}
	}
}
