package main

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/troupe-net/troupe/internal/demo"
)

func runDemo(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags := newFlags("demo [--matches N] [--duration TIME] [--loss PERCENT] [--latency TIME] [--json]", stderr)
	var config demo.Config
	flags.IntVar(&config.Matches, "matches", 4, "the `number` of matches, each with four clients and two bots")
	flags.DurationVar(&config.Duration, "duration", 10*time.Second, "the `time` for which they are played")
	flags.Float64Var(&config.Loss, "loss", 0, "the `percent` of packets to lose in each direction")
	flags.DurationVar(&config.Latency, "latency", 0, "the `time` to add to the round trip, such as 100ms")
	asJSON := flags.Bool("json", false, "print the result as one line of JSON")
	operands, err := parse(flags, args)
	if err != nil {
		return err
	}
	if len(operands) > 0 {
		return misuse(flags, "demo takes only flags; remove %q", operands[0])
	}
	if err := config.Validate(); err != nil {
		return misuse(flags, "%v", err)
	}
	result, err := demo.Run(ctx, config, stderr)
	if err != nil {
		return err
	}
	err = printResult(stdout, result, *asJSON)
	return errors.Join(result.Err(), err)
}
