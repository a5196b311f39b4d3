package main

import (
	"context"
	"io"
	"time"

	"github.com/troupe-net/troupe/internal/cli"
	"github.com/troupe-net/troupe/internal/demo"
)

func runDemo(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags := cli.NewFlags("troupe demo", "[FLAGS]", stdout, stderr)
	var config demo.Config
	flags.IntVar(&config.Matches, "matches", 4, "the `number` of matches, each with four clients and two bots")
	flags.DurationVar(&config.Duration, "duration", 10*time.Second, "the `time` for which they are played, such as 90s")
	flags.Network(&config.Loss, &config.Latency)
	flags.JSON()
	if err := flags.Read(args, func() error { return config.Validate() }); err != nil {
		return err
	}
	return flags.Print(demo.Run(ctx, config, stderr))
}
