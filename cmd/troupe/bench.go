package main

import (
	"context"
	"io"

	"github.com/troupe-net/troupe/internal/bench"
)

func runBench(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	switch bench.Main(ctx, args, stdout, stderr) {
	case 0:
		return nil
	case 2:
		return errUsage
	default:
		return errFailed
	}
}
