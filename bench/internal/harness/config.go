// Package harness measures a Troupe server under a standard load.
//
// A run starts the present program twice more, as the server and as the driver
// of its clients. They play over loopback UDP with encryption on, each on a core
// of its own where the system allows. So a program that calls [Run] must call
// [Child] when [IsChild] says so.
package harness

import (
	"errors"
	"fmt"
	"time"

	"github.com/troupe-net/troupe/bench/internal/workload"
)

// The bounds of a run.
const (
	// maxClients leaves room among the system's ephemeral ports.
	maxClients = 16_000
	maxActors  = 1_000_000
	maxSeconds = 24 * 60 * 60
	minSeconds = 0.5 // Long enough to hold a multicast.
	maxLoss    = 50
	maxLatency = 2 * time.Second
)

// Config describes a run. Its errors name fields by their flags in "troupe bench".
type Config struct {
	// Workload names one of package workload.
	Workload string
	// Matches is how many matches run at once.
	Matches int
	// Warmup is the seconds from the last join to the measured window, and Seconds its length.
	Warmup, Seconds float64
	// Loss is the percentage of packets lost in each direction, and Latency the
	// time added to a round trip. The driver applies both.
	Loss    float64
	Latency time.Duration
	// Faults makes an actor panic in one match, and one block for good in another,
	// a quarter into the measured window. The run then fails if any match is slow.
	Faults bool
	// CPUProfile names a file for the server's profile of the measured window.
	CPUProfile string
}

// Defaults returns the standard run of a workload.
func Defaults(name string) Config {
	w, _ := workload.Named(name)
	return Config{Workload: name, Matches: w.Matches, Warmup: 5, Seconds: 10}
}

// Validate reports every field that cannot work.
func (c Config) Validate() error {
	var errs []error
	require := func(ok bool, format string, args ...any) {
		if !ok {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	w, known := workload.Named(c.Workload)
	require(known, "%q is no workload", c.Workload)
	if known {
		most := min(maxClients/w.Clients, maxActors/w.Actors)
		require(c.Matches >= 1 && c.Matches <= most, "--matches is %d; for %s make it from 1 to %d", c.Matches, w.Name, most)
		require(!c.Faults || c.resolve().Matches >= workload.FaultyMatches, "--faults needs a match for each fault; make --matches %d or more", workload.FaultyMatches)
	}
	require(c.Seconds >= minSeconds && c.Seconds <= maxSeconds, "--seconds is %v; make it from %v to %d", c.Seconds, minSeconds, maxSeconds)
	require(c.Warmup >= 0 && c.Warmup <= maxSeconds, "--warmup is %v; make it from 0 to %d seconds", c.Warmup, maxSeconds)
	require(c.Loss >= 0 && c.Loss <= maxLoss, "--loss is %v; make it a percentage from 0 to %d", c.Loss, maxLoss)
	require(c.Latency >= 0 && c.Latency <= maxLatency, "--latency is %v; make it from 0 to %v", c.Latency, maxLatency)
	return errors.Join(errs...)
}

// resolve returns the workload of a valid configuration, with its number of matches.
func (c Config) resolve() workload.Workload {
	w, _ := workload.Named(c.Workload)
	w.Matches = c.Matches
	return w
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
