package delivery

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

// Clients of a crowd share the work of encoding, across goroutines, although their
// links leave them with different baselines.
func TestEachClientOfACrowdSeesOnlyPlacesWhereAnActorWas(t *testing.T) {
	for _, scheduler := range []world.Scheduler{world.Batched, world.Parallel} {
		r := start(t, worldtest.Config{World: world.Config{Scheduler: scheduler}})
		places, visited := map[actors.Ref]actors.Vec3{}, map[actors.Vec3]actors.Ref{}
		var movers []actors.Ref
		for range 6 {
			movers = append(movers, r.thing())
		}
		var guests []*guest
		for i := range 140 {
			guests = append(guests, r.connect(fmt.Sprint("guest-", i), client.Config{}))
		}
		r.Settle()
		for i, g := range guests {
			link := emulate.Conditions{Loss: 0.1, Delay: time.Duration(i%7) * 25 * time.Millisecond}
			g.Link.SetConditions(link, link)
		}

		dice, checked := rand.New(rand.NewPCG(1, 2)), 0
		for range 40 {
			for _, mover := range movers {
				at := places[mover].Add(actors.Vec3{X: float64(1 + dice.IntN(2)), Y: float64(dice.IntN(9) - 4)})
				at.Z = float64(mover % 16)
				places[mover], visited[at] = at, mover
				r.move(mover, at)
			}
			r.Tick(1)
			for _, g := range guests {
				mover := movers[dice.IntN(len(movers))]
				if at := worldtest.Read(g, func(ctx *actors.Context) (actors.View, bool) { return ctx.Read(mover) }).Position; at.X != 0 {
					require.Equal(t, mover, visited[at], "at %v", at)
					checked++
				}
			}
		}
		require.Greater(t, checked, 30*len(guests))
		for _, g := range guests {
			g.Link.Heal()
		}
		r.Converge()
	}
}
