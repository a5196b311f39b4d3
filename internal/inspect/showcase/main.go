// Command showcase is the host that the browser test of the inspector looks at. It
// prints the page's address, and runs until its input ends or ten minutes have passed.
//
// The game "arena" has a match with bots and Go clients. The game "still" has one
// in which nothing moves, and whose names and values look like markup.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/examples/arena"
	"github.com/troupe-net/troupe/examples/arena/arenapb"
	"github.com/troupe-net/troupe/internal/rules/state/statepb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/gameplay"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

const markup = `<img src=x onerror=alert(1)>`

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[V any](value V, err error) V {
	check(err)
	return value
}

type zoo struct{ statepb.ZooActor }

func (*zoo) OnEcho(ctx *actors.Context, v *statepb.Values, reply actors.Reply[*statepb.Values]) {
	_ = reply.Send(ctx, v) // The caller gets its error.
}

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // An error ends the input too.
		cancel()
	}()
	still := must(actors.NewGame(gameplay.Defaults(), statepb.ZooClass(actors.New[zoo])))
	h := must(host.New(host.Config{Logger: zap.NewNop(), MaxLoad: limits.None, Games: []host.GameType{
		{Name: "arena", World: must(arena.Server(&arenapb.Params{TeamSize: 5, CountdownSeconds: 0.1, ScoreLimit: 1000}, arena.Unobserved{}))},
		{Name: "still", World: world.Config{Game: still}},
	}}))

	m := must(h.Create("arena", host.MatchOptions{}))
	for i, name := range []string{"ann", "bob", "cleo"} {
		config := must(arena.Client(arena.Autopilot(name), arena.Unobserved{}))
		conditions := emulate.Conditions{Delay: time.Duration(i) * 25 * time.Millisecond, Loss: float64(i) * 0.04}
		config.Network = emulate.Config{Up: conditions, Down: conditions}
		play(ctx, m, name, config)
	}

	m = must(h.Create("still", host.MatchOptions{Pool: markup}))
	play(ctx, m, markup, client.Config{Game: still})
	check(m.Do(func(ctx *actors.Context) {
		statepb.SpawnZoo(ctx, func(z *statepb.Zoo) { z.OneString = markup })
		statepb.SpawnZoo(ctx, nil, actors.At(actors.Vec3{X: 1000}))
		ctx.Every(100*time.Millisecond, func(ctx *actors.Context) { ctx.Refuse(markup) })
	}))

	mux := http.NewServeMux()
	mux.Handle("/ops/", http.StripPrefix("/ops", h.Handler(os.Getenv("TROUPE_ADMIN_TOKEN"))))
	server := httptest.NewServer(mux)
	fmt.Println(server.URL + "/ops/inspect")
	<-ctx.Done()
	server.Close()
	check(h.Close())
}

func play(ctx context.Context, m *host.Match, name string, config client.Config) {
	config.Logger = zap.NewNop()
	c := must(client.Dial(ctx, must(m.Token(name)), config))
	go func() {
		for c.Update() == nil {
			time.Sleep(time.Second / 60)
		}
	}()
}
