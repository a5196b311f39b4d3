package world_test

import (
	"fmt"
	"log"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/gameplay"
	"github.com/troupe-net/troupe/world/host"
)

// A program reaches into a running match, ends it, and reads its outcome.
func Example() {
	game, err := actors.NewGame(gameplay.Defaults(), actors.Level{Name: "harbour"})
	if err != nil {
		log.Fatal(err)
	}
	h, err := host.New(host.Config{})
	if err != nil {
		log.Fatal(err)
	}
	match, err := h.Start(world.Config{Game: game, TickRate: 60})
	if err != nil {
		log.Fatal(err)
	}
	if err := match.Do(func(ctx *actors.Context) { fmt.Println(ctx.Level(), "at", ctx.TickRate()) }); err != nil {
		log.Fatal(err)
	}
	match.End("closing time")
	outcome := match.Wait()
	fmt.Println(outcome.Reason, outcome.Text)
	if err := h.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// harbour at 60
	// match_ended closing time
}
