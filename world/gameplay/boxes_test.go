package gameplay_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/world/gameplay"
)

// overlap is how far into a box a character may be found, as its position is rounded to centimetres.
const overlap = 0.017

func xyz(x, y, z float64) actors.Vec3 { return actors.Vec3{X: x, Y: y, Z: z} }

func solid(low, high actors.Vec3) gameplay.Box { return gameplay.Box{Min: low, Max: high} }

func rounded(v actors.Vec3) actors.Vec3 {
	return xyz(math.Round(v.X*100)/100, math.Round(v.Y*100)/100, math.Round(v.Z*100)/100)
}

// depthIn returns how far a point is inside a box, which is negative outside it.
func depthIn(b gameplay.Box, p actors.Vec3) float64 {
	return min(p.X-b.Min.X, b.Max.X-p.X, p.Y-b.Min.Y, b.Max.Y-p.Y, p.Z-b.Min.Z, b.Max.Z-p.Z)
}

// blockedBy returns where a character's feet cannot be, for one of a map's boxes.
func blockedBy(m gameplay.Boxes, b gameplay.Box) gameplay.Box {
	return solid(b.Min.Sub(xyz(m.Radius, m.Radius, m.Height)), b.Max.Add(xyz(m.Radius, m.Radius, 0)))
}

// intrusion returns how far a character is inside any box of a map.
func intrusion(m gameplay.Boxes, at actors.Vec3) float64 {
	deepest := math.Inf(-1)
	for _, b := range m.Solids {
		deepest = max(deepest, depthIn(blockedBy(m, b), at))
	}
	return deepest
}

// drawLength draws whole millimetres, or often whole quarters of a metre, so that faces meet.
func drawLength(t *rapid.T, low, high float64) float64 {
	per := rapid.SampledFrom([]float64{4, 1000}).Draw(t, "per metre")
	return float64(rapid.IntRange(int(math.Ceil(low*per)), int(high*per)).Draw(t, "length")) / per
}

func drawVector(t *rapid.T, low, high actors.Vec3) actors.Vec3 {
	return xyz(drawLength(t, low.X, high.X), drawLength(t, low.Y, high.Y), drawLength(t, low.Z, high.Z))
}

func drawMove(t *rapid.T) actors.Vec3 {
	return drawVector(t, xyz(-1, -1, -1), xyz(1, 1, 1)).Scale(rapid.SampledFrom([]float64{0.01, 0.3, 3, 1000}).Draw(t, "reach"))
}

func drawBoxes(t *rapid.T) gameplay.Boxes {
	m := gameplay.Boxes{Radius: drawLength(t, 0.1, 0.6), Height: drawLength(t, 0.25, 2)}
	for range rapid.IntRange(1, 8).Draw(t, "boxes") {
		corner := drawVector(t, xyz(-4, -4, 0), xyz(3, 3, 3))
		m.Solids = append(m.Solids, solid(corner, corner.Add(drawVector(t, actors.Vec3{}, xyz(4, 4, 3)))))
	}
	return m
}

// drawFreePlace returns a place at which a character is in no box.
func drawFreePlace(t *rapid.T, m gameplay.Boxes) actors.Vec3 {
	at := rounded(drawVector(t, xyz(-4, -4, 0), xyz(4, 4, 3)))
	for intrusion(m, at) > 0 {
		at.Z += 0.25
	}
	return at
}

func TestBoxesNeverLetACharacterIntoOrThroughABox(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := drawBoxes(t)
		at := drawFreePlace(t, m)
		for range 40 {
			end := m.Sweep(nil, at, at.Add(drawMove(t))).End
			// Each leg is along one axis, so its deepest point in a box is the one nearest to that box's middle.
			corners := []actors.Vec3{at, xyz(end.X, at.Y, at.Z), xyz(end.X, end.Y, at.Z), end}
			for i, to := range corners[1:] {
				for _, b := range m.Solids {
					blocked, from := blockedBy(m, b), corners[i]
					middle := blocked.Min.Add(blocked.Max).Scale(0.5)
					median := func(a, b, c float64) float64 { return min(max(c, min(a, b)), max(a, b)) }
					nearest := xyz(median(from.X, to.X, middle.X), median(from.Y, to.Y, middle.Y), median(from.Z, to.Z, middle.Z))
					require.Less(t, depthIn(blocked, nearest), overlap, "from %v to %v", at, end)
				}
			}
			if at = rounded(end); at.Length() > 10 {
				at = drawFreePlace(t, m)
			}
			require.GreaterOrEqual(t, at.Z, 0.0)
		}
	})
}

func TestBoxesKeepACharacterWithinARoomWithThinWalls(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, side, top := drawBoxes(t), drawLength(t, 5, 6), drawLength(t, 9, 10)
		at, thick := drawFreePlace(t, m), drawLength(t, 0, 0.25)
		m.Solids = append(m.Solids, solid(xyz(-side, -side, top), xyz(side, side, top+thick)))
		for _, face := range []float64{-side - thick, side} {
			m.Solids = append(m.Solids, solid(xyz(face, -side, 0), xyz(face+thick, side, top)), solid(xyz(-side, face, 0), xyz(side, face+thick, top)))
		}
		for range 60 {
			end := m.Sweep(nil, at, at.Add(drawMove(t))).End
			at = rounded(end)
			require.Less(t, max(math.Abs(at.X), math.Abs(at.Y)), side-m.Radius+overlap)
			require.Less(t, at.Z, top-m.Height+overlap)
		}
	})
}

