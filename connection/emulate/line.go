package emulate

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"time"
)

// Line is one direction of an emulated network. The same seed and the same
// calls give the same output. It drops what would take it past 8,192 datagrams
// or 4 MiB. It is not safe for concurrent use.
//
// Invariant: held[head:] is sorted by due time, and then by order of pushing.
type Line struct {
	conditions Conditions
	random     *rand.Rand

	held      []parcel
	head      int
	heldBytes int

	busyUntil time.Time // When the rate limit has sent all that it accepted.
	lastDue   time.Time // Of the latest datagram, before any holding back.
}

type parcel struct {
	data []byte
	due  time.Time
}

// NewLine returns an empty line. The conditions should pass Validate.
func NewLine(c Conditions, seed uint64) *Line {
	return &Line{conditions: c, random: rand.New(rand.NewPCG(seed, 0))}
}

// Set changes the conditions for later pushes. Datagrams in the line keep their
// times, and later ones do not pass them.
func (l *Line) Set(c Conditions) { l.conditions = c }

// Push puts a copy of p on the line at the given time.
func (l *Line) Push(now time.Time, p []byte) {
	// Every push draws the same five numbers, so changing one condition does
	// not change which datagrams the others strike.
	c := &l.conditions
	lost := l.random.Float64() < c.Loss
	duplicated := l.random.Float64() < c.Duplicate
	reordered := l.random.Float64() < c.Reorder
	jitter := time.Duration((2*l.random.Float64() - 1) * float64(c.Jitter))
	holdBack := minHoldBack + time.Duration(l.random.Float64()*float64(maxHoldBack-minHoldBack))

	sent, ok := l.transmit(now, len(p))
	if !ok || lost {
		return
	}
	due := latest(sent.Add(max(c.Delay+jitter, 0)), l.lastDue)
	l.lastDue = due
	if reordered {
		due = due.Add(holdBack)
	}
	l.hold(p, due)
	if duplicated {
		l.hold(p, due)
	}
}

// transmit returns when size bytes have passed the rate limit, if they may queue.
func (l *Line) transmit(now time.Time, size int) (time.Time, bool) {
	if l.conditions.Rate <= 0 {
		return now, true
	}
	start := latest(now, l.busyUntil)
	if start.Sub(now) > maxQueueDelay {
		return time.Time{}, false
	}
	l.busyUntil = start.Add(time.Duration(size) * time.Second / time.Duration(l.conditions.Rate))
	return l.busyUntil, true
}

func (l *Line) hold(p []byte, due time.Time) {
	count := len(l.held) - l.head
	if count == maxHeldDatagrams || l.heldBytes+len(p) > maxHeldBytes {
		return
	}
	if l.head >= count { // Moving the parcels costs less than popping them did.
		l.held, l.head = slices.Delete(l.held, 0, l.head), 0
	}
	i := len(l.held)
	for i > l.head && l.held[i-1].due.After(due) {
		i--
	}
	l.held = slices.Insert(l.held, i, parcel{bytes.Clone(p), due})
	l.heldBytes += len(p)
}

// Pop removes the earliest datagram that is due by now, and returns it with the
// time at which it arrived. The caller owns p.
func (l *Line) Pop(now time.Time) (p []byte, due time.Time, ok bool) {
	if !l.ready(now) {
		return nil, time.Time{}, false
	}
	first := l.held[l.head]
	l.held[l.head] = parcel{}
	l.head++
	l.heldBytes -= len(first.data)
	return first.data, first.due, true
}

// Next returns when the earliest datagram is due, or false if the line is empty.
func (l *Line) Next() (time.Time, bool) {
	if l.head == len(l.held) {
		return time.Time{}, false
	}
	return l.held[l.head].due, true
}

func (l *Line) ready(now time.Time) bool {
	due, ok := l.Next()
	return ok && !due.After(now)
}

// last returns when the latest datagram is due, or zero if the line is empty.
func (l *Line) last() time.Time {
	if l.head == len(l.held) {
		return time.Time{}
	}
	return l.held[len(l.held)-1].due
}

// hurry makes every datagram due by now.
func (l *Line) hurry(now time.Time) {
	for i := len(l.held) - 1; i >= l.head && l.held[i].due.After(now); i-- {
		l.held[i].due = now
	}
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
