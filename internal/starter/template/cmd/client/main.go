// Command client joins a match, and plays by itself: it walks to the bell, rings
// it, and wanders off. Put your own input and drawing in their place.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/starter/template/game"
	"github.com/troupe-net/troupe/internal/starter/template/gamepb"
	"github.com/troupe-net/troupe/world/client"
)

func main() {
	server := flag.String("server", "http://127.0.0.1:8080", "the `URL` of the server's HTTP routes")
	name := flag.String("name", "ann", "the player's name")
	limit := flag.Duration("for", 0, "leave after this long (default: at Ctrl-C)")
	flag.Parse()
	log.SetFlags(0)
	if err := run(*server, *name, *limit); err != nil {
		log.Fatal(err)
	}
}

func run(server, name string, limit time.Duration) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	g, err := game.New()
	if err != nil {
		return err
	}
	tokens := func(ctx context.Context) ([]byte, error) { return fetchToken(ctx, server, name) }
	token, err := tokens(ctx)
	if err != nil {
		return err
	}
	c, err := client.Dial(ctx, token, client.Config{Game: g, TokenSource: tokens}) // With those it can reconnect.
	if err != nil {
		return err
	}
	defer c.Close()
	if limit > 0 {
		time.AfterFunc(limit, stop)
	}

	p := &player{client: c}
	for frames := time.Tick(time.Second / 60); ctx.Err() == nil; <-frames {
		if err := c.Update(); err != nil { // The actors' callbacks run in here.
			return err
		}
		if err := c.Do(p.frame); err != nil {
			return err
		}
	}
	return nil
}

// player stands in for a person at the keys.
type player struct {
	client *client.Client
	// goal is where it walks to. The bell is at zero.
	goal actors.Vec3
	// rings is how many it has shown.
	rings int32
}

func (p *player) frame(ctx *actors.Context) {
	pawn := p.client.Player().Pawn
	hero, ok := client.Behaviour[*game.Hero](p.client, pawn)
	bells := gamepb.NearbyBell(ctx, actors.Vec3{}, 1)
	if !ok || len(bells) == 0 {
		return // They have yet to arrive.
	}
	if bell, _ := bells[0].Read(ctx); bell.GetRings() != p.rings {
		p.rings = bell.GetRings()
		fmt.Printf("%s rang the bell (ring %d)\n", bell.GetLastRinger(), p.rings)
	}

	at, _ := ctx.Display(pawn)
	hero.Wish = p.goal.Sub(at.Position)
	if hero.Wish.Length() > 0.5 {
		return
	}
	if p.goal == (actors.Vec3{}) {
		_ = bells[0].Ring(ctx)
		p.goal = actors.Vec3{X: 20*rand.Float64() - 10, Y: 8}
	} else {
		p.goal = actors.Vec3{}
	}
}
