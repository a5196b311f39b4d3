package emulate

import (
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/connection/transport"
)

var delayed = Config{Up: Conditions{Delay: 30 * ms}, Down: Conditions{Delay: 50 * ms}}

// wrapped runs a test in virtual time, on a wrapped fake.
func wrapped(t *testing.T, cfg Config, test func(t *testing.T, inner *fake, c transport.Conn)) {
	synctest.Test(t, func(t *testing.T) {
		inner := newFake()
		c, err := Wrap(inner, cfg)
		require.NoError(t, err)
		defer c.Close()
		test(t, inner, c)
	})
}

// pass moves virtual time on, and lets the timers that are due finish.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func countWakes(c transport.Conn) *atomic.Int64 {
	var wakes atomic.Int64
	c.Notify(func() { wakes.Add(1) })
	return &wakes
}

func TestWrapRefusesBadConditions(t *testing.T) {
	_, err := Wrap(newFake(), Config{Up: Conditions{Loss: 2}})
	assert.ErrorContains(t, err, "Up: the Loss")
	_, err = Wrap(newFake(), Config{Down: Conditions{Rate: -1}})
	assert.ErrorContains(t, err, "Down: the Rate")
}

func TestAPerfectNetworkPassesDatagramsAtOnce(t *testing.T) {
	wrapped(t, Config{}, func(t *testing.T, inner *fake, c transport.Conn) {
		c.Send([]byte("out"))
		assert.Equal(t, []event{{"out", 0}}, inner.sentSoFar())
		inner.arrive("in")
		assert.Equal(t, []event{{"in", 0}}, inner.read(c))
		assert.NoError(t, c.Err())
	})
}

func TestEachDirectionHasItsOwnDelay(t *testing.T) {
	wrapped(t, delayed, func(t *testing.T, inner *fake, c transport.Conn) {
		for _, text := range []string{"a", "b"} {
			c.Send([]byte(text))
			inner.arrive(text)
			pass(10 * ms)
		}
		pass(30*ms - 1)
		assert.Empty(t, inner.read(c))
		pass(time.Second)
		assert.Equal(t, []event{{"a", 30 * ms}, {"b", 40 * ms}}, inner.sentSoFar())
		assert.Equal(t, []event{{"a", 50 * ms}, {"b", 60 * ms}}, inner.read(c))
	})
}

func TestTheReaderIsWokenWhenADatagramIsDueAtAnEmptyQueue(t *testing.T) {
	wrapped(t, delayed, func(t *testing.T, inner *fake, c transport.Conn) {
		wakes := countWakes(c)
		inner.arrive("a")
		pass(50*ms - 1)
		require.Zero(t, wakes.Load())
		inner.arrive("b")
		pass(1)
		require.EqualValues(t, 1, wakes.Load())
		pass(time.Second)
		require.EqualValues(t, 1, wakes.Load(), "the queue was not empty")

		wakes = countWakes(c)
		require.EqualValues(t, 1, wakes.Load(), "datagrams wait already")
		require.Len(t, inner.read(c), 2)
		inner.arrive("c")
		pass(50 * ms)
		assert.EqualValues(t, 2, wakes.Load())
	})
}

func TestReceivePollsAConnectionThatNeedsIt(t *testing.T) {
	wrapped(t, delayed, func(t *testing.T, inner *fake, c transport.Conn) {
		wakes := countWakes(c)
		inner.record(&inner.unpolled, "a")
		pass(10 * ms)
		require.Empty(t, inner.read(c))
		pass(40 * ms)
		assert.EqualValues(t, 1, wakes.Load())
		assert.Equal(t, []event{{"a", 50 * ms}}, inner.read(c))
	})
}

func TestCloseHurriesBothDirections(t *testing.T) {
	wrapped(t, delayed, func(t *testing.T, inner *fake, c transport.Conn) {
		c.Send([]byte("out"))
		inner.arrive("in")
		pass(ms)
		c.Close()
		c.Send([]byte("too late"))
		assert.ErrorIs(t, inner.Err(), transport.ErrClosed)
		assert.ErrorIs(t, c.Err(), transport.ErrClosed)
		assert.Equal(t, []event{{"out", ms}}, inner.sentSoFar())
		assert.Equal(t, []event{{"in", ms}}, inner.read(c))
		assert.EqualValues(t, 1, countWakes(c).Load(), "the connection has ended already")
		assert.False(t, c.(*wrapper).timer.Stop(), "no timer is left")
	})
}

