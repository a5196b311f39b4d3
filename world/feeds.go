package world

import (
	"slices"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/prefetch"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// crowd is from how many clients for each change on they share the work of encoding it.
const crowd = 16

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
		if e.ended && w.ending.why == nil {
			w.mu.Lock()
			e.cutLoose()
			w.mu.Unlock()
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
