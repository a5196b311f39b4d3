package bench

import (
	"context"
	"io"

	"github.com/troupe-net/troupe/bench/internal/harness"
)

// runWorkload returns the command that measures a workload.
func runWorkload(name string) func(context.Context, []string, io.Writer, io.Writer) error {
	return func(ctx context.Context, args []string, stdout, stderr io.Writer) error {
		flags, config := newFlags(name, stderr), harness.Defaults(name)
		flags.IntVar(&config.Matches, "matches", config.Matches, "the `number` of matches at once")
		flags.Float64Var(&config.Seconds, "seconds", 10, "for how many `seconds` to measure")
		flags.Float64Var(&config.Warmup, "warmup", 5, "how many `seconds` to wait between the last join and measuring")
		flags.Float64Var(&config.Loss, "loss", 0, "the `percentage` of packets to lose in each direction")
		flags.DurationVar(&config.Latency, "latency", 0, "the `time` to add to a round trip, such as 100ms")
		flags.BoolVar(&config.Faults, "faults", false, "make one actor panic and one block while measuring, and fail if a match falls below 29.7 ticks a second")
		flags.StringVar(&config.CPUProfile, "cpuprofile", "", "a `file` for the server's CPU profile; profiling adds to its CPU time and memory")
		if err := flags.parse(args, func() error { return config.Validate() }); err != nil {
			return err
		}
		result, err := harness.Run(ctx, config, stderr)
		if err != nil {
			return err
		}
		return flags.print(stdout, result)
	}
}
