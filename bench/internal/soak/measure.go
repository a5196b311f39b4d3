package soak

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"time"

	"github.com/troupe-net/troupe/internal/cli"
)

const (
	// calmPolls is for how many polls the goroutines must not get fewer, before a reading.
	calmPolls = 6
	// stragglerPolls is for how many a goroutine above the baseline is waited for.
	stragglerPolls = 100
)

// reading is what the process holds.
type reading struct {
	heap       int64
	goroutines int
}

// Sample is the process in the midst of the churn.
type Sample struct {
	Seconds float64 `json:"seconds"`
	// Started counts the short matches so far, and Matches and Clients those that the host has.
	Started    int   `json:"started"`
	Matches    int   `json:"matches"`
	Clients    int   `json:"clients"`
	HeapKiB    int64 `json:"heap_kib"`
	Goroutines int   `json:"goroutines"`
}

// liveHeap collects twice, since a sync.Pool keeps its contents through one collection.
func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// rest reads the process once what is ending has ended. Goroutines are the fewest
// that were seen, as timers come and go. With a baseline it waits longer for them.
func rest(ctx context.Context, baseline *reading) reading {
	fewest := runtime.NumGoroutine()
	for calm := 0; calm < calmPolls || baseline != nil && fewest > baseline.goroutines && calm < stragglerPolls; calm++ {
		if cli.Sleep(ctx, pollTime) != nil {
			break
		}
		if n := runtime.NumGoroutine(); n < fewest {
			fewest, calm = n, 0
		}
	}
	return reading{heap: liveHeap(), goroutines: fewest}
}

func (s *soak) sample(began time.Time, started int) Sample {
	stats := s.host.Stats()
	x := Sample{
		Seconds: time.Since(began).Round(time.Second / 10).Seconds(), Started: started, Matches: stats.Matches, Clients: stats.Connections,
		HeapKiB: kib(liveHeap()), Goroutines: runtime.NumGoroutine(),
	}
	s.log.Say("%6.0f s: %d matches started, %d running with %d clients, %d KiB of live heap, %d goroutines",
		x.Seconds, x.Started, x.Matches, x.Clients, x.HeapKiB, x.Goroutines)
	return x
}

func (s *soak) writeProfile(name string) error {
	if s.config.HeapProfiles == "" {
		return nil
	}
	file, err := os.Create(filepath.Join(s.config.HeapProfiles, name))
	if err != nil {
		return fmt.Errorf("%w; give --heap-profiles a folder that can be written", err)
	}
	liveHeap() // A profile is as of the last collection.
	return errors.Join(pprof.WriteHeapProfile(file), file.Close())
}

func kib(bytes int64) int64 { return bytes / 1024 }
