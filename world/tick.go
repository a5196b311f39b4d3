package world

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/report"
)

// step is what the world is waiting for. It never blocks: it starts a step,
// and goes on when the last answer arrives in its mailbox.
type step int

const (
	resting step = iota
	// takingIn awaits the connections' batches.
	takingIn
	// settling awaits a round of the tick, and serving one of a request.
	settling
	serving
	// judging awaits the actors that decide their own relevancy.
	judging
	sending
	stopped
)

// ticker is how far the world is with its tick.
type ticker struct {
	step step
	tick uint64
	// rounds counts those of the present tick or request.
	rounds int
	// phase counts those that have begun of the phases that follow its messages.
	phase      int
	due, began time.Time

	batches []*mailpb.Batch
	// expected is how many batches the intake awaits.
	expected int
	requests []request
	served   *served

	// The messages that are reused from tick to tick.
	intake       mailpb.Intake
	sendFrame    mailpb.Send
	roundDone    mailpb.RoundDone
	checkMail    mailpb.Check
	runMail      mailpb.Run
	postTickMail mailpb.PostTick
	turn         *mailpb.Turn
}

// shell is the world as Proto.Actor, its actors and its connections see it.
type shell World

// Receive implements actor.Actor.
func (s *shell) Receive(ctx actor.Context) {
	w, returned := (*World)(s), false
	if w.step == stopped {
		return
	}
	defer func() {
		if !returned {
			w.env.Report.Log().Error("the match panicked", zap.String("panic", fmt.Sprint(recover())), zap.ByteString("stack", debug.Stack()))
			w.teardown(report.Because(reasons.ActorPanicked, "the match's own actor failed"))
		}
	}()
	switch m := ctx.Message().(type) {
	case *mailpb.Tick:
		w.beginTick(m.Tick)
	case *mailpb.Batch:
		if w.batches = append(w.batches, m); len(w.batches) == w.expected {
			w.act()
		}
	case *mailpb.RoundDone:
		w.advance()
	case *mailpb.Check:
		w.check()
	case *mailpb.Request:
		w.beginRequests()
	}
	returned = true
}

// Done counts an answer of the present step.
func (s *shell) Done() {
	if s.waiting.Add(-1) == 0 {
		(*World)(s).send(s.pid, &s.roundDone)
	}
}

// DoneLate notes a turn that has ended after its deadline.
func (s *shell) DoneLate(id uint64) {
	s.desk.mu.Lock()
	defer s.desk.mu.Unlock()
	s.desk.late = append(s.desk.late, id)
	s.Wake()
}

// Deliver takes a connection's batch.
func (s *shell) Deliver(batch *mailpb.Batch) { (*World)(s).send(s.pid, batch) }

// Wake makes the next tick run.
func (s *shell) Wake() { s.desk.poked.Store(true) }

// Now returns the time.
func (s *shell) Now() time.Time { return s.runtime.Now() }

// beginTick starts the intake.
func (w *World) beginTick(tick uint64) {
	n := w.desk.takeNews()
	w.tick, w.due, w.began, w.rounds, w.phase = tick, n.due, w.runtime.Now(), 0, 0
	w.open()
	w.commitLate(n.late)
	w.arrive()
	for _, a := range n.arrivals {
		w.connect(a)
	}
	w.heed(n)
	w.step, w.expected, w.intake.Tick = takingIn, 0, tick
	w.warmPeers(&w.intake)
	for _, p := range w.connected {
		if p.link.WantsIntake() {
			w.expected++
			p.mailbox.PostUserMessage(&w.intake)
		}
	}
	if w.expected == 0 {
		w.act()
	}
}

// act wakes the actors that tick, or have a timer, call or input due.
func (w *World) act() {
	w.step = settling
	w.warm()
	w.wakeDue()
	w.takeBatches()
	w.tendPeers()
	w.expire()
	w.settle()
}

// settle starts the next round, or publishes if there is none.
func (w *World) settle() {
	w.usher()
	if w.rounds < w.config.Limits.Rounds && len(w.woken) == 0 {
		w.dismiss()
		w.depart()
	}
	if w.rounds < w.config.Limits.Rounds && w.startRound(w.rounds == 0) {
		w.rounds++
		return
	}
	if w.startPhase() || w.startNotifying() {
		return
	}
	w.publish()
	if w.step = judging; !w.startJudging() {
		w.sendFrames()
	}
}

// advance goes on after a round of actors or of sends.
func (w *World) advance() {
	if w.desk.finished() { // The watchdog has given up on the match.
		w.teardown(w.desk.outcome)
		return
	}
	if w.launchNext() {
		return
	}
	switch w.step {
	case settling:
		w.commitRound()
		w.settle()
	case serving:
		w.commitRound()
		w.serve()
	case judging:
		w.takeVerdicts()
		w.sendFrames()
	case sending:
		w.endTick()
	}
}

// sendFrames works out what each client has, and lets the connections send.
func (w *World) sendFrames() {
	w.warmPeers(&w.sendFrame)
	w.relevancy()
	w.fillFeeds()
	w.step, w.sendFrame.Tick = sending, w.tick
	w.waiting.Store(1)
	for _, p := range w.connected {
		if p.link.Busy() || !p.feed.Empty() {
			w.waiting.Add(1)
			p.mailbox.PostUserMessage(&w.sendFrame)
		}
	}
	if w.waiting.Add(-1) == 0 {
		w.endTick()
	}
}

func (w *World) endTick() {
	w.step = resting
	for _, p := range w.connected {
		p.link.Flush()
	}
	w.disconnectLeavers()
	w.watchVacancy()
	w.measure()
	w.depart() // In case its actors never stop writing to each other.
	if hook := w.config.OnTick; hook != nil {
		hook(TickReport{w.tick, w.began.Sub(w.due), w.runtime.Now().Sub(w.began)})
	}
	if w.drained() || w.desk.finished() {
		w.teardown(w.ending.why)
		return
	}
	w.desk.release(true, w.nextWake())
}

// nextWake returns the next tick that has anything to do.
func (w *World) nextWake() uint64 {
	if len(w.ticking)+len(w.woken)+len(w.touched)+len(w.emits)+len(w.overrun)+len(w.notifying)+len(w.deferred) > 0 ||
		len(w.postTicking)+len(w.steppers)+len(w.starved) > 0 ||
		w.ending.why != nil || w.measuredAt == 0 || w.stirred || w.travelling() || w.ushering() {
		return 0
	}
	next := min(w.timers.next(), w.lingering.next(), w.nextJudgement(), cmp.Or(w.ending.vacantUntil, never))
	for _, p := range w.connected {
		if p.link.Busy() || p.link.Holding() || p.leaving != nil {
			return 0
		}
		next = min(next, cmp.Or(p.deadline, never))
	}
	for _, p := range w.away {
		next = min(next, cmp.Or(p.expires, never))
	}
	return next
}

// after returns the tick that lies a duration ahead.
func (w *World) after(d time.Duration) uint64 { return w.tick + limits.Ticks(d, w.config.TickRate) }
