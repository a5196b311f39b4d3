package bench

import (
	"fmt"
	"io"

	"github.com/troupe-net/troupe/bench/internal/harness"
	"github.com/troupe-net/troupe/internal/cli"
)

func newFlags(name string, stdout, stderr io.Writer) *cli.Flags {
	flags := cli.NewFlags("troupe bench "+name, "[FLAGS]", stdout, stderr)
	flags.JSON()
	return flags
}

// declareOneRun adds the flags of a command that makes one run.
func declareOneRun(f *cli.Flags, config *harness.Config) {
	f.IntVar(&config.Matches, "matches", config.Matches, "the `number` of matches at once")
	f.StringVar(&config.CPUProfile, "cpu-profile", "", "a `file` for the server's CPU profile; profiling adds to its CPU time and memory")
}

// declareWindow adds the flags that say when a run measures.
func declareWindow(f *cli.Flags, config *harness.Config) {
	f.Seconds(&config.Duration, "seconds", config.Duration, "the `time` for which to measure, such as 90 or 2m")
	f.Seconds(&config.Warmup, "warmup", config.Warmup, "the `time` between the last join and measuring, such as 2 or 500ms")
}

// declareGame adds the flags of a run that has a game.
func declareGame(f *cli.Flags, config *harness.Config) {
	f.StringVar(&config.Scheduler, "scheduler", config.Scheduler, "the `name` of the scheduler: batched or parallel")
	f.StringVar(&config.Transport, "transport", config.Transport, "the `name` of the transport: udp, websocket (with no TLS) or webtransport")
	f.IntVar(&config.Budget, "budget", 0, "the most `bytes` to send a client in a second (default 100000)")
	f.Network(&config.Loss, &config.Latency)
}

// declareTicking adds the flags of a workload whose matches tick.
func declareTicking(f *cli.Flags, config *harness.Config) {
	f.BoolVar(&config.Faults, "faults", false,
		fmt.Sprintf("make one actor panic and one block while measuring, and fail if a match falls below %v ticks a second; it needs two matches", harness.MinTicksPerS))
	f.BoolVar(&config.InProcess, "in-process", false, "time only the tick, of one match whose clients take turns with it in one process")
	f.IntVar(&config.Cores, "cores", 0, "the `number` of cores for --in-process (default 1)")
}
