// Package bench is the command "troupe bench": the standard benchmarks and the soak
// test. docs/performance.md describes them.
package bench

import (
	"context"
	"io"
	"os"

	"github.com/troupe-net/troupe/bench/internal/compare"
	"github.com/troupe-net/troupe/bench/internal/harness"
	"github.com/troupe-net/troupe/bench/internal/soak"
	"github.com/troupe-net/troupe/bench/internal/workload"
	"github.com/troupe-net/troupe/internal/cli"
)

// Run runs the benchmark that the first argument names. It fails if a run does not count.
//
// A benchmark starts the present program again, with the one argument "bench", as its
// server and as the driver of its clients. The program must then call Run too.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	if harness.IsChild() {
		return harness.Child(ctx, os.Stdin, stdout)
	}
	return cli.Menu{Name: "troupe bench", Noun: "benchmark", Commands: []cli.Command{
		{Name: "arena", Summary: "many matches of 10 clients and 100 actors", Run: runWorkload("arena")},
		{Name: "royale", Summary: "one match of 100 clients and 50,000 actors", Run: runWorkload("royale")},
		{Name: "crowd", Summary: "one match of 1,000 clients", Run: runWorkload("crowd")},
		{Name: "idle", Summary: "thousands of matches in which next to nothing happens", Run: runWorkload("idle")},
		{Name: "floor", Summary: "arena's packets, cipher, socket and clock, with no game", Run: runFloor},
		{Name: "capacity", Summary: "find the most arena matches that one core holds", Run: runCapacity},
		{Name: "compare", Summary: "arena on Troupe, Colyseus and a hand-written Go server in turns", Run: compare.Run},
		{Name: "soak", Summary: "churn matches and clients, and look for leaks", Run: runSoak},
	}}.Run(ctx, args, stdout, stderr)
}

// runWorkload returns the command that measures a workload.
func runWorkload(name string) cli.Run {
	return func(ctx context.Context, args []string, stdout, stderr io.Writer) error {
		flags, config := newFlags(name, stdout, stderr), harness.Defaults(name)
		declareOneRun(flags, &config)
		declareWindow(flags, &config)
		declareGame(flags, &config)
		if name == "royale" {
			flags.IntVar(&config.Actors, "actors", 0, "the `number` of actors in all; those beyond 50,000 stand idle outside the square")
		}
		if w, _ := workload.Named(name); !w.Quiet {
			declareTicking(flags, &config)
		}
		if err := flags.Read(args, func() error {
			if config.InProcess && !flags.Given("matches") {
				config.Matches = 1
			}
			return config.Validate()
		}); err != nil {
			return err
		}
		if config.InProcess {
			return flags.Print(harness.RunInProcess(ctx, config, stderr))
		}
		return flags.Print(harness.Run(ctx, config, stderr))
	}
}

func runFloor(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags, config := newFlags("floor", stdout, stderr), harness.Defaults("arena")
	config.Floor = true
	declareOneRun(flags, &config)
	declareWindow(flags, &config)
	if err := flags.Read(args, func() error { return config.Validate() }); err != nil {
		return err
	}
	return flags.Print(harness.Run(ctx, config, stderr))
}

func runCapacity(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags, config := newFlags("capacity", stdout, stderr), harness.Defaults("arena")
	flags.IntVar(&config.Matches, "matches", config.Matches, "the `number` of matches to try first")
	declareWindow(flags, &config)
	declareGame(flags, &config)
	if err := flags.Read(args, func() error { return config.Validate() }); err != nil {
		return err
	}
	return flags.Print(harness.FindCapacity(ctx, config, stderr))
}

func runSoak(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags, config := newFlags("soak", stdout, stderr), soak.Defaults()
	flags.Seconds(&config.Duration, "seconds", config.Duration, "the `time` for which to start matches, such as 1200 or 20m")
	flags.Seconds(&config.Warmup, "warmup", config.Warmup, "the `time` for which to start matches before the first measurement, such as 1m")
	flags.Float64Var(&config.Rate, "rate", config.Rate, "the `number` of matches to start in a second")
	flags.Network(&config.Loss, &config.Latency)
	flags.StringVar(&config.HeapProfiles, "heap-profiles", "", "a `folder` for before.pprof and after.pprof; GODEBUG=memprofilerate=4096 makes them finer")
	if err := flags.Read(args, func() error { return config.Validate() }); err != nil {
		return err
	}
	return flags.Print(soak.Run(ctx, config, stderr))
}
