package main

import (
	"context"
	"flag"
	"io"
	"os"
	"strings"

	"github.com/troupe-net/troupe/bench"
	"github.com/troupe-net/troupe/bench/soak"
)

func runBench(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	if bench.IsChild() {
		return bench.Child(ctx, os.Stdin, stdout)
	}
	if len(args) > 0 && args[0] == "soak" {
		return runSoak(ctx, args[1:], stdout, stderr)
	}
	flags := newFlags("bench "+strings.Join(bench.Workloads(), "|")+" [FLAGS]\n       troupe bench soak [FLAGS], whose flags \"troupe bench soak --help\" lists", stderr)
	var config bench.Config
	flags.IntVar(&config.Matches, "matches", 0, "the `number` of matches at once (default 50 for arena, 1 for royale)")
	flags.Float64Var(&config.Seconds, "seconds", 10, "for how many `seconds` to measure")
	flags.Float64Var(&config.Warmup, "warmup", 5, "how many `seconds` to wait between the last join and measuring")
	flags.Float64Var(&config.Loss, "loss", 0, "the `percentage` of packets to lose in each direction")
	flags.DurationVar(&config.Latency, "latency", 0, "the `time` to add to a round trip, such as 100ms")
	flags.BoolVar(&config.Faults, "faults", false, "make one actor panic and one block while measuring, and fail if a match falls below 29.7 ticks a second")
	flags.StringVar(&config.CPUProfile, "cpuprofile", "", "a `file` for the server's CPU profile; profiling adds to its CPU time and memory")
	asJSON := flags.Bool("json", false, "print one line of JSON instead of a table")
	operands, err := parse(flags, args)
	if err != nil {
		return err
	}
	if len(operands) != 1 {
		return misuse(flags, "name one workload: %s, or else soak", strings.Join(bench.Workloads(), " or "))
	}
	if config.Workload = operands[0]; config.Workload == "soak" {
		return misuse(flags, "soak has flags of its own; put them after it")
	}
	if config.Matches == 0 && given(flags, "matches") {
		return misuse(flags, "--matches is 0; make it 1 or more")
	}
	if err := config.Validate(); err != nil {
		return misuse(flags, "%v", err)
	}
	result, err := bench.Run(ctx, config, stderr)
	if err != nil {
		return err
	}
	if err := printResult(stdout, result, *asJSON); err != nil {
		return err
	}
	return result.Err()
}

func runSoak(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags := newFlags("bench soak [FLAGS]", stderr)
	config := soak.Defaults()
	flags.Float64Var(&config.Seconds, "seconds", config.Seconds, "for how many `seconds` to start matches")
	flags.Float64Var(&config.Warmup, "warmup", config.Warmup, "for how many `seconds` to do so before the first measurement")
	flags.Float64Var(&config.Rate, "rate", config.Rate, "the `number` of matches to start in a second")
	flags.Float64Var(&config.Loss, "loss", config.Loss, "the `percentage` of packets to lose in each direction")
	flags.DurationVar(&config.Latency, "latency", config.Latency, "the `time` to add to a round trip")
	flags.StringVar(&config.HeapProfiles, "heapprofiles", "", "a `folder` for before.pprof and after.pprof; GODEBUG=memprofilerate=4096 makes them finer")
	asJSON := flags.Bool("json", false, "print one line of JSON instead of a table")
	operands, err := parse(flags, args)
	if err != nil {
		return err
	}
	if len(operands) > 0 {
		return misuse(flags, "soak takes only flags, and %q is none", operands[0])
	}
	if err := config.Validate(); err != nil {
		return misuse(flags, "%v", err)
	}
	result, err := soak.Run(ctx, config, stderr)
	if err != nil {
		return err
	}
	if err := printResult(stdout, result, *asJSON); err != nil {
		return err
	}
	return result.Err()
}

// given reports whether the command line set a flag.
func given(flags *flag.FlagSet, name string) (found bool) {
	flags.Visit(func(f *flag.Flag) { found = found || f.Name == name })
	return found
}
