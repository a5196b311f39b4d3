package world

import (
	"cmp"
	"slices"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/prefetch"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// crowd is from how many clients for each change on they share the work of encoding it.
const crowd = 16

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

// fillFeeds tells each connection what changed, what was called and what ended.
func (w *World) fillFeeds() {
	pairs := 0
	for i, e := range w.touched {
		if i+ahead < len(w.touched) {
			prefetch.Slice(w.touched[i+ahead].sights)
		}
		for _, s := range e.sights {
			s.peer.feed.Changes = append(s.peer.feed.Changes, s.slot)
		}
		pairs += len(e.sights)
	}
	w.links.Crowded = pairs > crowd*len(w.touched)
	for _, x := range w.emits {
		w.route(x)
	}
	for _, e := range w.touched {
		if e.touched = false; e.tornOff {
			w.closeAll(e, wirepb.Close_TORN_OFF)
		} else if e.travelled && w.ending.why == nil {
			w.closeAll(e, wirepb.Close_TRAVELLED)
		} else if e.ended && w.ending.why == nil {
			w.closeAll(e, wirepb.Close_DESTROYED)
		}
		if e.kin != nil {
			e.kin.former = nil
		}
		if e.gone = e.tornOff || e.ended; e.unjudged {
			e.unjudged = false
			w.runtime.System.Root.Stop(e.pid)
		}
	}
	for _, p := range w.connected {
		p.freeSlots()
	}
	w.touched, w.emits = empty(w.touched), empty(w.emits)
}

// route gives a call to the clients that have its actor.
func (w *World) route(x emit) {
	missed := false
	if x.Player == 0 {
		reached := 0
		for _, s := range x.from.sights {
			s.peer.deliver(s.slot, x.Message)
			reached += len(s.peer.players)
		}
		missed = reached < len(w.viewers)
	} else if slot := w.slotFor(x); slot >= 0 {
		w.players[x.Player].peer.deliver(slot, x.Message)
	} else {
		missed = true
	}
	if call := x.Message.Call; missed {
		p := w.players[x.Player]
		w.env.Report.Report(report.Error{Reason: reasons.NotRelevant, Class: call.Class.Name, Member: call.Name, Routine: !call.Reliable || p != nil && p.away})
	}
}

// slotFor returns the slot for a message to one player, or -1. That also goes
// ahead of a close in the same tick.
func (w *World) slotFor(x emit) int32 {
	player := w.players[x.Player]
	if player == nil || player.peer == nil || x.Link != 0 && x.Link != player.peer.id {
		return -1
	}
	p := player.peer
	if i := x.from.sightOf(p.id); i >= 0 {
		return x.from.sights[i].slot
	}
	if i := slices.IndexFunc(p.feed.Closes, func(c frame.Closing) bool { return p.slots[c.Slot] == x.from }); i >= 0 {
		return p.feed.Closes[i].Slot
	}
	return -1
}
