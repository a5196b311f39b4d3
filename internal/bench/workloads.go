package bench

import (
	"context"
	"io"

	"github.com/troupe-net/troupe/internal/bench/harness"
)

// runWorkload returns the command that measures a workload.
func runWorkload(name string) func(context.Context, []string, io.Writer, io.Writer) error {
	return func(ctx context.Context, args []string, stdout, stderr io.Writer) (err error) {
		flags, config := newFlags(name, stderr), harness.Defaults(name)
		flags.size(&config)
		flags.window(&config)
		flags.runtime(&config)
		flags.BoolVar(&config.Faults, "faults", false, "make one actor panic and one block while measuring, and fail if a match falls below 29.7 ticks a second")
		if name == "royale" {
			flags.IntVar(&config.Actors, "actors", 0, "the `number` of actors in all; those beyond 50,000 stand idle outside the square")
		}
		if name != "idle" {
			flags.BoolVar(&config.InProcess, "in-process", false, "time only the tick, of one match whose clients take turns with it in one process")
			flags.IntVar(&config.Cores, "cores", 0, "the `number` of cores for --in-process (default 1)")
		}
		if err := flags.parse(args, func() error { return config.Validate() }); err != nil {
			return err
		}
		var result outcome
		if config.InProcess {
			result, err = harness.RunInProcess(ctx, config, stderr)
		} else {
			result, err = harness.Run(ctx, config, stderr)
		}
		if err != nil {
			return err
		}
		return flags.print(stdout, result)
	}
}

// size adds the flags of a command that makes one run.
func (f *flagSet) size(config *harness.Config) {
	f.IntVar(&config.Matches, "matches", config.Matches, "the `number` of matches at once")
	f.StringVar(&config.CPUProfile, "cpuprofile", "", "a `file` for the server's CPU profile; profiling adds to its CPU time and memory")
}

// window adds the flags that say when a run measures.
func (f *flagSet) window(config *harness.Config) {
	f.Float64Var(&config.Seconds, "seconds", config.Seconds, "for how many `seconds` to measure")
	f.Float64Var(&config.Warmup, "warmup", config.Warmup, "how many `seconds` to wait between the last join and measuring")
}

// runtime adds the flags of a run that has a game.
func (f *flagSet) runtime(config *harness.Config) {
	f.StringVar(&config.Scheduler, "scheduler", config.Scheduler, "the `name` of the scheduler: batched or parallel")
	f.StringVar(&config.Transport, "transport", config.Transport, "the `name` of the transport: udp, websocket (with no TLS) or webtransport")
	f.IntVar(&config.Budget, "budget", 0, "the most `bytes` to send a client in a second (default 100000)")
	f.Float64Var(&config.Loss, "loss", 0, "the `percentage` of packets to lose in each direction")
	f.DurationVar(&config.Latency, "latency", 0, "the `time` to add to a round trip, such as 100ms")
}
