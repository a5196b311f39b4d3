package world

import (
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/proto/mailpb"
)

// Driver is a world as its clock sees it. Like Runtime, it is for packages host
// and worldtest.
type Driver World

// TickRate returns how often a second the world is to be pulsed.
func (v *Driver) TickRate() int { return v.config.TickRate }

// Pulse says that the time of the next tick has come, and reports whether the
// world is now running. One with nothing due just counts the tick.
func (v *Driver) Pulse(due time.Time) (busy bool) {
	d := &v.desk
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.busy && d.clock+1 < d.wakeAt && !d.poked.Load() {
		d.clock++
		return false
	}
	if len(d.owed) < maxOwed {
		d.owed = append(d.owed, due)
	}
	d.next(false)
	return d.busy && d.outcome == nil
}

// Watch is called every few milliseconds while the world is running, and
// reports whether it still is. It lets the tick go on past a blocked actor.
func (v *Driver) Watch(now time.Time) (busy bool) {
	d := &v.desk
	d.mu.Lock()
	busy = d.busy && d.outcome == nil
	stalled := busy && now.Sub(d.since) > v.config.Limits.Stall
	if busy && d.checking.CompareAndSwap(false, true) {
		d.w.send(v.pid, &mailpb.Check{})
	}
	d.mu.Unlock()
	if busy && d.main != nil {
		d.main.Rescue()
	}
	if stalled {
		why := report.Because(report.MatchStalled, "a tick took longer than the limit Stall")
		v.env.Report.Report(*why)
		d.finish(why, true)
	}
	return busy && !stalled
}

// Wait returns once the world is idle or has ended, with the number of the last tick.
func (v *Driver) Wait() uint64 {
	d := &v.desk
	d.mu.Lock()
	for d.busy && d.outcome == nil {
		d.idle.Wait()
	}
	clock, over := d.clock, d.outcome != nil
	d.mu.Unlock()
	if over {
		<-d.done
	}
	return clock
}

// Limits returns the match's limits, with their defaults.
func (v *Driver) Limits() Limits { return v.config.Limits }

// Attendance is who is in a match or connecting to it, apart from bots.
type Attendance struct {
	// Playing holds the names of those who are no spectators, if they have names.
	Playing []string
	Anybody bool
	// Joinable says that the match goes on, and that the game takes further players.
	Joinable bool
}

// Attendance does not wait for the match.
func (v *Driver) Attendance() Attendance {
	d := &v.desk
	d.mu.Lock()
	defer d.mu.Unlock()
	a := Attendance{Anybody: len(d.names)+len(d.conns) > 0, Joinable: d.over() == nil && !d.shut.Load()}
	for name, who := range d.names {
		if who.playing {
			a.Playing = append(a.Playing, name)
		}
	}
	return a
}

// Expect keeps a match from ending as empty for a while from now, or returns why it is ending.
func (v *Driver) Expect(within time.Duration) error {
	d := &v.desk
	d.mu.Lock()
	defer d.mu.Unlock()
	d.expected = d.clock + limits.Ticks(within, v.config.TickRate) + 1
	if why := d.over(); why != nil {
		return why
	}
	return nil
}

// Discard ends a world that was never pulsed, and so has run no game code.
func (v *Driver) Discard(why *report.Error) { v.desk.finish(why, true) }

// Drain tells the game that the match will be closed after a while.
func (v *Driver) Drain(left time.Duration) {
	d := &v.desk
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closing = d.clock + limits.Ticks(left, v.config.TickRate) + 1
	d.poked.Store(true)
}

// Stop is End with another reason.
func (v *Driver) Stop(reason actors.Reason, text string) { v.desk.end(report.Because(reason, text)) }

// Settled reports whether no mail waits, and every client is in the level and
// has acknowledged all that it was sent.
func (v *Driver) Settled() bool {
	w, settled := (*World)(v), true
	_ = w.desk.await(request{inspect: func() error { // A match that has ended is settled.
		settled = len(w.woken)+len(w.touched)+len(w.emits)+len(w.deferred) == 0 && w.ending.why == nil && !w.travelling() && !w.ushering()
		for _, p := range w.connected {
			settled = settled && p.stage == present && p.leaving == nil && p.link.Settled()
		}
		w.desk.mu.Lock()
		defer w.desk.mu.Unlock()
		settled = settled && len(w.desk.arrivals) == 0 && w.desk.stop == nil
		return nil
	}})
	return settled || w.Err() != nil
}
