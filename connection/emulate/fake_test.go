package emulate

import (
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/troupe-net/troupe/connection/transport"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// event is a datagram with its time, counted from the making of the fake.
type event struct {
	text string
	at   time.Duration
}

// fake is a connection whose other end is the test.
type fake struct {
	start time.Time

	mu       sync.Mutex
	sent     []event
	queue    []event
	unpolled []event // Receive moves these to queue, and wakes from inside.
	err      error
	wake     func()
}

func newFake() *fake { return &fake{start: time.Now()} }

// change runs edit under the lock, and wakes the reader as a transport must.
func (f *fake) change(edit func()) {
	f.mu.Lock()
	wasEmpty, wasOpen := len(f.queue) == 0, f.err == nil
	edit()
	news, wake := wasEmpty && len(f.queue) > 0 || wasOpen && f.err != nil, f.wake
	f.mu.Unlock()
	if news && wake != nil {
		wake()
	}
}

func (f *fake) record(list *[]event, text string) {
	f.change(func() {
		if f.err == nil {
			*list = append(*list, event{text, time.Since(f.start)})
		}
	})
}

func (f *fake) arrive(text string) { f.record(&f.queue, text) }

func (f *fake) end(err error) {
	f.change(func() {
		if f.err == nil {
			f.err = err
		}
	})
}

func (f *fake) sentSoFar() (sent []event) {
	f.change(func() { sent = f.sent })
	return sent
}

func (f *fake) Send(p []byte) { f.record(&f.sent, string(p)) }

func (f *fake) Receive(buf []byte) (n int, at time.Time) {
	f.change(func() { f.queue, f.unpolled = append(f.queue, f.unpolled...), nil })
	f.change(func() {
		if len(f.queue) > 0 {
			n, at, f.queue = copy(buf, f.queue[0].text), f.start.Add(f.queue[0].at), f.queue[1:]
		}
	})
	return n, at
}

func (f *fake) Notify(wake func()) {
	var news bool
	f.change(func() { f.wake, news = wake, len(f.queue) > 0 || f.err != nil })
	if news {
		wake()
	}
}

func (f *fake) Err() (err error) {
	f.change(func() { err = f.err })
	return err
}

func (f *fake) Close() { f.end(transport.ErrClosed) }

// read empties c, which wraps f.
func (f *fake) read(c transport.Conn) (got []event) {
	buf := make([]byte, transport.MaxPayload)
	for n, at := c.Receive(buf); n > 0; n, at = c.Receive(buf) {
		got = append(got, event{string(buf[:n]), at.Sub(f.start)})
	}
	return got
}
