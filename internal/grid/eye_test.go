package grid

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/actors/geom"
)

func TestAnEyeVisitsAllThatItStartsOrStopsSeeing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dice := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		origin := geom.Vec3{X: rapid.SampledFrom([]float64{0, -1e6, 1e11}).Draw(t, "origin")}
		pace := rapid.SampledFrom([]float64{0, 0.2, 0.7, 1.4}).Draw(t, "pace of things")
		eyePace := rapid.SampledFrom([]float64{0, 0.2, 2}).Draw(t, "pace of the eye")
		step := func(most float64) geom.Vec3 {
			return geom.Vec3{X: dice.NormFloat64(), Y: dice.NormFloat64(), Z: dice.NormFloat64() / 10}.Normalized().Scale(most * dice.Float64())
		}
		var g Grid[int]
		things, headings := make([]thing, 300), make([]geom.Vec3, 60)
		put := func(i int, at geom.Vec3, radius float64) {
			things[i].at, things[i].radius = at, radius
			g.Put(&things[i].spot, i, at, radius)
		}
		for i := range things {
			put(i, origin.Add(step(50)), 20)
		}
		for i := range headings {
			headings[i] = step(1).Normalized().Scale(pace)
		}
		var eye Eye[int]
		at, heading, seen := origin, step(eyePace), make([]bool, len(things))
		g.Open(&eye, at)
		for i := range things {
			seen[i] = things[i].seenFrom(at)
		}
		for round := range 60 {
			g.EndRound()
			for i, h := range headings {
				for moves := 1 + dice.IntN(20)/18; moves > 0 && things[i].spot.Placed(); moves-- {
					put(i, things[i].at.Add(h), things[i].radius)
				}
			}
			for range dice.IntN(3) {
				switch i := dice.IntN(len(things)); dice.IntN(4) {
				case 0:
					g.Remove(&things[i].spot)
				case 1:
					put(i, things[i].at, []float64{0, 3, 20, 40}[dice.IntN(4)])
				default:
					put(i, things[i].at.Add(step([]float64{1, 30}[dice.IntN(2)])), things[i].radius)
				}
			}
			if at = at.Add(heading); dice.IntN(30) == 0 {
				at = origin.Add(step(30))
			}
			visited := map[int]bool{}
			g.Look(&eye, at, func(i int) { visited[i] = true })
			for i := range things {
				now := things[i].spot.Placed() && things[i].seenFrom(at)
				if now != seen[i] && things[i].spot.Placed() && !visited[i] {
					require.Failf(t, "a flip was missed", "thing %d in round %d", i, round)
				}
				seen[i] = now
			}
		}
	})
}

func TestAnEyeVisitsAThingThatIsRemovedAndPutBackOutOfSightInOneRound(t *testing.T) {
	for name, back := range map[string]thing{"far away": {at: geom.Vec3{X: 30}, radius: 20}, "with no radius": {}} {
		var g Grid[int]
		var eye Eye[int]
		var spot Spot[int]
		g.Put(&spot, 1, geom.Vec3{}, 20)
		g.Open(&eye, geom.Vec3{})
		g.EndRound()

		g.Remove(&spot)
		g.Put(&spot, 1, back.at, back.radius)
		var visited []int
		g.Look(&eye, geom.Vec3{}, func(i int) { visited = append(visited, i) })
		assert.Contains(t, visited, 1, name)
	}
}

func TestAnEyeThatStandsStillKeepsNoMoreAsThingsComeAndGo(t *testing.T) {
	var g Grid[int]
	var eye Eye[int]
	g.Open(&eye, geom.Vec3{})
	for range 1000 {
		g.EndRound()
		var spot Spot[int]
		g.Put(&spot, 1, geom.Vec3{X: 20}, 20)
		g.Look(&eye, geom.Vec3{}, func(int) {})
		g.Remove(&spot)
	}
	assert.LessOrEqual(t, len(eye.rim), 70)
}
