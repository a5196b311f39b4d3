package emulate

import (
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

const ms = time.Millisecond

var epoch = time.Unix(1_900_000_000, 0)

// trip is the journey of one numbered datagram.
type trip struct {
	number int
	took   time.Duration
}

// carry pushes count numbered datagrams of 100 bytes, one every gap, and
// returns them in order of arrival.
func carry(l *Line, count int, gap time.Duration) []trip {
	var trips []trip
	popUntil := func(now time.Time) {
		for p, due, ok := l.Pop(now); ok; p, due, ok = l.Pop(now) {
			number := int(binary.BigEndian.Uint32(p))
			trips = append(trips, trip{number, due.Sub(epoch) - time.Duration(number)*gap})
		}
	}
	p := make([]byte, 100)
	for i := range count {
		now := epoch.Add(time.Duration(i) * gap)
		binary.BigEndian.PutUint32(p, uint32(i))
		l.Push(now, p)
		popUntil(now)
	}
	popUntil(epoch.Add(1000 * time.Hour))
	return trips
}

func numbers(trips []trip) (all []int) {
	for _, t := range trips {
		all = append(all, t.number)
	}
	return all
}

func drawConditions(t *rapid.T) Conditions {
	chance := rapid.SampledFrom([]float64{0, 0.1, 0.5, 1})
	delay := rapid.SampledFrom([]time.Duration{0, ms, 40 * ms, time.Second})
	return Conditions{
		Loss: chance.Draw(t, "loss"), Duplicate: chance.Draw(t, "duplicate"), Reorder: chance.Draw(t, "reorder"),
		Delay: delay.Draw(t, "delay"), Jitter: delay.Draw(t, "jitter"),
		Rate: rapid.SampledFrom([]int{0, 1, 5000, 1 << 30}).Draw(t, "rate"),
	}
}

func TestAPerfectLineChangesNothing(t *testing.T) {
	l := NewLine(Conditions{}, 1)
	assert.Equal(t, []trip{{0, 0}, {1, 0}, {2, 0}}, carry(l, 3, ms))
}

func TestDelayHoldsACopyUntilItIsDue(t *testing.T) {
	l := NewLine(Conditions{Delay: 30 * ms}, 1)
	p, want := []byte("abc"), epoch.Add(30*ms)
	l.Push(epoch, p)
	clear(p)
	next, ok := l.Next()
	require.True(t, ok)
	assert.Equal(t, want, next)
	_, _, ok = l.Pop(want.Add(-1))
	assert.False(t, ok)

	got, due, _ := l.Pop(want)
	assert.Equal(t, "abc", string(got))
	assert.Equal(t, want, due)
	_, ok = l.Next()
	assert.False(t, ok)
}

func TestLossStrikesItsShare(t *testing.T) {
	l := NewLine(Conditions{Loss: 0.2}, 1)
	got := numbers(carry(l, 10_000, ms))
	assert.InDelta(t, 8000, len(got), 200)
	assert.IsIncreasing(t, got)
	assert.Empty(t, carry(NewLine(Conditions{Loss: 1}, 1), 1000, ms))
}

func TestDuplicateCopiesItsShare(t *testing.T) {
	l := NewLine(Conditions{Duplicate: 0.2}, 1)
	got := numbers(carry(l, 10_000, ms))
	assert.InDelta(t, 12_000, len(got), 200)
	assert.Len(t, slices.Compact(got), 10_000)
}

func TestDuplicatesShareNoMemory(t *testing.T) {
	l := NewLine(Conditions{Duplicate: 1}, 1)
	l.Push(epoch, []byte("abc"))
	first, _, _ := l.Pop(epoch)
	clear(first)
	second, _, _ := l.Pop(epoch)
	assert.Equal(t, "abc", string(second))
}

func TestReorderLetsLaterDatagramsPass(t *testing.T) {
	l := NewLine(Conditions{Reorder: 0.2, Delay: 10 * ms}, 1)
	trips := carry(l, 10_000, 10*ms)
	require.Len(t, trips, 10_000)
	assert.False(t, slices.IsSorted(numbers(trips)))
	late := slices.DeleteFunc(trips, func(t trip) bool { return t.took == 10*ms })
	assert.InDelta(t, 2000, len(late), 200)
	for _, trip := range late {
		require.InDelta(t, 85*ms, trip.took, float64(25*ms))
	}
}

func TestJitterSpreadsDelaysEvenly(t *testing.T) {
	var quarters [4]int
	for _, trip := range carry(NewLine(Conditions{Delay: 50 * ms, Jitter: 20 * ms}, 1), 10_000, time.Second) {
		require.InDelta(t, 50*ms, trip.took, float64(20*ms))
		quarters[(trip.took-30*ms)/(10*ms)]++
	}
	for _, n := range quarters {
		assert.InDelta(t, 2500, n, 200)
	}
}

func TestJitterNeitherReordersNorDeliversEarly(t *testing.T) {
	for _, gap := range []time.Duration{ms, time.Second} {
		trips := carry(NewLine(Conditions{Delay: 5 * ms, Jitter: 50 * ms}, 1), 1000, gap)
		require.Len(t, trips, 1000)
		assert.IsIncreasing(t, numbers(trips))
		assert.False(t, slices.ContainsFunc(trips, func(t trip) bool { return t.took < 0 }))
	}
}

func TestRateQueuesABurstAndDropsTheRest(t *testing.T) {
	l := NewLine(Conditions{Rate: 1000, Delay: 5 * ms}, 1)
	assert.Equal(t, []trip{{0, 105 * ms}, {1, 205 * ms}, {2, 305 * ms}}, carry(l, 10, 0))
}

func TestRateBoundsThroughput(t *testing.T) {
	assert.Len(t, carry(NewLine(Conditions{Rate: 10_000}, 1), 1000, 10*ms), 1000, "at the limit")
	assert.InDelta(t, 1025, len(carry(NewLine(Conditions{Rate: 10_000}, 1), 10_000, ms)), 1, "ten seconds and the queue")
}

func TestSetAppliesToLaterPushesWhichDoNotPass(t *testing.T) {
	l := NewLine(Conditions{Delay: time.Second}, 1)
	l.Push(epoch, []byte("slow"))
	l.Set(Conditions{Loss: 1})
	l.Push(epoch, []byte("lost"))
	l.Set(Conditions{})
	l.Push(epoch, []byte("fast"))
	for _, want := range []string{"slow", "fast"} {
		p, due, _ := l.Pop(epoch.Add(time.Hour))
		assert.Equal(t, want, string(p))
		assert.Equal(t, epoch.Add(time.Second), due)
	}
}

func TestTheSeedDecidesEverything(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, seed := drawConditions(t), rapid.Uint64().Draw(t, "seed")
		a, b := NewLine(c, seed), NewLine(c, seed)
		require.Equal(t, carry(a, 100, 10*ms), carry(b, 100, 10*ms))
	})
	c := Conditions{Loss: 0.5}
	assert.NotEqual(t, carry(NewLine(c, 1), 100, ms), carry(NewLine(c, 2), 100, ms))
}

