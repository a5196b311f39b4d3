package cell

import (
	"slices"
	"sort"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
)

type timer struct {
	id, due uint64
	every   uint64 // 0 if it fires once.
	fn      func(*Instance)
}

// StartTimer runs fn after at least one tick, and then at each interval if
// every is not 0. It returns the timer's id.
func (in *Instance) StartTimer(after, every uint64, fn func(*Instance)) uint64 {
	if in.replaying {
		return 0
	}
	x := in.more()
	x.lastTimer++
	x.schedule(timer{x.lastTimer, in.tick + max(after, 1), every, fn})
	return x.lastTimer
}

func (x *extra) schedule(t timer) {
	at := sort.Search(len(x.timers), func(i int) bool { return x.timers[i].due > t.due })
	x.timers = slices.Insert(x.timers, at, t)
}

// StopTimer reports whether it kept a timer from firing again.
func (in *Instance) StopTimer(id uint64) bool {
	if in.replaying {
		return false
	}
	x := in.more()
	before := len(x.timers)
	x.timers = slices.DeleteFunc(x.timers, func(t timer) bool { return t.id == id })
	return len(x.timers) < before
}

// Rewind brings the timers of an idle instance forward, as its clock goes back by some ticks.
func (in *Instance) Rewind(ticks uint64) {
	if x := in.extra; x != nil && len(x.timers) > 0 {
		for i := range x.timers {
			x.timers[i].due = max(x.timers[i].due, ticks+1) - ticks
		}
		in.out.NextTimer = x.timers[0].due
	}
}

func (in *Instance) runTimers() {
	for x := in.extra; x != nil && len(x.timers) > 0 && x.timers[0].due <= in.tick && in.doomed == ""; {
		t := x.timers[0]
		x.timers[0] = timer{}
		x.timers = x.timers[1:]
		if t.every != 0 {
			t.due = in.tick + t.every
			x.schedule(t)
		}
		in.beat.Add(1)
		t.fn(in)
	}
}

// startLifespan sets the timer that destroys an actor whose class has a lifespan. A
// stand-in has none, as it ends when the server has spoken.
func (in *Instance) startLifespan() {
	seconds := in.root.class.Lifespan
	if seconds == 0 || !in.OnServer() && in.Provenance().Origin.Number != 0 {
		return
	}
	in.StartTimer(limits.TicksIn(seconds, in.env.TickRate), 0, func(in *Instance) { in.doomed = reasons.Destroyed })
}
