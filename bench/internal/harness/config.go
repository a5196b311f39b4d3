// Package harness measures a Troupe server under a standard load.
//
// A run starts the present program twice more, as the server and as the driver
// of its clients. They play over loopback, by default encrypted UDP, each on a core
// of its own where the system allows. So a program that calls [Run] must call
// [Child] when [IsChild] says so.
package harness

import (
	"cmp"
	"fmt"
	"runtime"
	"time"

	"github.com/troupe-net/troupe/bench/internal/workload"
	"github.com/troupe-net/troupe/internal/cli"
	"github.com/troupe-net/troupe/world"
)

const loopback = "127.0.0.1:0"

// The bounds of a run.
const (
	// maxClients leaves room among the system's ephemeral ports.
	maxClients = 16_000
	// spareFiles is how many the driver may need besides a socket for each client.
	spareFiles  = 64
	maxActors   = 1_000_000
	maxDuration = 24 * time.Hour
	minDuration = time.Second / 2 // Long enough to hold a multicast.
	maxLoss     = 50
	maxLatency  = 2 * time.Second
	// minBudget is two full packets a second.
	minBudget, maxBudget = 2400, 100_000_000
)

// The names of the schedulers.
const batched, parallel = "batched", "parallel"

// The names of the transports.
const udp, webSocket, webTransport = "udp", "websocket", "webtransport"

// Config describes a run. Its errors name fields by their flags in "troupe bench".
type Config struct {
	// Workload names one of package workload.
	Workload string
	// Matches is how many matches run at once.
	Matches int
	// Actors, if not zero, is how many bodies each match has. Those beyond the
	// workload's own stand idle outside its square.
	Actors int
	// Scheduler is "batched" or "parallel".
	Scheduler string
	// Transport is "udp", "websocket", which has no TLS, or "webtransport".
	Transport string
	// Budget, if not zero, is the most bytes that a client is sent in a second.
	Budget int
	// Warmup is the time from the last join to the measured window, and Duration its length.
	Warmup, Duration time.Duration
	// Loss is the percentage of packets lost in each direction, and Latency the
	// time added to a round trip. The driver applies both.
	Loss    float64
	Latency time.Duration
	// Faults makes an actor panic in one match, and one block for good in another,
	// a quarter into the measured window. The run then fails if any match is slow.
	// The workload must not be quiet.
	Faults bool
	// CPUProfile names a file for the server's profile of the measured window.
	CPUProfile string
	// Floor replaces the server with one that has no game, and only exchanges the packets of arena.
	Floor bool
	// InProcess marks a run for [RunInProcess], and Cores is how many that gets. Zero means one.
	InProcess bool
	Cores     int
}

// Defaults returns the standard run of a workload.
func Defaults(name string) Config {
	w, _ := workload.Named(name)
	return Config{Workload: name, Matches: w.Matches, Scheduler: batched, Transport: udp, Warmup: 5 * time.Second, Duration: 10 * time.Second}
}

// Validate reports every field that cannot work.
func (c Config) Validate() error {
	w, known := workload.Named(c.Workload)
	if !known {
		return fmt.Errorf("%q is no workload", c.Workload)
	}
	var faults cli.Faults
	faults.Require(c.Actors == 0 || c.Actors >= w.Actors && c.Actors <= maxActors, "--actors is %d; make it from %d to %d", c.Actors, w.Actors, maxActors)
	most := c.MostMatches()
	faults.Require(c.Matches >= 1 && c.Matches <= most, "--matches is %d; for %s make it from 1 to %d", c.Matches, w.Name, most)
	faults.Require(!c.Faults || c.Matches >= workload.FaultyMatches, "--faults needs a match for each fault; make --matches %d or more", workload.FaultyMatches)
	faults.Require(c.Scheduler == batched || c.Scheduler == parallel, "--scheduler is %q; make it %s or %s", c.Scheduler, batched, parallel)
	faults.Require(c.Transport == udp || c.Transport == webSocket || c.Transport == webTransport, "--transport is %q; make it %s, %s or %s", c.Transport, udp, webSocket, webTransport)
	faults.Require(!c.InProcess || c.Transport == udp, "--in-process has no sockets; leave out --transport")
	faults.Require(c.Budget == 0 || c.Budget >= minBudget && c.Budget <= maxBudget, "--budget is %d; make it from %d to %d bytes a second", c.Budget, minBudget, maxBudget)
	faults.Time("--seconds", c.Duration, minDuration, maxDuration)
	faults.Time("--warmup", c.Warmup, 0, maxDuration)
	faults.Loss(c.Loss, maxLoss)
	faults.Time("--latency", c.Latency, 0, maxLatency)
	faults.Require(c.Cores >= 0 && c.Cores <= runtime.NumCPU(), "--cores is %d; on this machine make it from 1 to %d", c.Cores, runtime.NumCPU())
	faults.Require(c.InProcess || c.Cores == 0, "--cores needs --in-process; over sockets the server has one core")
	faults.Require(!c.InProcess || c.Matches == 1 && c.Loss == 0 && c.Latency == 0, "--in-process runs one match with no network; leave out --matches, --loss and --latency")
	return faults.Err()
}

// MostMatches returns how many a run may have.
func (c Config) MostMatches() int {
	w := c.resolve()
	return max(min(maxClients/w.Clients, maxActors/(w.Actors+w.Outliers)), 1)
}

// resolve returns the workload of a valid configuration, with its numbers of matches and actors.
func (c Config) resolve() workload.Workload {
	w, _ := workload.Named(c.Workload)
	w.Matches, w.Outliers = c.Matches, max(c.Actors-w.Actors, 0)
	return w
}

// name returns what a run's log and result call it.
func (c Config) name() string {
	if c.Floor {
		return "floor"
	}
	return c.Workload
}

// world returns what each match starts from.
func (c Config) world(game *workload.Server) world.Config {
	config := world.Config{
		Game: game.Game, TickRate: workload.TickRate,
		// The bodies are not a match's only actors.
		Limits: world.Limits{DownBytesPerSecond: c.Budget, Actors: 2 * maxActors},
	}
	if c.Scheduler == parallel {
		config.Scheduler = world.Parallel
	}
	return config
}

func (c Config) cores() int { return cmp.Or(c.Cores, 1) }
