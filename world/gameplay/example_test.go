package gameplay_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/gameplay"
	"github.com/troupe-net/troupe/world/gameplay/gameplaypb"
	"github.com/troupe-net/troupe/world/host"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// A game of defaults, with two seats and a start of its own.
func ExampleDefaults() {
	game := must(actors.NewGame(gameplay.Defaults(), gameplaypb.GameModeClass(func() *gameplay.DefaultMode {
		return &gameplay.DefaultMode{Mode: gameplay.Mode{
			Starts:       []actors.Transform{{Position: actors.Vec3{X: 10}}},
			RespawnDelay: 3 * time.Second,
		}}
	})))
	h := must(host.New(host.Config{Logger: zap.NewNop()}))
	match := must(h.Start(world.Config{Game: game, MaxPlayers: 2}))

	alice := must(client.Dial(context.Background(), must(match.Token("alice")), client.Config{Game: game}))
	for alice.Update() == nil && alice.Player().Pawn == 0 {
		time.Sleep(time.Second / 60)
	}
	at, _ := alice.Display(alice.Player().Pawn)
	fmt.Println("alice starts at x =", at.Position.X)

	_, err := match.Token("bob", world.WithGuests("ben"))
	fmt.Println("bob and ben:", err)

	alice.Close()
	if err := h.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// alice starts at x = 10
	// bob and ben: match_full: 1 of its 2 seats are taken, or held for a token
}

// duel is a game mode that adds to the usual rules: in the lobby, the first player
// gets a bot to play against, and the match moves on.
type duel struct {
	gameplaypb.GameModeActor
	gameplay.Mode
}

func (d *duel) PostLogin(ctx *actors.Context, player actors.Player) {
	d.Mode.PostLogin(ctx, player)
	if ctx.Level() == "lobby" && !player.Bot {
		must(ctx.AddBot("rival", nil))
		_ = ctx.Travel("arena", nil) // A failure is reported.
	}
}

// A game mode embeds Mode, and calls it from its own hook.
func ExampleMode() {
	game := must(actors.NewGame(gameplay.Defaults(), gameplaypb.GameModeClass(actors.New[duel]), actors.Level{Name: "lobby"}, actors.Level{Name: "arena"}))
	h := must(host.New(host.Config{Logger: zap.NewNop()}))
	match := must(h.Start(world.Config{Game: game}))

	alice := must(client.Dial(context.Background(), must(match.Token("alice")), client.Config{Game: game}))
	for arrived := false; !arrived && alice.Update() == nil; time.Sleep(time.Second / 60) {
		_ = alice.Do(func(ctx *actors.Context) { // Update returns any error.
			if arrived = ctx.Level() == "arena" && len(ctx.PlayerStates()) == 2; !arrived {
				return
			}
			for _, ref := range ctx.PlayerStates() {
				state, _ := gameplaypb.IdentityRef{Ref: ref}.Read(ctx)
				fmt.Println(state.GetName(), "is in the arena; bot:", state.GetBot())
			}
		})
	}

	alice.Close()
	if err := h.Close(); err != nil {
		log.Fatal(err)
	}
	// Unordered output:
	// alice is in the arena; bot: false
	// rival is in the arena; bot: true
}
