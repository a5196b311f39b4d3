package world

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/cell"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/proto/mailpb"
)

// open spawns what a match starts with, and the embedder's actor anew if a
// panic has ended it.
func (w *World) open() {
	if w.director != nil && !w.director.ended || w.ending.why != nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if class := w.env.Game.Mode(); class != nil && w.director == nil {
		if w.mode = w.create(class, w.config.Params).id(); w.mode == 0 {
			w.endMatch(&report.Error{Reason: report.ActorPanicked, Class: class.Name})
			return
		}
	}
	w.director = w.create(w.env.Game.Director(), nil)
}

// create constructs and spawns an actor that no other has asked for. It returns
// nil if that fails. The caller holds mu.
func (w *World) create(class *cell.Class, args proto.Message) *entity {
	var in *cell.Instance
	id := w.nextID
	w.nextID++
	if !w.env.Protect(class.Name, func() { in = cell.New(&w.env, class, id, args); in.Capture() }) {
		return nil
	}
	return w.spawn(in)
}

// spawn makes an instance an actor of the match, or returns nil. The caller holds mu.
func (w *World) spawn(in *cell.Instance) *entity {
	class, out := in.Class(), in.Outcome()
	switch {
	case w.ending.why != nil:
		w.env.Report.Drop(report.MatchEnded, class.Name, "Spawn")
		return nil
	case class == w.env.Game.Director():
	case w.population >= w.config.Limits.Actors:
		w.env.Report.Drop(report.TooManyActors, class.Name, "Spawn")
		return nil
	default:
		w.population++
	}
	e := &entity{nums: slices.Clone(out.Nums), body: out.Body, settings: out.Settings}
	if e.ID, e.Class = in.ID(), class.Class; !class.ServerOnly() {
		w.lastSerial++
		e.Serial = w.lastSerial
	}
	e.shell.Init(in, (*shell)(w))
	// Each piece of mail is two messages at most, and the turn comes on top.
	e.pid = w.spawnActor(&e.shell, 0, e.mailbox.Init(2*w.config.Limits.Mailbox+64, w.overflow))
	w.entities[e.ID] = e
	w.enqueue(e, mail{header: &mailpb.Begin{}})
	w.restate(e)
	return e
}

// doom ends an actor, which may be nil, after the mail that it has been sent.
func (w *World) doom(e *entity, why report.Reason) {
	if e == nil || e.ending {
		return
	}
	w.enqueue(e, mail{header: &mailpb.End{Reason: string(why)}})
	e.ending, e.more().endBy = true, w.tick+uint64(w.config.TickRate)
}

// bury takes an actor whose last turn is over out of the match. It stays
// readable until the next publish. The caller holds mu.
func (w *World) bury(e *entity, why report.Reason) {
	e.ending, e.ended = true, true
	w.touch(e)
	sit(&w.ticking, e, false, tickingSeat)
	// One that ends before it was ever published must still say where it was relevant.
	e.unjudged = !e.published && e.shell.Class().Judges() && why == report.Destroyed
	if !e.unjudged {
		w.runtime.System.Root.Stop(e.pid)
	}
	if e != w.director {
		w.population--
	}
	inbox := e.inbox
	e.inbox = nil
	for _, m := range inbox {
		w.bounce(e, cell.Post{To: e.ID, Header: m.header, Payload: m.payload}, report.NoActor)
	}
	if e.kin != nil {
		for _, id := range e.kin.watchers {
			w.deliver(cell.Post{To: id, Header: &mailpb.Ended{Actor: e.ID, Reason: string(why)}})
		}
	}
	if w.ending.why != nil {
		return // Clients keep the match as it last stood.
	}
	w.orphan(e)
	cause := &report.Error{Reason: why, Class: e.Class.Name}
	if p := e.player; p != nil && p.controller == e {
		if why == report.Destroyed {
			cause = report.Because(report.Kicked, "the player's controller was destroyed")
		}
		p.leave(cause)
		w.retirePlayer(p)
	}
	if e.ID == w.mode {
		if why == report.Destroyed {
			cause = report.Because(report.MatchEnded, "")
		}
		w.endMatch(cause)
	}
}
