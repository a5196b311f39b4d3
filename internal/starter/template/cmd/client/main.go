// Command client joins a match, and plays by itself.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"time"

	"github.com/troupe-net/troupe/world/client"
)

func main() {
	// This suits development. A client that players run gets its tokens from your backend.
	tokens := client.JoinOrCreate{
		AdminToken: os.Getenv("TROUPE_ADMIN_TOKEN"),
		Pool:       "guest:", // This is host.GuestPool, where the page's players are.
	}
	flag.StringVar(&tokens.URL, "server", "http://127.0.0.1:8080", "the `URL` of the server's HTTP routes")
	flag.StringVar(&tokens.Player, "player", "ann", "the player's `name`")
	limit := flag.Duration("for", 0, "leave after this long (default: at Ctrl-C)")
	flag.Parse()
	log.SetFlags(0)
	if err := run(tokens, *limit); err != nil {
		log.Fatal(err)
	}
}

func run(tokens client.JoinOrCreate, limit time.Duration) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	g, err := newGame()
	if err != nil {
		return err
	}
	c, err := client.Dial(ctx, nil, client.Config{Game: g, TokenSource: tokens.Token}) // It also reconnects with those.
	if err != nil {
		return err
	}
	defer c.Close()
	if limit > 0 {
		time.AfterFunc(limit, stop)
	}
	for frames := time.Tick(time.Second / 60); ctx.Err() == nil; <-frames {
		if err := c.Update(); err != nil { // The actors' callbacks run in here.
			return err
		}
		// Draw each of c.Actors() here, where c.Display says.
	}
	return nil
}
