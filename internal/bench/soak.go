package bench

import (
	"context"
	"io"

	"github.com/troupe-net/troupe/internal/bench/soak"
)

func runSoak(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags, config := newFlags("soak", stderr), soak.Defaults()
	flags.Float64Var(&config.Seconds, "seconds", config.Seconds, "for how many `seconds` to start matches")
	flags.Float64Var(&config.Warmup, "warmup", config.Warmup, "for how many `seconds` to do so before the first measurement")
	flags.Float64Var(&config.Rate, "rate", config.Rate, "the `number` of matches to start in a second")
	flags.Float64Var(&config.Loss, "loss", config.Loss, "the `percentage` of packets to lose in each direction")
	flags.DurationVar(&config.Latency, "latency", config.Latency, "the `time` to add to a round trip")
	flags.StringVar(&config.HeapProfiles, "heapprofiles", "", "a `folder` for before.pprof and after.pprof; GODEBUG=memprofilerate=4096 makes them finer")
	if err := flags.parse(args, func() error { return config.Validate() }); err != nil {
		return err
	}
	result, err := soak.Run(ctx, config, stderr)
	if err != nil {
		return err
	}
	return flags.print(stdout, result)
}
