package grid

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/actors/geom"
)

type thing struct {
	spot   Spot[int]
	at     geom.Vec3
	radius float64
}

func (x *thing) seenFrom(p geom.Vec3) bool {
	return x.radius > 0 && x.at.DistanceSquared(p) <= x.radius*x.radius
}

// TestQueriesAgreeWithBruteForce fills enough cells that the grid looks them up
// and skips some, as it does not while they are few.
func TestQueriesAgreeWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const side, spacing = 28, 2
		origin := geom.Vec3{X: rapid.SampledFrom([]float64{0, -1e6, 1 << 33, 1e12}).Draw(t, "origin")}
		height := rapid.SampledFrom([]float64{0, 0.1, 1}).Draw(t, "height")
		point := func(reach int) geom.Vec3 {
			axis := func() float64 { return float64(rapid.IntRange(-4*reach, 4*reach).Draw(t, "quarters")) / 4 }
			return geom.Vec3{X: axis(), Y: axis(), Z: axis() * height}
		}
		var g Grid[int]
		things := make([]thing, side*side)
		put := func(i int, at geom.Vec3, radius float64) {
			things[i].at, things[i].radius = at, radius
			g.Put(&things[i].spot, i, at, radius)
		}
		usual := rapid.Float64Range(3, 16).Draw(t, "usual radius")
		for i := range things {
			put(i, origin.Add(geom.Vec3{X: float64(i/side*spacing - side), Y: float64(i%side*spacing - side)}), usual)
		}
		agree := func(name string, query func(visit func(int)), want func(*thing) bool) {
			var got, expected []int
			query(func(i int) { got = append(got, i) })
			for i := range things {
				if things[i].spot.Placed() && want(&things[i]) {
					expected = append(expected, i)
				}
			}
			slices.Sort(got)
			if name == "Flips" {
				got = slices.Compact(got)
			}
			require.Equal(t, expected, got, name)
		}

		eye := origin
		for range 10 {
			if i := rapid.IntRange(0, len(things)-1).Draw(t, "thing"); rapid.Bool().Draw(t, "remove") {
				g.Remove(&things[i].spot)
			} else {
				put(i, origin.Add(point(side)), rapid.SampledFrom([]float64{usual, usual, 0, 1, 16, 40, 1e9}).Draw(t, "radius"))
			}
			from, to := eye, eye.Add(point(rapid.SampledFrom([]int{1, 3, side}).Draw(t, "step")))
			radius := rapid.Float64Range(0, 50).Draw(t, "near")
			agree("Flips", func(visit func(int)) { g.flips(from, to, visit) }, func(x *thing) bool { return x.seenFrom(from) != x.seenFrom(to) })
			agree("Seen", func(visit func(int)) { g.Seen(to, visit) }, func(x *thing) bool { return x.seenFrom(to) })
			agree("Near", func(visit func(int)) { g.Near(to, radius, func(i int, _ float64) { visit(i) }) },
				func(x *thing) bool { return x.at.DistanceSquared(to) <= radius*radius })
			eye = to
		}
	})
}

func TestNearTakesAnyRadius(t *testing.T) {
	var g Grid[int]
	var spot Spot[int]
	g.Put(&spot, 1, geom.Vec3{X: 1e9}, 10)
	found := func(radius float64) (n int) {
		g.Near(geom.Vec3{}, radius, func(int, float64) { n++ })
		return n
	}
	assert.Equal(t, []int{1, 1, 0, 0, 0}, []int{found(math.Inf(1)), found(1e15), found(1e8), found(-2e9), found(math.NaN())})
}

func TestAThingThatTravelsLeavesNoCellsBehind(t *testing.T) {
	var g Grid[int]
	var spot Spot[int]
	for x := range 1000 {
		g.Put(&spot, 1, geom.Vec3{X: float64(x) * 100}, 10)
	}
	assert.Len(t, g.levels[0].cells, 1)
	g.Remove(&spot)
	g.Remove(&spot)
	assert.Empty(t, g.levels[0].cells)
	assert.Empty(t, g.levels[0].list)
}
