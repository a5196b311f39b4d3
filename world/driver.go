package world

import (
	"time"

	"github.com/troupe-net/troupe/actors"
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

// CheckJoin returns what Connect would find wrong with a name and options.
func (v *Driver) CheckJoin(name string, options []JoinOption) error {
	if _, why := newTicket(name, options); why != nil {
		return why
	}
	return nil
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
