// Package soak churns matches and clients through one host, over a bad link on
// loopback, and checks that the heap and the goroutines return to where they began.
//
// Host and clients share the calling process, so a leak in either shows. So
// does one in anything else that the process does meanwhile.
package soak

import (
	"math"
	"time"

	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/internal/cli"
)

// The bounds of a run.
const (
	minDuration, maxDuration = time.Second / 2, 7 * 24 * time.Hour
	minRate, maxRate         = 1, 100
	maxLoss                  = 30
	// maxLatency leaves a handshake room within silenceLimit.
	maxLatency = 400 * time.Millisecond
)

// Config describes a run. Its errors name fields by their flags in "troupe bench soak".
type Config struct {
	// Warmup is for how long matches start before the first measurement,
	// and Duration for how long between that and the second.
	Warmup, Duration time.Duration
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
	return Config{Warmup: 15 * time.Second, Duration: 30 * time.Second, Rate: 10, Loss: 5, Latency: 80 * time.Millisecond}
}

// Validate reports every field that cannot work.
func (c Config) Validate() error {
	var faults cli.Faults
	faults.Time("--seconds", c.Duration, minDuration, maxDuration)
	faults.Time("--warmup", c.Warmup, minDuration, maxDuration)
	faults.Require(c.Rate >= minRate && c.Rate <= maxRate, "--rate is %v; make it from %d to %d matches a second", c.Rate, minRate, maxRate)
	faults.Loss(c.Loss, maxLoss)
	faults.Time("--latency", c.Latency, 0, maxLatency)
	return faults.Err()
}

// matches returns how many start in a time.
func (c Config) matches(d time.Duration) int { return int(math.Ceil(d.Seconds() * c.Rate)) }

// link returns one direction of the network.
func (c Config) link() emulate.Conditions {
	return emulate.Conditions{Loss: c.Loss / 100, Duplicate: 0.02, Reorder: 0.02, Delay: c.Latency / 2, Jitter: c.Latency / 8}
}
