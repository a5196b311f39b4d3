package host_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
)

// A host starts a match, and a client joins it over UDP.
func Example() {
	game, err := actors.NewGame() // A real game lists its classes.
	if err != nil {
		log.Fatal(err)
	}
	outcomes := make(chan world.Outcome, 1)
	h, err := host.New(host.Config{OnOutcome: func(_ context.Context, _ *host.Match, o world.Outcome) { outcomes <- o }})
	if err != nil {
		log.Fatal(err)
	}
	match, err := h.Start(world.Config{Game: game})
	if err != nil {
		log.Fatal(err)
	}

	// A matchmaker would hand the token to the player over HTTPS.
	token, err := match.Token("alice")
	if err != nil {
		log.Fatal(err)
	}
	c, err := client.Dial(context.Background(), token, client.Config{Game: game})
	if err != nil {
		log.Fatal(err)
	}
	for c.Update() == nil {
		if c.Player().Controller != 0 {
			match.End("thanks for playing")
		}
		time.Sleep(time.Second / 60)
	}
	fmt.Println("client:", c.Err())
	fmt.Println("host:", (<-outcomes).Reason)
	if err := h.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// client: match_ended: thanks for playing
	// host: match_ended
}
