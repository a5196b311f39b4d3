// Package soak churns matches and clients through one host, over a bad link on
// loopback, and checks that the heap and the goroutines return to where they began.
//
// Host and clients share the calling process, so a leak in either shows. So
// does one in anything else that the process does meanwhile.
package soak

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/troupe-net/troupe/connection/emulate"
)

// The bounds of a run.
const (
	minSeconds, maxSeconds = 0.5, 7 * 24 * 60 * 60
	minRate, maxRate       = 1, 100
	maxLoss                = 30
	// maxLatency leaves a handshake room within silenceLimit.
	maxLatency = 400 * time.Millisecond
)

// Config describes a run. Its errors name fields by their flags in "troupe bench soak".
type Config struct {
	// Warmup is for how many seconds matches start before the first measurement,
	// and Seconds for how many between that and the second.
	Warmup, Seconds float64
	// Rate is how many matches start in a second.
	Rate float64
	// Loss is the percentage of packets lost in each direction, and Latency the time
	// added to a round trip. The link also jitters, duplicates and reorders.
	Loss    float64
	Latency time.Duration
	// HeapProfiles, if not empty, is a folder for before.pprof and after.pprof.
	HeapProfiles string
}

// Defaults returns a short run, at a pace that makes 12,000 matches in 20 minutes.
func Defaults() Config {
	return Config{Warmup: 15, Seconds: 30, Rate: 10, Loss: 5, Latency: 80 * time.Millisecond}
}

// Validate reports every field that cannot work.
func (c Config) Validate() error {
	var errs []error
	require := func(ok bool, format string, args ...any) {
		if !ok {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	require(c.Seconds >= minSeconds && c.Seconds <= maxSeconds, "--seconds is %v; make it from %v to %d", c.Seconds, minSeconds, maxSeconds)
	require(c.Warmup >= minSeconds && c.Warmup <= maxSeconds, "--warmup is %v; make it from %v to %d seconds", c.Warmup, minSeconds, maxSeconds)
	require(c.Rate >= minRate && c.Rate <= maxRate, "--rate is %v; make it from %d to %d matches a second", c.Rate, minRate, maxRate)
	require(c.Loss >= 0 && c.Loss <= maxLoss, "--loss is %v; make it a percentage from 0 to %d", c.Loss, maxLoss)
	require(c.Latency >= 0 && c.Latency <= maxLatency, "--latency is %v; make it from 0 to %v", c.Latency, maxLatency)
	return errors.Join(errs...)
}

// matches returns how many start in a number of seconds.
func (c Config) matches(seconds float64) int { return int(math.Ceil(seconds * c.Rate)) }

// link returns one direction of the network.
func (c Config) link() emulate.Conditions {
	return emulate.Conditions{Loss: c.Loss / 100, Duplicate: 0.02, Reorder: 0.02, Delay: c.Latency / 2, Jitter: c.Latency / 8}
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }
