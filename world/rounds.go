package world

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/sched"
)

// cast is the world's lists of actors.
type cast struct {
	// director runs the embedder's functions. It is nil until the match opens.
	director *entity
	// courier carries the embedder's messages and awaits their answers, so that no
	// function that blocks or panics in the director can lose them. It is nil until the first.
	courier *entity
	// population counts the game's actors.
	population         int
	nextID, lastSerial uint64

	ticking, postTicking []*entity
	timers               agenda
	// woken is to run in the next round, and round is running.
	woken, round []*entity
	// errand is the one piece of mail that each actor of the round gets, or nil for its inbox.
	errand proto.Message
	// reserved is the most ids that an actor of the round has taken.
	reserved uint64
	// acting holds those of a round whose effects are to be applied.
	acting []*entity
	// notifying has OnRep handlers to run at the end of a tick.
	notifying []*entity
	// deferred has turns to commit at the start of the next tick.
	deferred []*entity
	overrun  []*entity
	// suspects holds the actors that checks have found in the middle of a callback.
	suspects map[*entity]suspicion

	// touched may have something to publish, and emits holds the tick's calls for clients.
	touched []*entity
	emits   []emit
	// drafts is the memory of the pending numbers of those that are touched.
	drafts []int64
}

type emit struct {
	from *entity
	cell.Emit
}

func (w *World) wake(e *entity) {
	if !e.overrun && !e.starved && !e.ended {
		enlist(&w.woken, e, &e.woken)
	}
}

func (w *World) touch(e *entity) { enlist(&w.touched, e, &e.touched) }

func (w *World) enqueue(e *entity, m mail) {
	e.inbox = append(e.inbox, m)
	w.wake(e)
}

// tell runs a function as a callback of an actor, in the next round.
func (w *World) tell(e *entity, fn func(*cell.Instance)) {
	w.enqueue(e, mail{header: &w.runMail, run: fn})
}

// wakeDue wakes the actors that tick or have a timer due.
func (w *World) wakeDue() {
	for _, e := range w.ticking {
		w.wake(e)
	}
	if len(w.timers) > 2*len(w.entities)+64 { // Most are for timers that no longer come first.
		w.timers.keep(func(a appointment) bool { return w.entities[a.actor] != nil && w.entities[a.actor].timerAt == a.tick })
	}
	for w.timers.next() <= w.tick {
		a := w.timers.take()
		if e := w.entities[a.actor]; e != nil && e.timerAt == a.tick {
			e.timerAt = 0
			w.wake(e)
		}
	}
}

// startRound posts their mail to the woken actors, and reports whether there are any.
func (w *World) startRound(first bool) bool {
	w.round, w.woken = slices.DeleteFunc(w.woken, func(e *entity) bool {
		e.woken = false
		return e.ended || e.overrun || e.starved
	}), empty(w.round)
	return w.post(first, nil)
}

// post starts the round. Those of its actors who use mutable services follow the others.
func (w *World) post(first bool, errand proto.Message) bool {
	n := uint64(len(w.round))
	if n == 0 {
		return false
	}
	if w.turn.Tick, w.turn.First, w.reserved, w.errand = w.tick, first, 0, errand; w.mutable {
		w.lineUp()
	}
	w.waiting.Store(max(int64(n)-int64(len(w.serial)), 1))
	for i, e := range w.round {
		warmAhead(w.round, i)
		if e.shell.Reserve(w.nextID+uint64(i), n); e.services == 0 {
			w.launch(e)
		}
	}
	if len(w.serial) == len(w.round) {
		(*shell)(w).Done()
	}
	return true
}

// launch gives an actor its mail and its turn.
func (w *World) launch(e *entity) {
	inbox := e.inbox
	switch n := w.config.Limits.Mailbox; {
	case w.errand != nil:
		inbox = []mail{{header: w.errand}}
	case len(inbox) > n: // Vital mail has come on top.
		inbox, e.inbox = inbox[:n], inbox[n:]
		w.wake(e)
	case cap(inbox) > 2*sched.Resting || !e.published: // Most actors never get mail after their first.
		e.inbox = nil
	default:
		e.inbox = inbox[:0]
	}
	e.shell.SetTick(w.tick)
	for _, m := range inbox {
		if m.run != nil {
			e.shell.Queue(m.run)
		}
	}
	e.shell.StartTurn()
	for _, m := range inbox {
		if e.mailbox.PostUserMessage(m.header); m.payload != nil {
			e.mailbox.PostUserMessage(m.payload)
		}
	}
	clear(inbox)
	e.mailbox.PostUserMessage(w.turn)
}

// startNotifying starts the round in which the server runs OnRep. An actor has
// one in each tick at most.
func (w *World) startNotifying() bool {
	w.round = empty(w.round)
	w.notifying = slices.DeleteFunc(w.notifying, func(e *entity) bool {
		if e.more().notifiedAt == w.tick && !e.ended || e.overrun || e.starved {
			return false
		}
		if e.notifying, e.kin.notifiedAt = false, w.tick; !e.ended {
			w.round = append(w.round, e)
		}
		return true
	})
	if len(w.round) == 0 {
		return false
	}
	w.rounds = max(w.rounds, 1)
	return w.post(false, &mailpb.Notify{})
}
