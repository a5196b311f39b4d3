package link

import (
	"time"

	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/wirepb"
)

const (
	// stallAfter is how long a game may leave its events before it counts as
	// stalled. State then coalesces, and unreliable calls are dropped.
	stallAfter = 250 * time.Millisecond
	// eventOverhead is what an event counts for beyond its bytes.
	eventOverhead = 192
)

// Event is something that the server said, in the order that the game is to see it.
type Event struct {
	// Kind is OPEN, STATE, AMEND, CALL, REPLY or CLOSE, or with no Channel ENTER or GONE.
	Kind    wirepb.Kind
	Channel *Channel
	// State is that of an opening or a block, or what an amendment reveals. It
	// always has its Tick.
	State frame.State
	// Last says that a state came in the reliable order, as that of an actor which ends does.
	Last bool
	// Detail is nil for STATE.
	Detail *Detail
}

// Detail is the rest of an event.
type Detail struct {
	Standing frame.Standing
	Initial  frame.State
	Removed  []uint64
	Call     *wirepb.Call
	Reply    *wirepb.Reply
	Cause    wirepb.Close_Cause
	// Provenance is that of an opening.
	Provenance frame.Provenance
	Level      *wirepb.Enter
	Gone       []string
}

// eventQueue holds events until the game takes them.
type eventQueue struct {
	events []Event
	nums   []int64
	// taken and takenNums are what the game has now, to be reused after it.
	taken     []Event
	takenNums []int64
	// deferred holds the channels whose newest state is to follow the events.
	deferred []*Channel
	// bytes is the cost of the events that are not blocks.
	bytes int
	// keyBytes is that of the last level's keys, which counts once another level follows.
	keyBytes int
	drained  time.Time
}

func (q *eventQueue) push(e Event) {
	start := len(q.nums)
	q.nums = append(q.nums, e.State.Nums...)
	e.State.Nums = q.nums[start:len(q.nums):len(q.nums)]
	q.events = append(q.events, e)
}

// stalled reports whether the game has fallen behind.
func (c *Client) stalled(now time.Time) bool {
	return c.paused || now.Sub(c.queue.drained) > stallAfter || len(c.queue.events)*eventOverhead > c.limits.HeldBytes
}

// pushReliable queues an event that cannot be dropped, and asks the server to
// wait once many are.
func (c *Client) pushReliable(e Event, size int) {
	c.queue.push(e)
	if c.queue.bytes += size + eventOverhead; c.queue.bytes > c.limits.HeldBytes/2 {
		c.paused = true
	}
}

// full reports whether the queue can take no more. Packets then go
// unacknowledged, so even a server that ignores the pause cannot fill memory.
func (c *Client) full() bool { return c.queue.bytes > 2*c.limits.HeldBytes }

// Events returns what has come since the last call. It is valid until the next.
func (c *Client) Events(now time.Time) []Event {
	q := &c.queue
	if c.gated() {
		q.drained = now
		return nil
	}
	for _, ch := range q.deferred {
		if ch.deferred = false; !ch.stream.dead {
			q.push(Event{Kind: wirepb.Kind_STATE, Channel: ch, State: ch.versions.Newest()})
		}
	}
	clear(q.deferred)
	clear(q.taken)
	q.events, q.taken = q.taken[:0], q.events
	q.nums, q.takenNums = q.takenNums[:0], q.nums
	q.deferred, q.bytes, q.keyBytes, q.drained = q.deferred[:0], 0, 0, now
	if c.paused {
		c.paused, c.received.owed = false, true
	}
	return q.taken
}
