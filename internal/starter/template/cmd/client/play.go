package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/starter/template/game"
	"github.com/troupe-net/troupe/internal/starter/template/gamepb"
)

// newGame adds to the shared behaviours what only a client has: input, sights and sounds.
func newGame() (*actors.Game, error) {
	shared, err := game.New()
	if err != nil {
		return nil, err
	}
	return shared.With(gamepb.HeroClass(actors.New[hero]), gamepb.BellClass(actors.New[bell]))
}

type bell struct{ game.Bell }

// OnRepRings runs when the property changes.
func (b *bell) OnRepRings(*actors.Context, int32) {
	fmt.Printf("%s rang the bell (ring %d)\n", b.State.LastRinger, b.State.Rings)
}

type hero struct {
	game.Hero
	// goal is where it walks to. The bell is at zero.
	goal actors.Vec3
}

func (h *hero) Tick(ctx *actors.Context) {
	if ctx.IsLocallyControlled() {
		h.steer(ctx)
	}
	h.Hero.Tick(ctx)
}

// steer walks to the bell, rings it, and wanders off. Read your keys in its place.
func (h *hero) steer(ctx *actors.Context) {
	switch h.Wish = h.goal.Sub(ctx.Position()); {
	case h.Wish.Length() > 0.5:
	case h.goal == actors.Vec3{}:
		for _, b := range gamepb.AllBell(ctx) {
			_ = b.Ring(ctx)
		}
		h.goal = actors.Vec3{X: 20*rand.Float64() - 10, Y: 8}
	default:
		h.goal = actors.Vec3{}
	}
}