func TestOtherConditionsDoNotChangeWhatIsLost(t *testing.T) {
	want := numbers(carry(NewLine(Conditions{Loss: 0.3}, 7), 500, ms))
	got := numbers(carry(NewLine(Conditions{Loss: 0.3, Duplicate: 0.5, Reorder: 0.5, Jitter: 9 * ms}, 7), 500, ms))
	slices.Sort(got)
	assert.Equal(t, want, slices.Compact(got))
}

func TestALineIsBounded(t *testing.T) {
	for size, room := range map[int]int{1: maxHeldDatagrams, 1024: maxHeldBytes / 1024} {
		l, p := NewLine(Conditions{}, 1), make([]byte, size)
		for range room + 3 {
			l.Push(epoch, p)
		}
		require.Len(t, l.held, room)
		for range 4 * room {
			l.Pop(epoch)
			l.Push(epoch, p)
		}
		assert.Len(t, l.held[l.head:], room, "each pop makes room")
		assert.Less(t, cap(l.held), 3*maxHeldDatagrams)
	}
}

func TestArrivalsAreInTimeOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := NewLine(drawConditions(t), rapid.Uint64().Draw(t, "seed"))
		now, lastDue := epoch, epoch
		t.Repeat(map[string]func(*rapid.T){
			"set":  func(t *rapid.T) { l.Set(drawConditions(t)) },
			"wait": func(t *rapid.T) { now = now.Add(time.Duration(rapid.IntRange(0, 500).Draw(t, "ms")) * ms) },
			"push": func(t *rapid.T) {
				for range rapid.IntRange(1, 10).Draw(t, "count") {
					l.Push(now, make([]byte, 100))
				}
			},
			"pop": func(t *rapid.T) {
				next, held := l.Next()
				_, due, ok := l.Pop(now)
				require.Equal(t, held && !next.After(now), ok)
				if ok {
					require.Equal(t, next, due)
					require.WithinRange(t, due, lastDue, now)
					lastDue = due
				}
			},
		})
	})
}