func TestTheEndArrivesAfterTheLastDatagram(t *testing.T) {
	wrapped(t, delayed, func(t *testing.T, inner *fake, c transport.Conn) {
		wakes := countWakes(c)
		inner.arrive("a")
		pass(10 * ms)
		inner.arrive("b")
		inner.end(transport.ErrTimeout)
		pass(50*ms - 1)
		require.NoError(t, c.Err())
		require.EqualValues(t, 1, wakes.Load())
		pass(1)
		assert.EqualValues(t, 2, wakes.Load())
		assert.ErrorIs(t, c.Err(), transport.ErrTimeout)
		assert.Equal(t, []event{{"a", 50 * ms}, {"b", 60 * ms}}, inner.read(c))
	})
}

func TestTotalLossStillReportsTheEnd(t *testing.T) {
	wrapped(t, Config{Down: Conditions{Loss: 1}}, func(t *testing.T, inner *fake, c transport.Conn) {
		wakes := countWakes(c)
		inner.arrive("a")
		pass(time.Second)
		require.Zero(t, wakes.Load())
		inner.end(transport.ErrPeerClosed)
		pass(0)
		assert.EqualValues(t, 1, wakes.Load())
		assert.ErrorIs(t, c.Err(), transport.ErrPeerClosed)
		assert.Empty(t, inner.read(c))
	})
}

func TestAnUnreadConnectionIsBounded(t *testing.T) {
	wrapped(t, Config{}, func(t *testing.T, inner *fake, c transport.Conn) {
		for range maxHeldDatagrams + 10 {
			inner.arrive("x")
		}
		countWakes(c)
		pass(0)
		assert.Len(t, inner.read(c), maxHeldDatagrams)
	})
}

func TestTheSeedDecidesBothDirections(t *testing.T) {
	bad := Conditions{Loss: 0.2, Duplicate: 0.2, Reorder: 0.2, Delay: 20 * ms, Jitter: 10 * ms}
	run := func(seed uint64) (both [2][]event) {
		wrapped(t, Config{Up: bad, Down: bad, Seed: seed}, func(_ *testing.T, inner *fake, c transport.Conn) {
			for i := range 100 {
				c.Send([]byte(strconv.Itoa(i)))
				inner.arrive(strconv.Itoa(i))
				pass(5 * ms)
			}
			pass(time.Second)
			both = [2][]event{inner.sentSoFar(), inner.read(c)}
		})
		return both
	}
	first := run(1)
	assert.Equal(t, first, run(1))
	assert.NotEqual(t, first, run(2))
	assert.NotEqual(t, first[0], first[1])
}

// A reader that acts only when woken must get each datagram when a bare line
// would deliver it, and then the end.
func TestAWokenReaderMissesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg := Config{Down: drawConditions(t), Seed: rapid.Uint64().Draw(t, "seed")}
		gaps := rapid.SliceOf(rapid.IntRange(0, 80)).Draw(t, "gaps")
		rapid.SyncTest(t, func(t *rapid.T) {
			inner, model := newFake(), NewLine(cfg.Down, ^cfg.Seed)
			c, err := Wrap(inner, cfg)
			require.NoError(t, err)
			woken := make(chan struct{}, 1)
			c.Notify(func() {
				select {
				case woken <- struct{}{}:
				default:
				}
			})
			var got, want []event
			var reader sync.WaitGroup
			reader.Go(func() {
				for ended := false; !ended; {
					<-woken
					ended = c.Err() != nil
					for _, e := range inner.read(c) {
						got = append(got, event{e.text, time.Since(inner.start)})
					}
				}
			})
			for i, gap := range gaps {
				inner.arrive(strconv.Itoa(i))
				model.Push(time.Now(), []byte(strconv.Itoa(i)))
				time.Sleep(time.Duration(gap) * ms)
			}
			inner.end(transport.ErrPeerClosed)
			reader.Wait()
			for p, due, ok := model.Pop(model.last()); ok; p, due, ok = model.Pop(model.last()) {
				want = append(want, event{string(p), due.Sub(inner.start)})
			}
			require.Equal(t, want, got)
		})
	})
}

func TestConcurrentUseLosesNothing(t *testing.T) {
	wrapped(t, delayed, func(t *testing.T, inner *fake, c transport.Conn) {
		var received atomic.Int64
		var workers sync.WaitGroup
		for range 4 {
			workers.Go(func() {
				countWakes(c)
				for range 100 {
					c.Send([]byte("x"))
					inner.arrive("x")
					received.Add(int64(len(inner.read(c))))
					assert.NoError(t, c.Err())
					time.Sleep(ms)
				}
			})
		}
		workers.Wait()
		c.Close()
		assert.Len(t, inner.sentSoFar(), 400)
		assert.Len(t, inner.read(c), 400-int(received.Load()))
	})
}
