// Command dungeon hosts dungeons, and prints what each party carried out. Run it with
// --help for its flags. As "dungeon play NAME [URL]" it is a text client of such a server.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/examples/dungeon"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/host/serve"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) > 1 && os.Args[1] == "play" {
		if err := play(os.Args[2:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	config, err := dungeon.Server(save)
	if err != nil {
		log.Fatal(err)
	}
	serve.Main(host.Config{Games: []host.GameType{{Name: "dungeon", World: config}}})
}

// save stands in for a slow database. The server waits for it before it exits.
func save(ctx context.Context, loot map[string][]string) error {
	select {
	case <-time.After(2 * time.Second):
		return json.NewEncoder(os.Stdout).Encode(loot)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// play obeys the lines of standard input, until that or the match ends.
func play(args []string) error {
	if len(args) < 1 || len(args) > 2 {
		return errors.New("usage: dungeon play NAME [URL]")
	}
	ui := &dungeon.UI{Tell: func(text string) { fmt.Println(text) }}
	config, err := dungeon.Client(ui)
	if err != nil {
		return err
	}
	// This suits development. A client that players run gets its tokens from the game's backend.
	tokens := client.JoinOrCreate{URL: "http://127.0.0.1:8080", Player: args[0]}
	if len(args) == 2 {
		tokens.URL = args[1]
	}
	config.TokenSource = tokens.Token
	c, err := client.Dial(context.Background(), nil, config)
	if err != nil {
		return err
	}
	defer c.Close()

	ui.Tell(help)
	lines := make(chan string)
	go func() {
		defer close(lines)
		for typed := bufio.NewScanner(os.Stdin); typed.Scan(); {
			lines <- typed.Text()
		}
	}()
	for frames := time.Tick(time.Second / 60); c.Update() == nil; <-frames {
		if c.Player().Pawn == 0 {
			continue // The hero has yet to arrive, or has died.
		}
		select {
		case line, more := <-lines:
			if !more {
				return nil
			}
			_ = c.Do(func(ctx *actors.Context) { // The next Update returns its error.
				if err := obey(ctx, c.Player(), ui, line); err != nil {
					ui.Tell(err.Error())
				}
			})
		default:
		}
	}
	if errors.Is(c.Err(), reasons.MatchEnded) {
		ui.Tell(c.Err().Error())
		return nil
	}
	return c.Err()
}
