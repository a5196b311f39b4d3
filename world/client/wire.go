package client

import (
	"context"
	"sync"
	"time"

	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/report"
)

const (
	// takeOver is how long after the game's last flush the background takes over
	// acknowledgements and resends.
	takeOver = 60 * time.Millisecond
	// welcomePoll is how often Dial looks for the server's answer.
	welcomePoll = 2 * time.Millisecond
)

// wire is the connection, which the game's goroutine shares with the background's.
type wire struct {
	now  func() time.Time
	conn transport.Conn
	// stop and stopped are nil in a manual client.
	stop, stopped chan struct{}

	mu      sync.Mutex
	core    *link.Client
	flushed time.Time
	closed  bool
	buffer  [transport.MaxPayload]byte
}

func startWire(core *link.Client, conn transport.Conn, now func() time.Time, manual bool) *wire {
	w := &wire{now: now, conn: conn, core: core}
	w.flush(now())
	if !manual {
		w.stop, w.stopped = make(chan struct{}), make(chan struct{})
		arrived := make(chan struct{}, 1)
		conn.Notify(func() {
			select {
			case arrived <- struct{}{}:
			default:
			}
		})
		go w.background(arrived)
	}
	return w
}

func (w *wire) terms() (players []uint64, tickRate int, lim limits.Limits) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.core.Terms()
}

// read takes what has arrived. The caller holds mu.
func (w *wire) read() {
	ended := w.conn.Err() // Asked first, so that all that came before the end is read.
	for n, at := w.conn.Receive(w.buffer[:]); n > 0; n, at = w.conn.Receive(w.buffer[:]) {
		w.core.Receive(w.buffer[:n], at)
	}
	if ended != nil {
		w.core.Lost(ended)
	}
}

// flush sends what waits. The caller holds mu.
func (w *wire) flush(now time.Time) {
	w.core.Flush(now)
	w.flushed = now
}

// hangUp closes a connection that has failed, and reports whether it has. The caller holds mu.
func (w *wire) hangUp() bool {
	if why := w.core.Failure(); why != nil && !w.closed {
		w.closed = true
		w.core.Close(why)
		w.conn.Close()
	}
	return w.closed
}

// tend does the game's share of the connection's upkeep if the game has not,
// and reports whether the connection goes on.
func (w *wire) tend() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	welcomed := w.core.Welcomed()
	w.read()
	if now := w.now(); now.Sub(w.flushed) >= takeOver || welcomed != w.core.Welcomed() {
		w.flush(now)
	}
	return !w.hangUp()
}

func (w *wire) background(arrived <-chan struct{}) {
	defer close(w.stopped)
	ticker := time.NewTicker(takeOver)
	defer ticker.Stop()
	for w.tend() {
		select {
		case <-arrived:
		case <-ticker.C:
		case <-w.stop:
			return
		}
	}
}

func (w *wire) awaitAdmission(ctx context.Context) error {
	ticker := time.NewTicker(welcomePoll)
	defer ticker.Stop()
	for {
		w.tend()
		w.mu.Lock()
		admitted, failure := w.core.Admitted(), w.core.Failure()
		w.mu.Unlock()
		switch {
		case admitted: // If it has ended since, Update says so after what came first.
			return nil
		case failure != nil:
			return failure
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
	}
}

// close ends the connection, unless it has ended, and returns why it has. With
// goodbye it sends what waits, and tells the server.
func (w *wire) close(why *report.Error, goodbye bool) *report.Error {
	w.mu.Lock()
	if goodbye {
		w.core.EndTick()
		w.flush(w.now())
		w.core.Close(why)
	} else {
		w.core.Abandon(why)
	}
	w.hangUp()
	why = w.core.Failure()
	w.mu.Unlock()
	if w.stop != nil {
		close(w.stop)
		<-w.stopped
		w.stop = nil
	}
	return why
}
