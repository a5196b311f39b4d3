package world

import (
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/sched"
)

const (
	// maxOwed is how many ticks a world makes up for after a hiccup. A longer
	// one slows the match instead.
	maxOwed = 4
	// pause is a gap in the watchdog's own looks that means that the process stood still.
	pause = 2 * time.Second
	// never is the tick at which a world with nothing to do wants to run.
	never = math.MaxUint64
)

// request is something that is done between ticks: run in an actor, where 0 is
// the embedder's own, or inspect in the world.
type request struct {
	actor   uint64
	run     func(*cell.Instance)
	inspect func() error
	// mail says that it runs in the courier instead.
	mail bool
	// result is nil if nobody waits.
	result chan error
}

type arrival struct {
	ticket
	id   uint64
	conn transport.Conn
}

// desk is where other goroutines meet a world. It decides when the world runs:
// one tick, or one batch of requests, at a time.
type desk struct {
	// poked says that the next tick has something to do.
	poked atomic.Bool
	// mu guards the fields from busy to outcome, and those from idle on.
	mu   sync.Mutex
	busy bool
	// clock is the last tick that ran or was passed over, and wakeAt the next that must run.
	clock, wakeAt uint64
	// outcome is set when done is closed.
	outcome *report.Error

	w *World
	// checking says that a Check is in the mailbox.
	checking atomic.Bool
	// shut says that the game wants no further players sent to it.
	shut atomic.Bool
	// main is the lane of the world and its actors, or nil.
	main *sched.Batch

	idle sync.Cond
	// since is when the present tick or batch was posted, and due its time. watched
	// is when the watchdog last looked.
	since, due, watched time.Time
	owed                []time.Time
	message             mailpb.Tick

	requests             []request
	arrivals             []arrival
	conns                map[uint64]transport.Conn
	names                map[string]identity
	lastLink, lastPlayer uint64
	// late holds the actors that have finished a turn after their deadline.
	late []uint64
	// stop is why the match is to end.
	stop *report.Error

	// expected is the tick until which somebody may yet connect, and closing that
	// at which a draining host ends the match. Either may be 0.
	expected, closing uint64
	gauges            drive.Gauges
	result            proto.Message

	done chan struct{}
}

func (d *desk) init(w *World, clock uint64) {
	d.w, d.clock, d.idle.L = w, clock, &d.mu
	d.conns, d.names, d.done = map[uint64]transport.Conn{}, map[string]identity{}, make(chan struct{})
}

func (d *desk) over() *report.Error {
	if d.outcome != nil {
		return d.outcome
	}
	return d.stop
}

func (d *desk) end(why *report.Error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stop == nil {
		d.stop = why
	}
	d.poked.Store(true)
}

func (d *desk) setResult(result proto.Message) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.outcome == nil {
		d.result = result
	}
}

// submit queues a request. Each has had a goroutine that waits for it, or comes
// from bounded work, and a match that takes none for the limit Stall ends, so the
// queue needs no bound of its own.
func (d *desk) submit(r request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.outcome == nil {
		d.requests = append(d.requests, r)
		d.next(false)
	}
}

func (d *desk) await(r request) error {
	r.result = make(chan error, 1)
	d.submit(r)
	select {
	case err := <-r.result:
		return err
	case <-d.done:
		return d.outcome
	}
}

// next starts what waits, unless the world is busy. Ticks and requests take
// turns, so that neither starves the other.
func (d *desk) next(afterTick bool) {
	switch {
	case d.busy || d.outcome != nil:
	case len(d.requests) > 0 && (afterTick || len(d.owed) == 0):
		d.busy, d.since = true, d.w.runtime.Now()
		d.w.send(d.w.pid, &mailpb.Request{})
	case len(d.owed) > 0:
		d.clock++
		d.busy, d.since, d.due = true, d.w.runtime.Now(), d.owed[0]
		d.owed, d.message.Tick = slices.Delete(d.owed, 0, 1), d.clock
		d.poked.Store(false)
		d.w.send(d.w.pid, &d.message)
	default:
		d.idle.Broadcast()
	}
}

// release ends a tick or a batch of requests.
func (d *desk) release(afterTick bool, wakeAt uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.busy, d.wakeAt = false, wakeAt
	d.next(afterTick)
}

// takeRequests returns the requests, and the number of the coming tick.
func (d *desk) takeRequests() ([]request, uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	requests := d.requests
	d.requests = nil
	return requests, d.clock + 1
}

// news is what a tick starts with.
type news struct {
	due               time.Time
	arrivals          []arrival
	late              []uint64
	stop              *report.Error
	expected, closing uint64
}

func (d *desk) takeNews() news {
	d.mu.Lock()
	defer d.mu.Unlock()
	n := news{d.due, d.arrivals, d.late, d.stop, d.expected, d.closing}
	d.arrivals, d.late = nil, nil
	return n
}

// finish declares the match over, and closes the connections that are left.
// From outside, it also tells the world, which then stops its actors if it can.
func (d *desk) finish(why *report.Error, outside bool) {
	d.mu.Lock()
	if d.outcome != nil {
		d.mu.Unlock()
		return
	}
	conns := slices.Collect(maps.Values(d.conns))
	if d.outcome, d.conns, d.requests, d.arrivals = why, nil, nil, nil; outside {
		d.w.send(d.w.pid, &mailpb.Check{})
	}
	d.mu.Unlock()
	for _, conn := range conns {
		link.Refuse(conn, why)
	}
	d.w.workers.Stop()
	close(d.done)
	d.idle.Broadcast()
}

func (d *desk) finished() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.outcome != nil
}
