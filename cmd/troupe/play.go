package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"math"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/examples/arena"
	"github.com/troupe-net/troupe/examples/arena/arenapb"
	"github.com/troupe-net/troupe/internal/cli"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/host/serve"
	"github.com/troupe-net/troupe/world/limits"
)

// playMatches bounds the matches that visitors can start by naming pools.
const playMatches = 32

func runPlay(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags := cli.NewFlags("troupe play", "[FLAGS]", stdout, stderr)
	address := flags.String("http", "127.0.0.1:8080", "the `address` of the page; with :8080, whoever reaches this machine can play")
	teamSize := flags.Uint("team-size", 3, "bots fill each team up to this `number`")
	scoreLimit := flags.Uint("score-limit", 40, "the `number` of kills that wins a round")
	operands, err := flags.Operands(args)
	if err != nil {
		return err
	}
	if len(operands) > 0 {
		return flags.Misuse("%.100q is no flag; give an address with --http", operands[0])
	}
	match, err := arena.Server(&arenapb.Params{
		TeamSize: uint32(min(*teamSize, math.MaxUint32)), ScoreLimit: uint32(min(*scoreLimit, math.MaxUint32)), PatienceSeconds: 10,
	}, arena.Unobserved{})
	if err != nil {
		return flags.Misuse("%v", err)
	}
	token := rand.Text()
	config := host.Config{
		Games: []host.GameType{arenaType(match)},
		UDP:   "127.0.0.1:0", MaxMatches: playMatches, MaxLoad: limits.None, Drain: limits.None,
	}
	command := serve.Command{
		Name: "troupe play", Stdout: stdout, Stderr: stderr,
		Args: []string{"--http", *address, "--admin-token", token, "--open-join", "--log-level", "error"},
	}
	announce := func(h *host.Host, urls serve.URLs) error {
		if _, err := h.Create("", host.MatchOptions{Pool: host.GuestPool, EmptyTimeout: limits.None}); err != nil {
			return err
		}
		_, err := fmt.Fprintf(stdout, `Play:         %s/
Inspector:    %s/inspect#token=%s
Admin token:  %[3]s

Each tab is another player. Ctrl-C stops the server.
`, urls.Web, urls.Admin, token)
		return err
	}
	return serve.Run(ctx, config, command, serve.WithPage(serve.Page{Files: arena.Page(), Join: arena.Join}), serve.OnListen(announce))
}

func arenaType(match world.Config) host.GameType {
	check := func(params actors.Message) error { return arena.CheckParams(params.(*arenapb.Params)) }
	return host.GameType{Name: "arena", World: match, CheckParams: check}
}
