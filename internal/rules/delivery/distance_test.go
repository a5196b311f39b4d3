package delivery

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

// body is what the brute-force test knows of an actor.
type body struct {
	ref    actors.Ref
	at     actors.Vec3
	radius float64
}

// point draws whole metres, which are exact and often fall on the edge of a
// cell or of a radius.
func point(t *rapid.T, reach int) actors.Vec3 {
	axis := rapid.IntRange(-reach, reach)
	return actors.Vec3{X: float64(axis.Draw(t, "x")), Y: float64(axis.Draw(t, "y")), Z: float64(axis.Draw(t, "z") / 2)}
}

func moved(t *rapid.T, from actors.Vec3) actors.Vec3 {
	if rapid.IntRange(0, 4).Draw(t, "kind") == 4 {
		return point(t, 400)
	}
	return from.Add(point(t, 30))
}

func TestV1_IncrementalRelevancyAgreesWithABruteForceDistanceTest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := start(t, worldtest.Config{})
		radius := rapid.SampledFrom([]float64{0.5, 5, 16, 17, 33, 64, 100, 150, 500})
		var bodies []*body
		var guests []*guest
		eyes := map[*guest]*actors.Vec3{}
		add := func() {
			b := &body{at: point(t, 100), radius: radius.Draw(t, "radius")}
			b.ref = r.noLinger(r.thing(actors.At(b.at)))
			r.must(b.ref, func(ctx *actors.Context) error { return ctx.SetCullDistance(b.radius) })
			bodies = append(bodies, b)
		}
		for range 12 {
			add()
		}
		walker := r.join("walker")
		guests, eyes[walker] = append(guests, walker), &actors.Vec3{}

		for range 12 {
			for range rapid.IntRange(1, 8).Draw(t, "changes") {
				i := rapid.IntRange(0, len(bodies)-1).Draw(t, "body")
				b, g := bodies[i], guests[i%len(guests)]
				switch rapid.IntRange(0, 9).Draw(t, "change") {
				case 0, 1, 2:
					b.at = moved(t, b.at)
					r.move(b.ref, b.at)
				case 3, 4, 5:
					if *eyes[g] = moved(t, *eyes[g]); g == walker {
						r.move(g.pawn, *eyes[g])
					} else {
						r.must(b.ref, func(ctx *actors.Context) error { return ctx.SetViewPoint(g.ID, *eyes[g]) })
					}
				case 6:
					b.at = eyes[g].Add(actors.Vec3{X: b.radius})
					r.On(b.ref, func(ctx *actors.Context) { ctx.Teleport(b.at) })
				case 7:
					b.radius = radius.Draw(t, "radius")
					r.must(b.ref, func(ctx *actors.Context) error { return ctx.SetCullDistance(b.radius) })
				case 8:
					r.destroy(b.ref)
					bodies = append(bodies[:i], bodies[i+1:]...)
					add()
				case 9:
					if len(guests) < 4 {
						g = r.watch("watcher"+strconv.Itoa(len(guests)), client.Config{})
						guests, eyes[g] = append(guests, g), &actors.Vec3{}
					}
				}
			}
			r.Tick(1)
			for _, g := range guests {
				has := g.Actors()
				for _, b := range bodies {
					require.Equal(t, b.at.DistanceSquared(*eyes[g]) <= b.radius*b.radius, slices.Contains(has, b.ref), "%+v from %v", *b, *eyes[g])
				}
			}
		}
		r.Converge()
	})
}
