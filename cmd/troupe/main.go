// Command troupe starts a game, generates its code, and runs the arena, a server and the benchmarks.
package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/troupe-net/troupe/bench"
	"github.com/troupe-net/troupe/internal/cli"
	"github.com/troupe-net/troupe/internal/gen"
)

func main() {
	if strings.HasPrefix(filepath.Base(os.Args[0]), "protoc-gen-") {
		os.Exit(cli.Status(gen.Plugin(os.Stdin, os.Stdout), os.Stderr))
	}
	cli.Main(menu().Run)
}

func menu() cli.Menu {
	return cli.Menu{Name: "troupe", Noun: "command", Commands: []cli.Command{
		{Name: "play", Summary: "play the arena game against bots, in a browser", Run: runPlay},
		{Name: "demo", Summary: "host matches of the arena game, play them over UDP, and check the result", Run: runDemo},
		{Name: "new", Summary: "write a small game to start from", Run: runNew},
		{Name: "serve", Summary: "host the arena game, with admin routes and metrics", Run: runServe},
		{Name: "gen", Summary: "turn a game's .proto files into Go and TypeScript, or check them against older ones", Run: runGen},
		{Name: "scenario", Summary: "test Troupe itself, with scripts of a match over emulated links", Run: runScenario},
		{Name: "bench", Summary: "measure the server under a standard load", Run: bench.Run},
	}}
}
