// Package demo hosts matches of the arena game, plays them with scripted
// clients over loopback UDP, and checks what the runtime promises: that
// replicas converge, and that reliable calls run once and in order. It also
// counts how well the clients predict.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

// The bounds of a Config. One process runs the server and every client, each
// with a socket of its own.
const (
	maxMatches  = 500
	maxDuration = 24 * time.Hour
	maxLatency  = 2 * time.Second
)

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
	var faults []error
	if c.Matches < 1 || c.Matches > maxMatches {
		faults = append(faults, fmt.Errorf("--matches is %d; give a number from 1 to %d", c.Matches, maxMatches))
	}
	if c.Duration <= 0 || c.Duration > maxDuration {
		faults = append(faults, fmt.Errorf("--duration is %v; give a time above 0 and up to %gh, such as 10s", c.Duration, maxDuration.Hours()))
	}
	if inRange := c.Loss >= 0 && c.Loss < 100; !inRange { // NaN fails both.
		faults = append(faults, fmt.Errorf("--loss is %g; give a percentage of at least 0 and below 100, such as 20", c.Loss))
	}
	if c.Latency < 0 || c.Latency > maxLatency {
		faults = append(faults, fmt.Errorf("--latency is %v; give a round trip from 0 to %v, such as 100ms", c.Latency, maxLatency))
	}
	return errors.Join(faults...)
}

// Run plays the matches, and writes progress and the runtime's warnings to
// status. If ctx ends, play stops early and the checks get a short time to finish.
// An error means that there was no run; the verdict on one is [Result.Err].
func Run(ctx context.Context, config Config, status io.Writer) (Result, error) {
	if err := config.Validate(); err != nil {
		return Result{}, err
	}
	screen := newScreen(status)
	log := screen.logger()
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
	screen.println(fmt.Sprintf("Playing %s of arena for %v, with %d clients on UDP %v. This is match 1:",
		count(config.Matches, "match", "matches"), config.Duration, config.Matches*playersPerMatch, h.Addr()))

	stopProgress := screen.follow(matches[0].clerk.commentary.take, func() string { return progress(matches) })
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
