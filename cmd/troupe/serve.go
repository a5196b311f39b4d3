package main

import (
	"context"
	"errors"
	"io"

	"github.com/troupe-net/troupe/examples/arena"
	"github.com/troupe-net/troupe/internal/cli"
	"github.com/troupe-net/troupe/world/cluster"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/host/serve"
)

func runServe(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	match, err := arena.Server(nil, arena.Unobserved{})
	if err != nil {
		return err
	}
	command := serve.Command{Name: "troupe serve", Args: args, Stdout: stdout, Stderr: stderr}
	return runServer(ctx, host.Config{Games: []host.GameType{arenaType(match)}}, command, cluster.Flags())
}

// runServer is serve.Run, with the program's own error for a wrong command line.
func runServer(ctx context.Context, config host.Config, command serve.Command, options ...serve.Option) error {
	err := serve.Run(ctx, config, command, options...)
	if errors.Is(err, serve.ErrUsage) {
		return cli.ErrUsage
	}
	return err
}
