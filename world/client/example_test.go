package client_test

import (
	"fmt"
	"log"
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
)

// A program embeds a match, and plays in it through a pipe.
func ExampleNew() {
	game, err := actors.NewGame() // A real game lists its classes.
	if err != nil {
		log.Fatal(err)
	}
	h, err := host.New(host.Config{})
	if err != nil {
		log.Fatal(err)
	}
	match, err := h.Start(world.Config{Game: game})
	if err != nil {
		log.Fatal(err)
	}

	serverEnd, clientEnd := transport.Pipe()
	if _, err := match.Connect(serverEnd, "alice"); err != nil {
		log.Fatal(err)
	}
	c, err := client.New(clientEnd, client.Config{Game: game})
	if err != nil {
		log.Fatal(err)
	}
	for c.Update() == nil && c.Player().Controller == 0 {
		time.Sleep(time.Second / 60)
	}
	fmt.Println("player", c.Player().ID, "has", len(c.Actors()), "actor")
	c.Close()
	fmt.Println(c.Err())
	if err := h.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// player 1 has 1 actor
	// left
}
