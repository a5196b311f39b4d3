package main

import (
	"context"
	"flag"
	"io"
	"os"
	"strings"

	"github.com/troupe-net/troupe/bench"
)

func runBench(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	if bench.IsChild() {
		return bench.Child(ctx, os.Stdin, stdout)
	}
	flags := newFlags("bench "+strings.Join(bench.Workloads(), "|")+" [FLAGS]", stderr)
	var config bench.Config
	flags.IntVar(&config.Matches, "matches", 0, "the `number` of matches at once (default 50 for arena, 1 for royale)")
	flags.Float64Var(&config.Seconds, "seconds", 10, "for how many `seconds` to measure")
	flags.Float64Var(&config.Warmup, "warmup", 5, "how many `seconds` to wait between the last join and measuring")
	flags.Float64Var(&config.Loss, "loss", 0, "the `percentage` of packets to lose in each direction")
	flags.DurationVar(&config.Latency, "latency", 0, "the `time` to add to a round trip, such as 100ms")
	flags.StringVar(&config.CPUProfile, "cpuprofile", "", "a `file` for the server's CPU profile; profiling adds to its CPU time and memory")
	asJSON := flags.Bool("json", false, "print one line of JSON instead of a table")
	operands, err := parse(flags, args)
	if err != nil {
		return err
	}
	if len(operands) != 1 {
		return misuse(flags, "name one workload: %s", strings.Join(bench.Workloads(), " or "))
	}
	config.Workload = operands[0]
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

// given reports whether the command line set a flag.
func given(flags *flag.FlagSet, name string) (found bool) {
	flags.Visit(func(f *flag.Flag) { found = found || f.Name == name })
	return found
}
