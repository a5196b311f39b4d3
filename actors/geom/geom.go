// Package geom holds the vectors and transforms of a match. Lengths are in
// metres, angles are in degrees, and Z is up.
package geom

import (
	"math"

	"github.com/troupe-net/troupe/proto/troupepb"
)

// Vec3 is a point or a direction.
type Vec3 struct{ X, Y, Z float64 }

// Proto returns v as a property or an argument holds it.
func (v Vec3) Proto() *troupepb.Vec3 { return &troupepb.Vec3{X: v.X, Y: v.Y, Z: v.Z} }

// Add returns v + w.
func (v Vec3) Add(w Vec3) Vec3 { return Vec3{v.X + w.X, v.Y + w.Y, v.Z + w.Z} }

// Sub returns v - w.
func (v Vec3) Sub(w Vec3) Vec3 { return Vec3{v.X - w.X, v.Y - w.Y, v.Z - w.Z} }

// Scale returns v times k.
func (v Vec3) Scale(k float64) Vec3 { return Vec3{v.X * k, v.Y * k, v.Z * k} }

// Dot returns the dot product of v and w.
func (v Vec3) Dot(w Vec3) float64 { return v.X*w.X + v.Y*w.Y + v.Z*w.Z }

// Length returns the length of v.
func (v Vec3) Length() float64 { return math.Sqrt(v.Dot(v)) }

// Normalized returns v with a length of 1, or zero if it is zero.
func (v Vec3) Normalized() Vec3 {
	if length := v.Length(); length > 0 {
		return v.Scale(1 / length)
	}
	return Vec3{}
}

// Towards returns the point that lies a distance from v on the way to w, or w if that is nearer.
func (v Vec3) Towards(w Vec3, distance float64) Vec3 {
	if whole := v.Distance(w); whole > distance {
		return v.Lerp(w, distance/whole)
	}
	return w
}

// Distance returns the distance between v and w.
func (v Vec3) Distance(w Vec3) float64 { return v.Sub(w).Length() }

// DistanceSquared returns the square of the distance between v and w.
func (v Vec3) DistanceSquared(w Vec3) float64 {
	d := v.Sub(w)
	return d.Dot(d)
}

// Rotation turns by Roll about X, then by Pitch about Y, then by Yaw about Z,
// each by the right-hand rule. Yaw 0 faces +X, and yaw 90 faces +Y.
type Rotation struct{ Yaw, Pitch, Roll float64 }

// Apply returns v, rotated.
func (r Rotation) Apply(v Vec3) Vec3 {
	if r == (Rotation{}) {
		return v
	}
	v.Y, v.Z = turn(v.Y, v.Z, r.Roll)
	v.Z, v.X = turn(v.Z, v.X, r.Pitch)
	v.X, v.Y = turn(v.X, v.Y, r.Yaw)
	return v
}

const radians = math.Pi / 180

func turn(a, b, degrees float64) (float64, float64) {
	sin, cos := math.Sincos(degrees * radians)
	return a*cos - b*sin, a*sin + b*cos
}

// after returns the rotation that applies first and then r.
func (r Rotation) after(first Rotation) Rotation {
	if r.Pitch == 0 && r.Roll == 0 {
		first.Yaw = wrap(first.Yaw + r.Yaw)
		return first
	}
	return rotationOf(func(v Vec3) Vec3 { return r.Apply(first.Apply(v)) })
}

// undo reverses Apply.
func (r Rotation) undo(v Vec3) Vec3 {
	v.X, v.Y = turn(v.X, v.Y, -r.Yaw)
	v.Z, v.X = turn(v.Z, v.X, -r.Pitch)
	v.Y, v.Z = turn(v.Y, v.Z, -r.Roll)
	return v
}

// rotationOf returns the angles of a function that rotates.
func rotationOf(rotate func(Vec3) Vec3) Rotation {
	x, y, z := rotate(Vec3{X: 1}), rotate(Vec3{Y: 1}), rotate(Vec3{Z: 1})
	level := math.Hypot(x.X, x.Y)
	yaw, roll := math.Atan2(x.Y, x.X), math.Atan2(y.Z, z.Z)
	if level < 1e-9 { // Facing straight up or down, yaw and roll are one axis.
		yaw, roll = math.Atan2(-y.X, y.Y), 0
	}
	return Rotation{wrap(yaw / radians), wrap(math.Atan2(-x.Z, level) / radians), wrap(roll / radians)}
}

func wrap(degrees float64) float64 { return degrees - 360*math.Floor(degrees/360) }

// Transform is a place and a facing.
type Transform struct {
	Position Vec3
	Rotation Rotation
}

// Compose returns where something is that lies at offset relative to t.
func (t Transform) Compose(offset Transform) Transform {
	return Transform{t.Position.Add(t.Rotation.Apply(offset.Position)), t.Rotation.after(offset.Rotation)}
}

// Offset reverses Compose: it returns where u lies relative to t.
func (t Transform) Offset(u Transform) Transform {
	r := t.Rotation
	return Transform{r.undo(u.Position.Sub(t.Position)), rotationOf(func(v Vec3) Vec3 { return r.undo(u.Rotation.Apply(v)) })}
}

// Lerp returns the point that lies a share of the way from v to w.
func (v Vec3) Lerp(w Vec3, share float64) Vec3 { return v.Add(w.Sub(v).Scale(share)) }

// Lerp returns what lies a share of the way from t to u. Each angle turns the short way.
func (t Transform) Lerp(u Transform, share float64) Transform {
	angle := func(a, b float64) float64 {
		if a == b {
			return a
		}
		return wrap(a + math.Remainder(b-a, 360)*share)
	}
	a, b := t.Rotation, u.Rotation
	return Transform{t.Position.Lerp(u.Position, share), Rotation{angle(a.Yaw, b.Yaw), angle(a.Pitch, b.Pitch), angle(a.Roll, b.Roll)}}
}
