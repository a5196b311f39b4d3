package world

import (
	"cmp"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/report"
)

// create constructs and spawns an actor that no other has asked for, with the
// first of args that its class takes. It returns nil if that fails. The caller holds mu.
func (w *World) create(class *cell.Class, args ...proto.Message) *entity {
	var in *cell.Instance
	id := w.nextID
	w.nextID++
	if !w.env.Protect(class.Name, func() { in = cell.New(&w.env, class, id, class.Args(args...)); in.Capture() }) {
		return nil
	}
	return w.spawn(in)
}

// spawn makes an instance an actor of the match, or returns nil. The caller holds mu.
func (w *World) spawn(in *cell.Instance) *entity {
	class, out := in.Class(), in.Outcome()
	switch {
	case w.ending.why != nil:
		w.env.Report.Drop(reasons.MatchEnded, class.Name, "Spawn")
		return nil
	case class == w.env.Game.Director():
	case w.level.ending:
		w.env.Report.Miss(reasons.Travelled, class.Name, "Spawn")
		return nil
	case w.population >= w.config.Limits.Actors:
		w.env.Report.Drop(reasons.TooManyActors, class.Name, "Spawn")
		return nil
	default:
		w.population++
	}
	e := &entity{body: out.Body, settings: out.Settings, audience: out.Audience, choosy: class.Judges()}
	if e.ID, e.Class = in.ID(), class.Class; !class.NeverSent() {
		w.lastSerial++
		e.Serial = w.lastSerial
	}
	e.shell.Init(in, (*shell)(w))
	if from := in.Provenance(); from != (frame.Provenance{}) {
		e.Provenance = new(from)
		w.noteKey(e)
	}
	if w.mutable {
		e.grant(w.env.Uses(class))
	}
	e.pid = w.spawnActor(&e.shell, 0, e.mailbox.Init(&w.actorMail, &e.shell))
	w.entities[e.ID] = e
	w.classify(e, true)
	w.enqueue(e, mail{header: &mailpb.Begin{}})
	w.setPending(e, out.Nums)
	w.restate(e)
	return e
}

// classify adds an actor to the list of its class, or takes it out. The caller holds mu.
func (w *World) classify(e *entity, in bool) {
	if e.shell.Class() != w.env.Game.Director() {
		sit(&w.byClass[e.Class.Index], e, in, classedSeat)
	}
}

// doom ends an actor, which may be nil, after the mail that it has been sent.
func (w *World) doom(e *entity, why reasons.Reason) {
	if e == nil || e.ending {
		return
	}
	w.enqueue(e, mail{header: &mailpb.End{Reason: string(why)}})
	e.ending, e.more().endBy = true, w.tick+uint64(w.config.TickRate)
}

// bury takes an actor whose last turn is over out of the match. It stays
// readable until the next publish. The caller holds mu.
func (w *World) bury(e *entity, why reasons.Reason) {
	e.ending, e.ended, e.travelled = true, true, why == reasons.Travelled
	w.touch(e)
	sit(&w.ticking, e, false, tickingSeat)
	sit(&w.postTicking, e, false, postTickingSeat)
	// One that ends before it was ever published must still say where it was relevant.
	e.unjudged = !e.published && e.choosy && why == reasons.Destroyed
	if !e.unjudged {
		w.runtime.System.Root.Stop(e.pid)
	}
	if e.shell.Class() != w.env.Game.Director() {
		w.population--
	}
	inbox := e.inbox
	e.inbox = nil
	for _, m := range inbox {
		w.bounce(e, cell.Post{To: e.ID, Header: m.header, Payload: m.payload}, reasons.NoActor)
	}
	if e.kin != nil {
		for _, id := range e.kin.watchers {
			w.deliver(cell.Post{To: id, Header: &mailpb.Ended{Actor: e.ID, Reason: string(why)}})
		}
	}
	if w.ending.why != nil {
		return // Clients keep the match as it last stood.
	}
	w.mourn(e, why)
	if !w.level.ending {
		w.noteGone(e)
		w.orphan(e)
	}
}

// mourn ends the stay or the match that cannot go on without an actor. The end
// of a level takes no such thing along, unless by a panic.
func (w *World) mourn(e *entity, why reasons.Reason) {
	l, cause := &w.level, &report.Error{Reason: why, Class: e.Class.Name}
	fatal := !l.ending || e.lasting || why != reasons.Travelled && why != reasons.ActorStuck
	if p := e.standsFor(); p != nil {
		if why == reasons.Destroyed {
			cause = report.Because(reasons.Kicked, "the player's controller or state was destroyed")
		}
		if p.orphan = cmp.Or(e.pawn().id(), p.orphan); fatal && !p.gone {
			w.expel(p, cause)
		}
		w.retire(p)
	}
	if service := w.stepperOf(e); service != nil {
		w.endMatch(&report.Error{Reason: why, Class: service.Name(), Member: "Step"})
	} else if fatal && (e == l.mode || e == l.state || e == l.instance) {
		if why == reasons.Destroyed {
			cause = report.Because(reasons.MatchEnded, "")
		}
		w.endMatch(cause)
	}
}
