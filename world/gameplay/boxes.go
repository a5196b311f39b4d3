package gameplay

import "github.com/troupe-net/troupe/actors"

// skin is how far inside a surface a character may be and still slide along it.
// It is more than a position step of 0.01 can round it in by. Rounding can add to
// that once more, so up to catch the surface still stops it.
const skin, catch = 0.011, 0.022

// Box is a solid whose faces are parallel to the world's axes.
type Box struct{ Min, Max actors.Vec3 }

// Boxes is a [Collider] for a map of a few hundred boxes on flat ground at height
// zero. The character is a box too.
type Boxes struct {
	Solids []Box
	// Radius is half the character's width, and Height is from its feet up.
	Radius, Height float64
}

func axes(v actors.Vec3) [3]float64 { return [3]float64{v.X, v.Y, v.Z} }

// Sweep moves along X, then Y, then Z, so a character slides along walls, and no
// speed takes it through one. One that starts inside a box can walk out.
func (b Boxes) Sweep(_ *actors.Context, from, to actors.Vec3) Hit {
	at, goal := axes(from), axes(to)
	for axis := range at {
		at[axis] = b.reach(at, axis, goal[axis])
	}
	end := actors.Vec3{X: at[0], Y: at[1], Z: max(at[2], 0)}
	return Hit{End: end, Grounded: end.Z > to.Z}
}

// reach returns how far along one axis a character gets towards a goal.
func (b Boxes) reach(at [3]float64, axis int, goal float64) float64 {
	for _, box := range b.Solids {
		low := axes(box.Min.Sub(actors.Vec3{X: b.Radius, Y: b.Radius, Z: b.Height}))
		high := axes(box.Max.Add(actors.Vec3{X: b.Radius, Y: b.Radius}))
		// A character with no height still meets a wall that stands on its ground.
		low[2] = min(low[2], box.Min.Z-2*skin)
		ahead := true
		for other := range at {
			ahead = ahead && (other == axis || at[other] > low[other]+skin && at[other] < high[other]-skin)
		}
		switch {
		case !ahead:
		case goal > at[axis] && at[axis] <= low[axis]+catch:
			goal = min(goal, max(low[axis], at[axis]))
		case goal < at[axis] && at[axis] >= high[axis]-catch:
			goal = max(goal, min(high[axis], at[axis]))
		}
	}
	return goal
}

// Trace returns what share of the way from one point to another a ray gets before
// it meets a box: 1 if it meets none, and 0 if it starts inside one.
func (b Boxes) Trace(from, to actors.Vec3) float64 {
	nearest, start, way := 1.0, axes(from), axes(to.Sub(from))
	for _, box := range b.Solids {
		enter, leave, low, high := 0.0, nearest, axes(box.Min), axes(box.Max)
		for axis := range start {
			if way[axis] != 0 {
				near, far := (low[axis]-start[axis])/way[axis], (high[axis]-start[axis])/way[axis]
				enter, leave = max(enter, min(near, far)), min(leave, max(near, far))
			} else if start[axis] < low[axis] || start[axis] > high[axis] {
				leave = -1
			}
		}
		if enter <= leave {
			nearest = enter
		}
	}
	return nearest
}
