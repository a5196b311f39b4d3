package sim

import (
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	seedFlag  = flag.Uint64("seed", 0, "simulate this seed alone")
	firstFlag = flag.Uint64("first", 1, "the first seed to simulate")
	seedsFlag = flag.Uint64("seeds", 0, "how many seeds of each game to simulate (default 200, or 40 with -race or -short)")
	storyFlag = flag.Bool("story", false, "log every action and observation")
)

// brisk reports whether tests are to do less, because they are slow or in a hurry.
func brisk() bool {
	info, ok := debug.ReadBuildInfo()
	return testing.Short() || ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// game is one of the two simulations.
type game struct {
	name string
	play func(*trial)
	// events returns what the default seeds must bring about.
	events func() []event
}

func games() []game {
	return []game{{"arena", simulate, everyEvent}, {"tour", simulateTour, everyTourEvent}}
}

func TestSimulation(t *testing.T) {
	first, count := *firstFlag, *seedsFlag
	switch {
	case *seedFlag != 0:
		first, count = *seedFlag, 1
	case count == 0 && brisk():
		count = 40
	case count == 0:
		count = 200
	}
	for _, g := range games() {
		t.Run(g.name, func(t *testing.T) { g.playSeeds(t, first, count) })
	}
}

func (g game) playSeeds(t *testing.T, first, count uint64) {
	var mu sync.Mutex
	total, played := tally{}, 0
	t.Run("seed", func(t *testing.T) {
		for seed := first; seed < first+count; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				t.Cleanup(func() {
					if t.Failed() {
						t.Logf("replay it with: go test ./internal/sim -run TestSimulation/%s -seed %d -story", g.name, seed)
					}
				})
				s := newTrial(t, seed, *storyFlag)
				if g.play(s); s.failure != "" {
					t.Error(s.failure)
				}
				mu.Lock()
				defer mu.Unlock()
				played++
				for e, n := range s.events {
					total[e] += n
				}
			})
		}
	})
	t.Logf("events: %v", total)
	if played < 40 || t.Failed() {
		return
	}
	for _, e := range g.events() {
		assert.Positive(t, total[e], "%d seeds never brought about: %s", played, e)
	}
}

// The default seeds do not reach this order of events.
func TestT8_AnActorThatOvertakesItsPawnsStatesIsNotSpawnedAgain(t *testing.T) {
	s := newTrial(t, 9681, *storyFlag)
	simulateTour(s)
	assert.Empty(t, s.failure)
}

func TestASeedReplaysExactly(t *testing.T) {
	for _, g := range games() {
		for seed := uint64(1); seed <= 12; seed++ {
			one, other := newTrial(t, seed, false), newTrial(t, seed, false)
			g.play(one)
			g.play(other)
			require.Equal(t, one.digests, other.digests, "seed %d of the %s sent other bytes the second time", seed, g.name)
			require.Equal(t, one.events, other.events, "seed %d of the %s", seed, g.name)
		}
	}
}
