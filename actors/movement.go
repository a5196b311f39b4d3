package actors

import "github.com/troupe-net/troupe/actors/geom"

// Vec3 is a point or a direction, with the float64 fields X, Y and Z in metres.
// Z is up. Its methods are Add, Sub, Scale, Dot, Length and DistanceSquared.
type Vec3 = geom.Vec3

// Rotation has the float64 fields Yaw, Pitch and Roll in degrees. Yaw 0 faces
// +X, and yaw 90 faces +Y. Its method Apply rotates a vector.
type Rotation = geom.Rotation

// Transform has the fields Position and Rotation. Its method Compose applies an
// offset.
type Transform = geom.Transform

// Position returns where the actor is, relative to its parent if it has one.
func (c *Context) Position() Vec3 { return c.in().Transform().Position }

// Rotation returns how the actor is turned, relative to its parent if it has one.
func (c *Context) Rotation() Rotation { return c.in().Transform().Rotation }

// Velocity returns what was given to [Context.SetVelocity].
func (c *Context) Velocity() Vec3 { return c.in().Velocity() }

// WorldTransform returns the actor's transform with those of its parents applied.
func (c *Context) Transform() Transform { return c.in().WorldTransform() }

// SetPosition moves the actor. A value that is not finite is reported as
// [reasons.BadValue], and changes nothing.
func (c *Context) SetPosition(p Vec3) { _ = c.in().SetPosition(p) }

// SetRotation turns the actor. A bad value is treated as by [Context.SetPosition].
func (c *Context) SetRotation(r Rotation) { _ = c.in().SetRotation(r) }

// SetVelocity sets the velocity that others read. It does not move the actor.
// A bad value is treated as by [Context.SetPosition].
func (c *Context) SetVelocity(v Vec3) { _ = c.in().SetVelocity(v) }

// Teleport is [Context.SetPosition] for a jump that is not to be smoothed.
func (c *Context) Teleport(p Vec3) { _ = c.in().Teleport(p) }

// Teleports counts the actor's teleports. When it changes, a client that
// smooths movement snaps instead.
func (c *Context) Teleports() uint64 { return c.in().Teleports() }

// Parent returns the actor to which this one is attached.
func (c *Context) Parent() Ref { return Ref(c.in().Parent()) }

// Attach makes the actor follow a parent at an offset, and share its relevancy.
// From then on its movement replicates. When the parent ends, it stays in place.
func (c *Context) Attach(parent Ref, offset Transform) error {
	return c.in().Attach(uint64(parent), offset)
}

// Detach leaves the actor where it is, with no parent.
func (c *Context) Detach() error { return c.in().Detach() }
