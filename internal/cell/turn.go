package cell

import (
	"fmt"
	"runtime/debug"
	"slices"

	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/report"
)

// Viewer is a player about whom IsRelevantFor is asked.
type Viewer struct {
	Player Player
	Point  geom.Vec3
}

// Protect runs game code that belongs to no live actor yet, such as a
// constructor, and reports whether it returned.
func (env *Env) Protect(class string, fn func()) (returned bool) {
	defer func() {
		if !returned {
			env.panicked(class, 0, recover())
		}
	}()
	fn()
	return true
}

func (env *Env) panicked(class string, id uint64, value any) {
	text := "it called runtime.Goexit"
	if value != nil {
		text = fmt.Sprint(value)
	}
	env.Report.Log().Error("game code panicked",
		zap.String("class", class), zap.Uint64("actor", id), zap.String("panic", text), zap.ByteString("stack", debug.Stack()))
	env.Report.Report(report.Error{Reason: reasons.ActorPanicked, Class: class, Detail: text})
}

// contain is deferred around game code. Unless that returned, it ends the actor.
func (in *Instance) contain(returned *bool) {
	in.caller, in.sender = caller{}, 0
	if *returned {
		return
	}
	in.stepping, in.replaying = false, false
	in.env.panicked(in.root.class.Name, in.id, recover())
	in.doomed, in.header = reasons.ActorPanicked, nil
	in.finish()
}

// Run runs fn as a callback of the actor.
func (in *Instance) Run(fn func(*Instance)) {
	returned := false
	defer in.contain(&returned)
	in.beat.Add(1)
	fn(in)
	returned = true
}

// Queue leaves a function for the next Run message. The instance must be idle.
func (in *Instance) Queue(fn func(*Instance)) {
	x := in.more()
	x.runs = append(x.runs, fn)
}

// AskAbout leaves the viewers for the next Judge message. The instance must be idle.
func (in *Instance) AskAbout(viewers []Viewer) {
	x := in.more()
	x.viewers, x.verdicts = viewers, x.verdicts[:0]
}

// Verdicts returns the viewers that were last judged, each with its verdict.
func (in *Instance) Verdicts() ([]Viewer, []bool) {
	x := in.more()
	return x.viewers[:len(x.verdicts)], x.verdicts
}

// Handle takes one message from the mailbox. A panic ends the actor.
func (in *Instance) Handle(m proto.Message) {
	returned := false
	defer in.contain(&returned)
	in.beat.Add(1)
	if header := in.header; header != nil {
		in.header = nil
		in.deliver(header, m)
	} else if hasPayload(m) {
		in.header = m
	} else {
		in.deliver(m, nil)
	}
	returned = true
}

func hasPayload(m proto.Message) bool {
	switch m := m.(type) {
	case *mailpb.Letter, *mailpb.Returned:
		return true
	case *mailpb.Call:
		return m.Player == 0
	case *mailpb.Answer:
		return m.Reason == ""
	}
	return false
}

func (in *Instance) deliver(header, payload proto.Message) {
	if turn, ok := header.(*mailpb.Turn); ok {
		in.turn(turn.First)
		return
	}
	var run func(*Instance)
	if _, ok := header.(*mailpb.Run); ok {
		run = in.extra.runs[0]
		in.extra.runs = slices.Delete(in.extra.runs, 0, 1)
	}
	if _, judges := header.(*mailpb.Judge); in.doomed != "" && !judges {
		in.bounce(header, payload, reasons.NoActor)
		return
	}
	switch m := header.(type) {
	case *mailpb.Input:
		in.takeInput(m)
	case *mailpb.Call:
		if !in.holdForStep(m) {
			in.takeCall(m, payload)
		}
	case *mailpb.Letter:
		in.takeLetter(m, payload)
	case *mailpb.Answer:
		in.takeAnswer(m, payload)
	case *mailpb.Returned:
		if hook := in.root.class.code.Undelivered; hook != nil {
			hook(in.root.behaviour, in, m.Target, payload, reasons.Reason(m.Reason))
		}
	case *mailpb.Ended:
		in.takeEnded(m)
	case *mailpb.Attach:
		_ = in.Attach(in.id, m.Parent, unflatten(m.Offset), "Attach") // It has reported its fault, and nobody waits for it.
	case *mailpb.Detach:
		in.takeDetach(m)
	case *mailpb.End:
		in.doomed = reasons.Reason(m.Reason)
	case *mailpb.Begin:
		in.startLifespan()
		in.Begin()
	case *mailpb.Notify:
		in.notifyServer()
	case *mailpb.Judge:
		in.judge()
	case *mailpb.PostTick:
		in.tickParts(func(c *Code) func(any, *Instance) { return c.PostTick })
	case *mailpb.Possession:
		in.takePossession(m.Pawn)
	case *mailpb.Run:
		run(in)
	}
}

// Begin runs BeginPlay, unless it has run.
func (in *Instance) Begin() { in.eachPart((*Part).begin) }

func (in *Instance) judge() {
	x := in.extra
	for _, v := range x.viewers {
		in.beat.Add(1)
		x.verdicts = append(x.verdicts, in.root.class.code.IsRelevantFor(in.root.behaviour, in, v.Player, v.Point))
	}
}

// turn ends the actor's share of a round.
func (in *Instance) turn(first bool) {
	if in.out.Ended != "" {
		return
	}
	if first && in.doomed == "" {
		in.runTimers()
		in.tickParts(func(c *Code) func(any, *Instance) { return c.Tick })
		if in.root.class.steps() && in.replica == nil && !in.paused && in.doomed == "" {
			in.stepWithAuthority()
		}
		if in.steering != nil {
			in.steering.by = caller{}
		}
	}
	in.takeHeld()
	if in.doomed != "" {
		if in.OnServer() {
			in.notifyServer()
		}
		in.eachPart(func(p *Part) { p.end(in.doomed) })
	}
	if in.OnServer() {
		in.Capture()
	}
	in.finish()
}

// tickParts runs a hook of each part, unless ticking is switched off.
func (in *Instance) tickParts(hook func(*Code) func(any, *Instance)) {
	if in.paused {
		return
	}
	in.eachPart(func(p *Part) {
		if in.doomed == "" {
			p.hook(hook(p.class.code))
		}
	})
}

// finish fills in what the outcome says of the future.
func (in *Instance) finish() {
	in.out.Ended = in.doomed
	class := in.root.class
	ticks, postTicks := class.code.Tick != nil || class.steps() && in.replica == nil, class.code.PostTick != nil
	for _, p := range in.components {
		ticks, postTicks = ticks || p.class.code.Tick != nil, postTicks || p.class.code.PostTick != nil
	}
	in.out.Ticks, in.out.PostTicks = ticks && !in.paused, postTicks && !in.paused
	if in.doomed != "" {
		in.eachPart((*Part).forgetRefs)
	}
	x := in.extra
	if x == nil {
		return
	}
	in.out.NextTimer = 0
	if len(x.timers) > 0 {
		in.out.NextTimer = x.timers[0].due
	}
	for in.doomed != "" && len(x.owed) > 0 {
		why := reasons.NoActor
		if in.doomed == reasons.ActorPanicked {
			why = in.doomed
		}
		_ = in.Fail(x.owed[0], report.Because(why, "the actor ended before it answered")) // It is owed.
	}
}
