package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/troupe-net/troupe/internal/cli"
	"github.com/troupe-net/troupe/internal/starter"
)

func runNew(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags := cli.NewFlags("troupe new", "[FLAGS] DIR", stdout, stderr)
	clone := flags.String("runtime", "", "the `path` of a clone of Troupe for the game to build with\n(default: the clone or the version that this program comes from)")
	module := flags.String("module", "", "the game's Go module `path` (default: example.com/ and the name of DIR)")
	operands, err := flags.Operands(args)
	if err != nil {
		return err
	}
	if len(operands) != 1 || operands[0] == "" {
		return flags.Misuse("name one folder for the game, in quotes if it has spaces")
	}
	game := starter.Game{Dir: operands[0], Module: *module}
	if *clone != "" {
		game.Runtime, err = starter.Clone(*clone)
	} else {
		game.Runtime, err = starter.Find(ctx)
	}
	if err != nil {
		return err
	}
	if err := starter.Write(game); err != nil {
		return err
	}
	fmt.Fprintf(stdout, `Wrote a game into %s
It builds with Troupe at %s

In its folder:
  go test ./...
  go run ./cmd/server                (then play at http://127.0.0.1:8080)
  go run ./cmd/client --player ann   (a Go client, in another terminal)
`, game.Dir, cmp.Or(game.Runtime.Version, game.Runtime.Dir))
	return nil
}
