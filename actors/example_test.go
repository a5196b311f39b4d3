package actors_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/gameplay/gameplaypb"
	"github.com/troupe-net/troupe/world/host"
)

// play runs a match until the game ends it.
func play(parts ...actors.Part) {
	game, err := actors.NewGame(parts...)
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
	match.Wait()
	if err := h.Close(); err != nil {
		log.Fatal(err)
	}
}

// fuse is a behaviour. It embeds what the generator wrote for its class.
type fuse struct{ gameplaypb.PawnActor }

func (*fuse) BeginPlay(ctx *actors.Context) {
	fmt.Println("lit at", ctx.Position())
	ctx.After(100*time.Millisecond, func(ctx *actors.Context) { _ = ctx.Destroy(ctx.Self()) })
}

// A level places an actor, and its game mode ends the match when that has ended.
func Example() {
	play(
		gameplaypb.GameModeClass(actors.New[gameplaypb.GameModeActor]),
		gameplaypb.PawnClass(actors.New[fuse]),
		actors.Level{Name: "cellar", Place: func(ctx *actors.Context) {
			lit := gameplaypb.SpawnPawn(ctx, nil, actors.At(actors.Vec3{X: 3}))
			ctx.Watch(lit.Ref, func(ctx *actors.Context, why actors.Reason) {
				fmt.Println("it was", why)
				_ = ctx.EndMatch("boom")
			})
		}},
	)
	// Output:
	// lit at {3 0 0}
	// it was destroyed
}

type archivist struct{ gameplaypb.GameModeActor }

func (*archivist) BeginPlay(ctx *actors.Context) {
	load := func(context.Context) (int, error) { return 9000, nil } // A database would be asked here.
	actors.Go(ctx, load, func(ctx *actors.Context, record int, err error) {
		fmt.Println("the record is", record, err)
		_ = ctx.EndMatch("")
	})
}

// Slow work runs off the tick, and its result comes back as a callback of the actor.
func ExampleGo() {
	play(gameplaypb.GameModeClass(actors.New[archivist]))
	// Output: the record is 9000 <nil>
}
