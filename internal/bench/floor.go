package bench

import (
	"context"
	"io"

	"github.com/troupe-net/troupe/internal/bench/harness"
)

func runFloor(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags, config := newFlags("floor", stderr), harness.Defaults("arena")
	config.Floor = true
	flags.size(&config)
	flags.window(&config)
	if err := flags.parse(args, func() error { return config.Validate() }); err != nil {
		return err
	}
	result, err := harness.Run(ctx, config, stderr)
	if err != nil {
		return err
	}
	return flags.print(stdout, result)
}
