package web

import (
	"sync"
	"time"

	"github.com/troupe-net/troupe/connection/internal/inbox"
	"github.com/troupe-net/troupe/connection/transport"
)

// End is the receiving half of a transport.Conn, and its sense of time. Receive, Notify
// and Err take Mu, and the callers of all other methods hold it.
type End struct {
	Mu       sync.Mutex
	Counters *Counters
	// Heard and Spoke say that something came, and was sent, since the last beat.
	Heard, Spoke bool

	err   error
	news  bool // Release is to call wake.
	wake  func()
	inbox inbox.Queue

	timeout   time.Duration
	lastHeard time.Time
}

// Start prepares an end that times out after some silence, or for 0 never.
func (e *End) Start(counters *Counters, timeout time.Duration, now time.Time) {
	e.Counters, e.timeout, e.lastHeard, e.inbox = counters, timeout, now, inbox.New(now)
}

// Receive implements [transport.Conn].
func (e *End) Receive(buf []byte) (int, time.Time) {
	e.Mu.Lock()
	defer e.Mu.Unlock()
	return e.inbox.Pop(buf)
}

// Notify implements [transport.Conn].
func (e *End) Notify(wake func()) {
	e.Mu.Lock()
	defer e.Release()
	e.wake, e.news = wake, e.inbox.Len() > 0 || e.Ended()
}

// Err implements [transport.Conn].
func (e *End) Err() error {
	e.Mu.Lock()
	defer e.Mu.Unlock()
	return e.err
}

// Release unlocks Mu, and then tells of what Deliver and Fail have done.
func (e *End) Release() {
	news, wake := e.news, e.wake
	e.news = false
	e.Mu.Unlock()
	if news && wake != nil {
		wake()
	}
}

// Deliver queues a copy of a datagram. An empty one is a keep-alive.
func (e *End) Deliver(at time.Time, p []byte) {
	if e.Heard = true; len(p) == 0 || e.Ended() {
		return
	}
	e.Counters.Received(len(p))
	switch {
	case len(p) > transport.MaxPayload:
		e.Counters.Drop(DropMalformed)
	case !e.inbox.Push(at, p):
		e.Counters.Drop(DropQueueFull)
	case e.inbox.Len() == 1:
		e.news = true
	}
}

// Ended reports whether the connection has ended.
func (e *End) Ended() bool { return e.err != nil }

// Fail ends the connection, and reports whether it was open.
func (e *End) Fail(err error) bool {
	if e.Ended() {
		return false
	}
	e.err, e.news = err, true
	return true
}

// MaySend reports whether a datagram is to join the bytes that wait to be sent, and counts it.
func (e *End) MaySend(p []byte, waiting int) bool {
	switch {
	case len(p) == 0 || len(p) > transport.MaxPayload:
		e.Counters.Drop(DropSendSize)
	case e.Ended():
	case waiting+len(p) > MaxBacklog:
		e.Counters.Drop(DropSendQueueFull)
	default:
		e.Counters.Sent(len(p))
		e.Spoke = true
		return true
	}
	return false
}

// Interval returns how often Beat is due.
func (e *End) Interval() time.Duration {
	if e.timeout == 0 {
		return maxBeat
	}
	return min(maxBeat, e.timeout/8)
}

// Beat times the connection out, or says whether to ask the peer for a sign of
// life, and whether to give it one.
func (e *End) Beat(now time.Time) (probe, keepAlive bool) {
	e.inbox.Trim()
	probe, keepAlive = !e.Heard, !e.Spoke
	e.Heard, e.Spoke = false, keepAlive
	if !probe {
		e.lastHeard = now
	} else if e.timeout > 0 && now.Sub(e.lastHeard) >= e.timeout {
		e.Fail(transport.ErrTimeout)
	}
	return probe && !e.Ended(), keepAlive && !e.Ended()
}
