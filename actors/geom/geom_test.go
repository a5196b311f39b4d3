package geom_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/actors/geom"
)

func requireNear(t require.TestingT, want, got geom.Vec3) {
	require.InDelta(t, 0, got.Sub(want).Length(), 1e-4, "want %v, got %v", want, got)
}

func drawVec(t *rapid.T) geom.Vec3 {
	metres := rapid.Float64Range(-100, 100)
	return geom.Vec3{X: metres.Draw(t, "x"), Y: metres.Draw(t, "y"), Z: metres.Draw(t, "z")}
}

func drawRotation(t *rapid.T) geom.Rotation {
	degrees := rapid.OneOf(rapid.Float64Range(-720, 720), rapid.SampledFrom([]float64{0, 90, -90, 180, 45}))
	return geom.Rotation{Yaw: degrees.Draw(t, "yaw"), Pitch: degrees.Draw(t, "pitch"), Roll: degrees.Draw(t, "roll")}
}

func TestVectorArithmetic(t *testing.T) {
	v, w := geom.Vec3{X: 2, Y: 3, Z: 6}, geom.Vec3{X: 1, Y: -1, Z: 2}
	assert.Equal(t, geom.Vec3{X: 3, Y: 2, Z: 8}, v.Add(w))
	assert.Equal(t, geom.Vec3{X: 1, Y: 4, Z: 4}, v.Sub(w))
	assert.Equal(t, geom.Vec3{X: -4, Y: -6, Z: -12}, v.Scale(-2))
	assert.Equal(t, []float64{11, 7, 33}, []float64{v.Dot(w), v.Length(), v.DistanceSquared(w)})
}

func TestRotationsAreRightHandedAndGoRollPitchYaw(t *testing.T) {
	x, y, z := geom.Vec3{X: 1}, geom.Vec3{Y: 1}, geom.Vec3{Z: 1}
	requireNear(t, y, geom.Rotation{Yaw: 90}.Apply(x))
	requireNear(t, x, geom.Rotation{Pitch: 90}.Apply(z))
	requireNear(t, z, geom.Rotation{Roll: 90}.Apply(y))
	requireNear(t, y, geom.Rotation{Yaw: 90, Pitch: 90, Roll: 90}.Apply(y))
}

func TestComposeEqualsOneTransformAfterTheOther(t *testing.T) {
	place := func(t geom.Transform, v geom.Vec3) geom.Vec3 { return t.Position.Add(t.Rotation.Apply(v)) }
	rapid.Check(t, func(t *rapid.T) {
		parent := geom.Transform{Position: drawVec(t), Rotation: drawRotation(t)}
		child := geom.Transform{Position: drawVec(t), Rotation: drawRotation(t)}
		v := drawVec(t)
		requireNear(t, place(parent, place(child, v)), place(parent.Compose(child), v))
		require.InDelta(t, v.Length(), child.Rotation.Apply(v).Length(), 1e-9)
	})
}

func TestComposeFacingStraightUpOrDown(t *testing.T) {
	for _, pitch := range []float64{45, -45} {
		parent, child := geom.Rotation{Yaw: 30, Pitch: pitch}, geom.Rotation{Pitch: pitch, Roll: 20}
		both := geom.Transform{Rotation: parent}.Compose(geom.Transform{Rotation: child}).Rotation
		v := geom.Vec3{X: 1, Y: 2, Z: 3}
		requireNear(t, parent.Apply(child.Apply(v)), both.Apply(v))
	}
}

func TestOffsetReversesCompose(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parent := geom.Transform{Position: drawVec(t), Rotation: drawRotation(t)}
		child := geom.Transform{Position: drawVec(t), Rotation: drawRotation(t)}
		again, v := parent.Compose(parent.Offset(child)), drawVec(t)
		requireNear(t, child.Position, again.Position)
		requireNear(t, child.Rotation.Apply(v), again.Rotation.Apply(v))
	})
}

func TestTowardsStopsAtItsGoalAndZeroHasNoDirection(t *testing.T) {
	from, goal := geom.Vec3{X: 1}, geom.Vec3{X: 4, Y: 4}
	requireNear(t, geom.Vec3{X: 1.6, Y: 0.8}, from.Towards(goal, 1))
	require.Equal(t, goal, from.Towards(goal, 6))
	require.Equal(t, goal, goal.Towards(goal, 0))
	requireNear(t, geom.Vec3{X: 0.6, Y: 0.8}, goal.Sub(from).Normalized())
	require.Zero(t, geom.Vec3{}.Normalized())
}
