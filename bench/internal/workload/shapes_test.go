package workload

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/world/worldtest"
)

// smallCrowd is crowd with a twenty-fifth of its clients, as densely.
func smallCrowd(t *testing.T) Workload {
	w := named(t, "crowd")
	require.Equal(t, []int{1000, 1000, 1000}, []int{w.Clients, w.Actors, w.Movers})
	w.Clients, w.Actors, w.Movers, w.Side = 40, 40, 40, w.Side/5
	return w
}

func TestCrowd(t *testing.T) {
	r := play(t, smallCrowd(t), emulate.Conditions{})
	r.checkTick()
	r.checkRates()
	r.clients[0].Do(func(ctx *actors.Context) { assert.Len(t, ctx.PlayerStates(), 40) })
	assert.Empty(t, r.Drops())
	r.checkConvergence()
}

func TestIdle(t *testing.T) {
	r := play(t, named(t, "idle"), emulate.Conditions{})
	require.Len(t, r.clients, 2)
	r.Tick(TickRate)
	before, heard, ticks, hits := r.bodies(), r.game.Counts.Multicasts, r.ticks, int32(0)
	r.Tick(60 * TickRate)
	assert.Less(t, r.ticks-ticks, 60, "the match sleeps")
	for name, body := range r.bodies() {
		hits += before[name].Health - body.Health
	}
	assert.EqualValues(t, 6, hits)
	assert.EqualValues(t, 2*6, r.game.Counts.Multicasts-heard)
	assert.Zero(t, r.game.Counts.InputsSent)
	assert.Zero(t, r.clients[0].Player().Pawn)
	assert.Zero(t, r.game.Stalest())
	assert.Len(t, r.look(1).Bodies, 60)
	r.checkConvergence()
}

func TestOutliersStandAroundTheSquare(t *testing.T) {
	w := named(t, "arena")
	w.Outliers = 1500 // Four times as wide.
	r := play(t, w, emulate.Conditions{})
	before := r.bodies()
	r.Tick(TickRate)
	after, quarters := r.bodies(), map[[2]bool]int{}
	require.Len(t, after, 1600)
	for i := w.Actors; i < len(after); i++ {
		body := after[fmt.Sprint("actor-", i)]
		require.Equal(t, before[body.Name], body)
		out := max(math.Abs(body.Position.X), math.Abs(body.Position.Y))
		require.True(t, out > 100 && out <= 400, body)
		quarters[[2]bool{body.Position.X > 0, body.Position.Y > 0}]++
	}
	for _, n := range quarters {
		assert.InDelta(t, 1500/4, n, 70)
	}
}

func TestStalestIsTheLongestWaitForAMover(t *testing.T) {
	const tick = time.Second / TickRate
	r := play(t, named(t, "arena"), emulate.Conditions{})
	r.game.Stalest()
	r.Tick(TickRate)
	assert.Equal(t, tick, r.game.Stalest(), "the bodies that stand still do not count")

	r.clients[3].Link.Lose(worldtest.Down)
	r.Tick(12)
	assert.InDelta(t, 12*tick, r.game.Stalest(), float64(tick), "a wait that goes on counts")
	r.clients[3].Link.Heal()
	r.Tick(TickRate)
	assert.GreaterOrEqual(t, r.game.Stalest(), 12*tick, "and so does one that has ended")
	r.Tick(TickRate)
	assert.Equal(t, tick, r.game.Stalest())
}

func TestAMoverThatArrivesDeepInSightIsStale(t *testing.T) {
	w := smallCrowd(t)
	w.Sight = 30
	r := play(t, w, emulate.Conditions{})
	r.game.Stalest()
	r.Tick(3 * TickRate)
	require.Less(t, r.game.Stalest(), 100*time.Millisecond)

	// The clients now expect movers 20 m sooner than the server sends them, and two close at 10 m/s.
	r.game.Workload.Sight += 20
	r.Tick(3 * TickRate)
	assert.InDelta(t, 2, r.game.Stalest().Seconds(), 0.1)
}

// ownAllocations counts those that the code of server.go has made itself.
func ownAllocations() (n int64) {
	runtime.GC()
	runtime.GC() // The profile lags by a cycle.
	size, _ := runtime.MemProfile(nil, true)
	records := make([]runtime.MemProfileRecord, size+100)
	size, _ = runtime.MemProfile(records, true)
	for _, record := range records[:size] {
		for frames := runtime.CallersFrames(record.Stack()); ; {
			frame, more := frames.Next()
			if strings.HasSuffix(frame.File, "workload/server.go") {
				n += record.AllocObjects
			}
			if !more || strings.Contains(frame.Function, "troupe") {
				break
			}
		}
	}
	return n
}

func TestTheWorkloadAllocatesNothingInATick(t *testing.T) {
	defer func(rate int) { runtime.MemProfileRate = rate }(runtime.MemProfileRate)
	runtime.MemProfileRate = 1
	atFirst := ownAllocations()
	r := play(t, named(t, "arena"), emulate.Conditions{})
	before := ownAllocations()
	require.Greater(t, before, atFirst, "filling the map does allocate")
	r.Tick(TickRate)
	assert.Equal(t, before, ownAllocations())
}
