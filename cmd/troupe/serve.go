package main

import (
	"context"
	"io"

	"github.com/troupe-net/troupe/examples/arena"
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
	return serve.Run(ctx, host.Config{Games: []host.GameType{arenaType(match)}}, command, cluster.Flags())
}
