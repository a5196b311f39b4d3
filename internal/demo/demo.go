// Package demo hosts matches of the arena game, plays them with scripted
// clients over loopback UDP, and checks what the runtime promises: that
// replicas converge, and that reliable calls run once and in order. It also
// counts how well the clients predict.
package demo

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/troupe-net/troupe/internal/cli"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

// The bounds of a Config. One process runs the server and every client, each
// with a socket of its own.
const (
	maxMatches  = 500
	maxDuration = 24 * time.Hour
	maxLoss     = 99
	maxLatency  = 2 * time.Second
)

// maxRepeats is how often one warning is shown.
const maxRepeats = 5

// Config describes a run. Its fields are the command's flags.
type Config struct {
	Matches int
	// Duration is how long each match is played, from the start of its first round.
	Duration time.Duration
	// Loss is the percentage of packets that are lost in each direction.
	Loss float64
	// Latency is added to the round trip.
	Latency time.Duration
}

// Validate reports every value that is out of range.
func (c Config) Validate() error {
	var faults cli.Faults
	faults.Require(c.Matches >= 1 && c.Matches <= maxMatches, "--matches is %d; make it from 1 to %d", c.Matches, maxMatches)
	faults.Time("--duration", c.Duration, time.Millisecond, maxDuration)
	faults.Loss(c.Loss, maxLoss)
	faults.Time("--latency", c.Latency, 0, maxLatency)
	return faults.Err()
}

// Run plays the matches, and writes progress and the runtime's warnings to
// status. If ctx ends, play stops early and the checks get a short time to finish.
// An error means that there was no run; the verdict on one is [Result.Err].
func Run(ctx context.Context, config Config, status io.Writer) (Result, error) {
	if err := config.Validate(); err != nil {
		return Result{}, err
	}
	screen := cli.NewScreen(status)
	log := screen.Logger(maxRepeats)
	h, err := host.New(host.Config{Logger: log, MaxLoad: limits.None})
	if err != nil {
		return Result{}, fmt.Errorf("cannot host on the loopback interface: %w", err)
	}
	defer func() { _ = h.Close() }() // The verdict does not depend on it.
	matches := make([]*match, config.Matches)
	for i := range matches {
		if matches[i], err = startMatch(h, i+1, config, log); err != nil {
			return Result{}, err
		}
	}
	screen.Say("Playing %s of arena for %v, with %d clients on UDP %v. This is match 1:",
		count(config.Matches, "match", "matches"), config.Duration, config.Matches*playersPerMatch, h.Addr())

	stopProgress := follow(screen, matches[0].clerk.commentary.take, func() string { return progress(matches) })
	var running sync.WaitGroup
	for _, m := range matches {
		running.Go(func() { m.run(ctx) })
	}
	running.Wait()
	stopProgress()
	return summarise(config, matches, h.Stats()), nil
}

// count returns a number with its noun.
func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
