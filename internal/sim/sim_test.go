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
	seedsFlag = flag.Uint64("seeds", 0, "how many seeds to simulate (default 300, or 40 with -race or -short)")
	storyFlag = flag.Bool("story", false, "log every action and observation")
)

// brisk reports whether tests are to do less, because they are slow or in a hurry.
func brisk() bool {
	info, ok := debug.ReadBuildInfo()
	return testing.Short() || ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func TestSimulation(t *testing.T) {
	first, count := *firstFlag, *seedsFlag
	switch {
	case *seedFlag != 0:
		first, count = *seedFlag, 1
	case count == 0 && brisk():
		count = 40
	case count == 0:
		count = 300
	}
	var mu sync.Mutex
	total, played := tally{}, 0
	t.Run("seed", func(t *testing.T) {
		for seed := first; seed < first+count; seed++ {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				t.Cleanup(func() {
					if t.Failed() {
						t.Logf("replay it with: go test ./internal/sim -run TestSimulation -seed %d -story", seed)
					}
				})
				s := simulate(t, seed, *storyFlag)
				if s.failure != "" {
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
	if played < 40 || t.Failed() {
		return
	}
	for _, e := range everyEvent() {
		assert.Positive(t, total[e], "%d seeds never brought about: %s", played, e)
	}
	t.Logf("events: %v", total)
}

func TestASeedReplaysExactly(t *testing.T) {
	for seed := range uint64(12) {
		var packets [2][]uint32
		var events [2]tally
		for i := range 2 {
			s := simulate(t, seed+1, false)
			for _, p := range s.players {
				packets[i] = append(packets[i], p.digest)
			}
			events[i] = s.events
		}
		require.Equal(t, packets[0], packets[1], "seed %d sent other bytes the second time", seed+1)
		require.Equal(t, events[0], events[1], "seed %d", seed+1)
	}
}
