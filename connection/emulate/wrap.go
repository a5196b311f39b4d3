package emulate

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe-net/troupe/connection/transport"
)

// Config describes the network between a client and its server.
type Config struct {
	// Up applies to what the client sends, and Down to what it is sent.
	Up, Down Conditions
	// Seed decides the fate of each datagram. Give each connection its own.
	Seed uint64
}

// Validate reports every field that is out of range.
func (c Config) Validate() (err error) {
	if up := c.Up.Validate(); up != nil {
		err = fmt.Errorf("the direction Up: %w", up)
	}
	if down := c.Down.Validate(); down != nil {
		err = errors.Join(err, fmt.Errorf("the direction Down: %w", down))
	}
	return err
}

// WrapServer is [Wrap] for the server's end of a connection.
func WrapServer(conn transport.Conn, cfg Config) (transport.Conn, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	return Wrap(conn, Config{Up: cfg.Down, Down: cfg.Up, Seed: cfg.Seed})
}

// Wrap returns a client's conn behind an emulated network, and takes it over. Receive
// reports the emulated time of arrival. The result has timers but no goroutine
// of its own, and a conn that must be polled is polled by Receive.
//
// Close sends the datagrams that are still delayed at once, and makes the
// delayed incoming ones readable. If instead the wrapped connection ends,
// incoming datagrams keep their times, and Err reports the end after the last.
func Wrap(conn transport.Conn, cfg Config) (transport.Conn, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	w := &wrapper{inner: conn, out: NewLine(cfg.Up, cfg.Seed), in: NewLine(cfg.Down, ^cfg.Seed)}
	w.timer = stoppedTimer(w.onTimer)
	w.pokeTimer = stoppedTimer(w.onPoke)
	return w, nil
}

func stoppedTimer(f func()) *time.Timer {
	t := time.AfterFunc(maxDelay, f)
	t.Stop()
	return t
}

// wrapper is a connection behind two lines. Datagrams that have arrived wait in
// the incoming line until they are read.
//
// Invariant: outside mu, timer is set for the next moment at which there is
// something to send or to announce, and is stopped if there is none.
type wrapper struct {
	inner transport.Conn

	// The wake function given to inner may run inside a call made under mu,
	// and may not call inner. So it uses only these three.
	pokeTimer *time.Timer
	poked     atomic.Bool
	pulling   atomic.Bool

	mu       sync.Mutex
	out, in  *Line
	timer    *time.Timer
	deadline time.Time // What timer is set for, or zero.
	innerErr error     // Set once inner has ended and been read to its end.
	wake     func()
	toldData bool // The reader was woken, and has not caught up since.
	toldEnd  bool
	buf      [transport.MaxPayload]byte
}

// Send implements [transport.Conn].
func (w *wrapper) Send(p []byte) {
	w.mu.Lock()
	now := time.Now()
	if w.innerErr == nil {
		w.out.Push(now, p)
	}
	w.settle(now)
}

// Receive implements [transport.Conn].
func (w *wrapper) Receive(buf []byte) (int, time.Time) {
	w.mu.Lock()
	w.pull()
	now := time.Now()
	p, at, _ := w.in.Pop(now)
	w.toldData = w.toldData && w.in.ready(now)
	w.settle(now)
	return copy(buf, p), at
}

// Notify implements [transport.Conn]. Until it is called, incoming datagrams
// need no timer.
func (w *wrapper) Notify(wake func()) {
	w.inner.Notify(w.poke)
	w.mu.Lock()
	w.wake, w.toldData, w.toldEnd = wake, false, false
	w.pull()
	w.settle(time.Now())
}

// Err implements [transport.Conn].
func (w *wrapper) Err() error {
	if w.inner.Err() == nil {
		return nil
	}
	w.mu.Lock()
	w.pull()
	now := time.Now()
	err := w.errAt(now)
	w.settle(now)
	return err
}

// Close implements [transport.Conn].
func (w *wrapper) Close() {
	w.mu.Lock()
	now := time.Now()
	w.out.hurry(now)
	w.flush(now)
	w.inner.Close()
	w.pull()
	w.in.hurry(now)
	w.pokeTimer.Stop()
	w.settle(now)
}

func (w *wrapper) errAt(now time.Time) error {
	if w.in.last().After(now) {
		return nil
	}
	return w.innerErr
}

// poke has inner read soon. A pull in progress does that by itself.
func (w *wrapper) poke() {
	w.poked.Store(true)
	if !w.pulling.Load() {
		w.pokeTimer.Reset(0)
	}
}

func (w *wrapper) onPoke() {
	w.mu.Lock()
	w.pull()
	w.settle(time.Now())
}

func (w *wrapper) onTimer() {
	w.mu.Lock()
	w.deadline = time.Time{}
	w.settle(time.Now())
}

// pull moves what inner has received to the incoming line, at its true time of
// arrival. It stops after as much as a line holds, so that a flood cannot keep it.
func (w *wrapper) pull() {
	if w.innerErr != nil {
		return
	}
	w.pulling.Store(true)
	drained := false
	for i := 0; i < maxHeldDatagrams && !drained; i++ {
		w.poked.Store(false)
		err := w.inner.Err() // Asked first, since nothing arrives after it.
		if n, at := w.inner.Receive(w.buf[:]); n > 0 {
			w.in.Push(at, w.buf[:n])
		} else {
			w.innerErr, drained = err, true
		}
	}
	w.pulling.Store(false)
	if !drained || w.poked.Load() {
		w.pokeTimer.Reset(0)
	}
}

func (w *wrapper) flush(now time.Time) {
	for w.out.ready(now) {
		p, _, _ := w.out.Pop(now)
		w.inner.Send(p)
	}
}

// settle sends what is due, sets the timer, releases mu and announces any news.
func (w *wrapper) settle(now time.Time) {
	if w.innerErr != nil {
		w.out.hurry(now) // Inner discards them, and no timer stays behind.
	}
	w.flush(now)
	wake := w.wake
	data := wake != nil && !w.toldData && w.in.ready(now)
	end := wake != nil && !w.toldEnd && w.errAt(now) != nil
	w.toldData, w.toldEnd = w.toldData || data, w.toldEnd || end
	if next := w.nextEvent(); !next.Equal(w.deadline) {
		if w.deadline = next; next.IsZero() {
			w.timer.Stop()
		} else {
			w.timer.Reset(next.Sub(now))
		}
	}
	w.mu.Unlock()
	if data || end {
		wake()
	}
}

// nextEvent returns when settle is next due, or zero for never.
func (w *wrapper) nextEvent() time.Time {
	next, _ := w.out.Next()
	if w.wake == nil {
		return next
	}
	var news time.Time
	if !w.toldData {
		news, _ = w.in.Next()
	} else if w.innerErr != nil && !w.toldEnd {
		news = w.in.last()
	}
	if next.IsZero() || !news.IsZero() && news.Before(next) {
		return news
	}
	return next
}
