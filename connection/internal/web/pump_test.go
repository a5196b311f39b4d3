package web

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/connection/internal/inbox"
	"github.com/troupe-net/troupe/connection/transport"
)

// fakeWire is a Wire and a Messenger whose writes block until a test takes them from out.
type fakeWire struct {
	in, out         chan []byte
	aborted         chan struct{}
	abort           sync.Once
	alive, finished atomic.Bool
}

func newFakeWire(room int) *fakeWire {
	return &fakeWire{in: make(chan []byte, 2), out: make(chan []byte, room), aborted: make(chan struct{})}
}

func (w *fakeWire) Read() ([]byte, error) {
	select {
	case p := <-w.in:
		return p, nil
	case <-w.aborted:
		return nil, net.ErrClosed
	}
}

func (w *fakeWire) Write(p []byte) error {
	select {
	case w.out <- append([]byte{}, p...):
		return nil
	case <-w.aborted:
		return net.ErrClosed
	}
}

func (w *fakeWire) ReadMessage() ([]byte, error) { return w.Read() }
func (w *fakeWire) WriteMessage(p []byte) error  { return w.Write(p) }
func (w *fakeWire) Probe() bool                  { return w.alive.Load() }
func (w *fakeWire) Finish()                      { w.finished.Store(true) }
func (w *fakeWire) Abort()                       { w.abort.Do(func() { close(w.aborted) }) }

func runPump(w *fakeWire) *Pump {
	p := NewPump(w, &Counters{}, 10*time.Second)
	go p.Run()
	return p
}

func TestAPeerThatOnlyAnswersProbesStaysAndADeadOneTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newFakeWire(1000)
		w.alive.Store(true)
		p := runPump(w)
		time.Sleep(2 * time.Minute)
		require.NoError(t, p.Err())
		assert.InDelta(t, 120, len(w.out), 1, "a keep-alive each second")

		w.alive.Store(false)
		time.Sleep(9 * time.Second)
		require.NoError(t, p.Err())
		time.Sleep(3 * time.Second)
		assert.ErrorIs(t, p.Err(), transport.ErrTimeout)
		<-p.done
	})
}

func TestAStuckWireHoldsUpNeitherSendNorClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, began := runPump(newFakeWire(0)), time.Now()
		for range 200 {
			p.Send(make([]byte, 1000))
			synctest.Wait()
		}
		s := p.Counters.Stats()
		assert.EqualValues(t, MaxBacklog/1002, s.PacketsSent)
		assert.Equal(t, map[string]uint64{DropSendQueueFull: 200 - s.PacketsSent}, s.Drops)
		p.Close()
		assert.Zero(t, time.Since(began))
		<-p.done
		assert.Equal(t, Linger, time.Since(began))
	})
}

func TestUnreadAndMisshapenDatagramsAreCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newFakeWire(1)
		p, wakes := runPump(w), atomic.Int32{}
		p.Notify(func() { wakes.Add(1) })
		w.in <- make([]byte, transport.MaxPayload+1)
		for range inbox.MaxDatagrams + 3 {
			w.in <- []byte{1}
		}
		p.Send(nil)
		synctest.Wait()
		assert.EqualValues(t, 1, wakes.Load())
		assert.Equal(t, map[string]uint64{DropMalformed: 1, DropQueueFull: 3, DropSendSize: 1}, p.Counters.Stats().Drops)
		p.Close()
		<-p.done
		assert.True(t, w.finished.Load())
		assert.EqualValues(t, 2, wakes.Load())
	})
}
