package load_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"net/http/httptest"
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/bench/load"
	"github.com/troupe-net/troupe/proto/troupepb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/gameplay"
	"github.com/troupe-net/troupe/world/gameplay/gameplaypb"
	"github.com/troupe-net/troupe/world/host"
)

// Twenty clients fill five matches, and each walks in a direction of its own.
func ExampleRun() {
	game, err := actors.NewGame(gameplay.Defaults())
	if err != nil {
		log.Fatal(err)
	}
	// A real test runs apart from its host.
	h, err := host.New(host.Config{Games: []host.GameType{{Name: "walk", World: world.Config{Game: game, MaxPlayers: 4}}}})
	if err != nil {
		log.Fatal(err)
	}
	admin := httptest.NewServer(h.Handler("secret"))
	defer admin.Close()

	report, err := load.Run(context.Background(), load.Config{
		Game: game, Join: client.JoinOrCreate{URL: admin.URL, AdminToken: "secret"},
		Clients: 20, Ramp: 100 * time.Millisecond, Duration: 300 * time.Millisecond,
		Setup: func(c *load.Client) {
			y, x := math.Sincos(float64(c.Index))
			input := &troupepb.CharacterInput{X: x, Y: y}
			c.Frame = func(c *client.Client) {
				if pawn := (gameplaypb.CharacterRef{Ref: c.Player().Pawn}); pawn.Ref != 0 {
					_ = c.Do(func(ctx *actors.Context) { _ = pawn.SendInput(ctx, input) }) // The report counts what is refused.
				}
			}
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Joins, "joined, and the error is", report.Err()) // fmt.Print(report) shows it all.
	if err := h.Close(); err != nil {
		log.Fatal(err)
	}
	// Output: 20 joined, and the error is <nil>
}

// This is the whole main of a game's load test. Its own values are the defaults of the flags.
func ExampleMain() {
	game, err := actors.NewGame(gameplay.Defaults()) // A real test lists behaviours that play by themselves.
	if err != nil {
		log.Fatal(err)
	}
	load.Main(load.Config{Game: game, Clients: 500, Ramp: 10 * time.Second})
}
