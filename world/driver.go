package world

import (
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/report"
)

// driver is a world as a [drive.Driver].
type driver World

func (v *driver) TickRate() int { return v.config.TickRate }

func (v *driver) Pulse(due time.Time) (busy, over bool) {
	d := &v.desk
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.busy && d.clock+1 < d.wakeAt && !d.poked.Load() {
		d.clock++
		return false, d.outcome != nil
	}
	if len(d.owed) < maxOwed {
		d.owed = append(d.owed, due)
	}
	d.next(false)
	return d.busy && d.outcome == nil, d.outcome != nil
}

func (v *driver) Watch(now time.Time) (busy bool) {
	d := &v.desk
	d.mu.Lock()
	busy = d.busy && d.outcome == nil
	if now.Sub(d.since) > pause && now.Sub(d.watched) > pause { // That time is not the tick's.
		d.since = now
	}
	d.watched = now
	stalled := busy && now.Sub(d.since) > v.config.Limits.Stall
	if busy && d.checking.CompareAndSwap(false, true) {
		d.w.send(v.pid, &v.checkMail)
	}
	d.mu.Unlock()
	if busy && d.main != nil {
		d.main.Rescue()
	}
	if stalled {
		why := report.Because(reasons.MatchStalled, "a tick took longer than the limit Stall")
		v.env.Report.Report(*why)
		d.finish(why, true)
	}
	return busy && !stalled
}

func (v *driver) Wait() uint64 {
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

func (v *driver) Limits() Limits { return v.config.Limits }

func (v *driver) Attendance() drive.Attendance {
	d := &v.desk
	d.mu.Lock()
	defer d.mu.Unlock()
	a := drive.Attendance{Anybody: len(d.names)+len(d.conns) > 0, Joinable: d.over() == nil && !d.shut.Load()}
	for name, who := range d.names {
		if who.playing {
			a.Playing = append(a.Playing, name)
		} else {
			a.Watching = append(a.Watching, name)
		}
	}
	return a
}

func (v *driver) Expect(within time.Duration) error {
	d := &v.desk
	d.mu.Lock()
	defer d.mu.Unlock()
	d.expected = d.clock + limits.Ticks(within, v.config.TickRate) + 1
	if why := d.over(); why != nil {
		return why
	}
	return nil
}

func (v *driver) Discard(why *report.Error) { v.desk.finish(why, true) }

func (v *driver) Drain(left time.Duration) {
	d := &v.desk
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closing = d.clock + limits.Ticks(left, v.config.TickRate) + 1
	d.poked.Store(true)
}

func (v *driver) Stop(reason actors.Reason, text string) { v.desk.end(report.Because(reason, text)) }
