package actors

import (
	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// Vec3 is a point or a direction, in metres. Z is up.
type Vec3 = geom.Vec3

// Vec3Of returns the vector in a property or an argument. v may be nil.
func Vec3Of(v *troupepb.Vec3) Vec3 { return Vec3{X: v.GetX(), Y: v.GetY(), Z: v.GetZ()} }

// Rotation is a yaw, a pitch and a roll, in degrees.
type Rotation = geom.Rotation

// Transform is a position and a rotation.
type Transform = geom.Transform

// Position returns where in the world the actor is. If it is attached, that counts
// from where [Context.Read] finds its parent, or where a new one was spawned.
func (c *Context) Position() Vec3 { return c.Transform().Position }

// Rotation returns how the actor is turned in the world.
func (c *Context) Rotation() Rotation { return c.Transform().Rotation }

// Velocity returns what was given to [Context.SetVelocity].
func (c *Context) Velocity() Vec3 { return c.in().Velocity() }

// Transform returns the actor's position and rotation.
func (c *Context) Transform() Transform { return c.in().WorldTransform() }

// SetPosition moves the actor. A value that is not finite is reported as
// [reasons.BadValue], and changes nothing.
func (c *Context) SetPosition(p Vec3) { _ = c.in().MoveTo(p) }

// SetRotation turns the actor. A bad value is treated as by [Context.SetPosition].
func (c *Context) SetRotation(r Rotation) { _ = c.in().TurnTo(r) }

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

// Children returns the actors that were attached to this one when the round began, by id.
func (c *Context) Children() []Ref { return refs(c.in().Env().Host.Children(c.in().ID())) }

// Offset returns the actor's transform relative to its parent, or with none to the world.
func (c *Context) Offset() Transform { return c.in().Transform() }

// SetOffset moves and turns the actor relative to its parent. A bad value
// is treated as by [Context.SetPosition].
func (c *Context) SetOffset(offset Transform) { _ = c.in().SetOffset(offset) }

// Attach makes an actor follow a parent at an offset, and share its relevancy. From
// then on its movement replicates. When the parent ends, it stays in place. The
// running actor attaches at once, and another in the next round.
func (c *Context) Attach(child, parent Ref, offset Transform) error {
	if parent == 0 {
		return c.in().Refuse(reasons.NoActor, "Attach", "the parent's reference is zero")
	}
	return c.in().Attach(uint64(child), uint64(parent), offset, "Attach")
}

// Detach leaves an actor where it is, with no parent.
func (c *Context) Detach(child Ref) error {
	return c.in().Attach(uint64(child), 0, Transform{}, "Detach")
}