func TestBoxesNeverTrapACharacter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := drawBoxes(t)
		at := drawFreePlace(t, m)
		for range 40 {
			move := drawMove(t)
			move = rapid.SampledFrom([]actors.Vec3{{X: move.X}, {Y: move.Y}, {Z: move.Z}}).Draw(t, "along one axis")
			end := m.Sweep(nil, at, at.Add(move)).End
			back := m.Sweep(nil, rounded(end), at).End
			require.Less(t, back.Sub(at).Length(), 2*overlap, "it went from %v to %v, and cannot go back", at, end)
			at = rounded(end)
		}
	})
}

func TestBoxesLetACharacterThatStartsInsideWalkOut(t *testing.T) {
	m := gameplay.Boxes{Radius: 0.5, Height: 2, Solids: []gameplay.Box{solid(xyz(-1, -1, 0), xyz(1, 1, 3))}}
	for _, to := range []actors.Vec3{{X: 5}, {X: -5}, {Y: 5}, {Z: 5}} {
		end := m.Sweep(nil, actors.Vec3{}, to).End
		assert.Equal(t, to, end)
	}
}

func TestBoxesSweep(t *testing.T) {
	m := gameplay.Boxes{Radius: 0.5, Height: 2, Solids: []gameplay.Box{
		solid(xyz(2, -5, 0), xyz(3, 0, 1)), solid(xyz(2, 0, 0), xyz(3, 5, 1)), solid(xyz(-9, -1, 3), xyz(-7, 1, 4)),
	}}
	for name, c := range map[string]struct {
		from, to, end actors.Vec3
		grounded      bool
	}{
		"in the open":             {xyz(0, 0, 1), xyz(1, 1, 2), xyz(1, 1, 2), false},
		"onto the ground":         {xyz(0, 0, 1), xyz(1, 0, -1), xyz(1, 0, 0), true},
		"into a wall":             {xyz(0, 0, 0), xyz(900, 0, 0), xyz(1.5, 0, 0), false},
		"along a wall, past seam": {xyz(1.505, -3, 0), xyz(2, 3, 0), xyz(1.5, 3, 0), false},
		"onto a box":              {xyz(2.5, 1, 9), xyz(2.5, 1, -9), xyz(2.5, 1, 1), true},
		"over a seam":             {xyz(2.5, -3, 0.995), xyz(2.5, 3, 0.9), xyz(2.5, 3, 1), true},
		"under a ceiling":         {xyz(-5, 0, 0), xyz(-8, 0, 5), xyz(-8, 0, 1), false},
	} {
		hit := m.Sweep(nil, c.from, c.to)
		end, grounded := hit.End, hit.Grounded
		assert.Less(t, end.Sub(c.end).Length(), overlap, "%s: it ends at %v", name, end)
		assert.Equal(t, c.grounded, grounded, name)
	}
}

func TestBoxesStopACharacterThatRoundingHasPutIntoAWallWhichItGrazed(t *testing.T) {
	m := gameplay.Boxes{Radius: 0.5, Height: 2, Solids: []gameplay.Box{solid(xyz(2.006, -5, 0), xyz(3, 0, 3)), solid(xyz(1.998, 0, 0), xyz(3, 5, 3))}}
	at := xyz(0, -2, 0)
	for range 2 {
		at = m.Sweep(nil, rounded(at), at.Add(xyz(5, 3, 0))).End
	}
	assert.InDelta(t, 1.5, at.X, overlap)
}

func TestBoxesStopACharacterThatHasNoSize(t *testing.T) {
	end := gameplay.Boxes{Solids: []gameplay.Box{solid(xyz(2, -1, 0), xyz(3, 1, 1))}}.Sweep(nil, actors.Vec3{}, xyz(9, 0, 0)).End
	assert.Equal(t, xyz(2, 0, 0), end)
}

func TestTraceEndsOnTheFirstBoxThatARayMeets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := drawBoxes(t)
		m.Radius, m.Height = 0, 0
		from, to := drawVector(t, xyz(-5, -5, 0), xyz(5, 5, 5)), drawVector(t, xyz(-5, -5, 0), xyz(5, 5, 5))
		share := m.Trace(from, to)
		require.True(t, share >= 0 && share <= 1, "the share is %v", share)
		along := func(share float64) float64 { return intrusion(m, from.Add(to.Sub(from).Scale(share))) }
		if share < 1 {
			require.Greater(t, along(share), -1e-9, "it ends in the open")
		}
		for i := 0; i < 200 && share > 0; i++ {
			require.Less(t, along(share*float64(i)/200), 1e-9, "it passes through a box")
		}
	})
}

func TestTrace(t *testing.T) {
	m := gameplay.Boxes{Radius: 5, Solids: []gameplay.Box{solid(xyz(6, -1, 0), xyz(7, 1, 2)), solid(xyz(2, -1, 0), xyz(2, 1, 2))}}
	eye := xyz(0, 0, 1)
	assert.Equal(t, 0.25, m.Trace(eye, xyz(8, 0, 1)), "the nearer box counts, however thin")
	assert.Equal(t, 1.0, m.Trace(eye, xyz(1, 0, 1)), "short of it")
	assert.Equal(t, 1.0, m.Trace(eye, xyz(-8, 0, 1)), "away from it")
	assert.Equal(t, 1.0, m.Trace(xyz(0, 2, 1), xyz(8, 2, 1)), "beside it")
	assert.Equal(t, 1.0, m.Trace(eye, eye), "going nowhere")
	assert.Zero(t, m.Trace(xyz(6.5, 0, 1), eye), "from inside")
}
