package bench

import (
	"context"
	"io"

	"github.com/troupe-net/troupe/internal/bench/harness"
)

func runCapacity(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags, config := newFlags("capacity", stderr), harness.Defaults("arena")
	flags.IntVar(&config.Matches, "matches", config.Matches, "the `number` of matches to try first")
	flags.window(&config)
	flags.runtime(&config)
	if err := flags.parse(args, func() error { return config.Validate() }); err != nil {
		return err
	}
	result, err := harness.FindCapacity(ctx, config, stderr)
	if err != nil {
		return err
	}
	return flags.print(stdout, result)
}
