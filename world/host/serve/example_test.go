package serve_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/host/serve"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// A server runs on free ports, a client joins it, and it drains. A game's own
// main gives the same configuration to serve.Main.
func Example() {
	game := must(actors.NewGame()) // A real game lists its classes.
	config := host.Config{Games: []host.GameType{{Name: "duel", World: world.Config{Game: game, MaxPlayers: 2}}}}

	ctx, stop := context.WithCancel(context.Background())
	reader, writer := io.Pipe()
	stopped := make(chan error, 1)
	go func() {
		args := strings.Fields("--http 127.0.0.1:0 --udp 127.0.0.1:0 --drain none --max-load none")
		stopped <- serve.Run(ctx, config, serve.Command{Name: "duel", Args: args, Stdout: writer, Stderr: io.Discard})
		_ = writer.Close()
	}()
	line := must(bufio.NewReader(reader).ReadString('\n')) // It starts with "listening on URL".

	tokens := client.JoinOrCreate{URL: strings.Fields(line)[2], Player: "ann"}
	c := must(client.Dial(ctx, nil, client.Config{Game: game, TokenSource: tokens.Token}))
	fmt.Println("ann has joined")
	c.Close()

	stop()
	fmt.Println("the server has stopped, with the error", <-stopped)
	// Output:
	// ann has joined
	// the server has stopped, with the error <nil>
}
