package cell

import (
	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/schema"
)

// Transform returns the actor's transform, which is relative to its parent if it has one.
func (in *Instance) Transform() geom.Transform { return in.transform }

// Velocity returns the actor's velocity.
func (in *Instance) Velocity() geom.Vec3 { return in.velocity }

// Parent returns the actor to which this one is attached, or 0.
func (in *Instance) Parent() uint64 { return uint64(in.out.Nums[schema.Parent]) }

// Teleports counts the actor's teleports.
func (in *Instance) Teleports() uint64 { return uint64(in.out.Nums[schema.Teleports]) }

// quantise sets three built-in fields from first on, or none of them.
func (in *Instance) quantise(first int, a, b, c float64, member string) error {
	step := &in.root.class.Fields[first].Step
	x, okX := step.Quantise(a)
	y, okY := step.Quantise(b)
	z, okZ := step.Quantise(c)
	if !okX || !okY || !okZ {
		return in.Refuse(reasons.BadValue, member, "")
	}
	nums := in.out.Nums[first : first+3]
	nums[0], nums[1], nums[2] = x, y, z
	return nil
}

// SetPosition moves the actor.
func (in *Instance) SetPosition(p geom.Vec3) (err error) {
	if err = in.quantise(schema.X, p.X, p.Y, p.Z, "SetPosition"); err == nil {
		in.transform.Position = p
	}
	return err
}

// SetRotation turns the actor.
func (in *Instance) SetRotation(r geom.Rotation) (err error) {
	if err = in.quantise(schema.Yaw, r.Yaw, r.Pitch, r.Roll, "SetRotation"); err == nil {
		in.transform.Rotation = r
	}
	return err
}

// SetVelocity sets the velocity that replicates. It does not move the actor.
func (in *Instance) SetVelocity(v geom.Vec3) (err error) {
	if err = in.quantise(schema.VelocityX, v.X, v.Y, v.Z, "SetVelocity"); err == nil {
		in.velocity = v
	}
	return err
}

// MoveTo is SetPosition, for a point of the world.
func (in *Instance) MoveTo(p geom.Vec3) error {
	if in.Parent() != 0 {
		p = in.anchor().Offset(geom.Transform{Position: p}).Position
	}
	return in.SetPosition(p)
}

// TurnTo is SetRotation, for a rotation in the world.
func (in *Instance) TurnTo(r geom.Rotation) error {
	if in.Parent() != 0 {
		r = in.anchor().Offset(geom.Transform{Rotation: r}).Rotation
	}
	return in.SetRotation(r)
}

// Teleport moves the actor, and tells clients that it did not travel there.
func (in *Instance) Teleport(p geom.Vec3) (err error) {
	if err = in.MoveTo(p); err == nil {
		in.out.Nums[schema.Teleports]++
	}
	return err
}

// WorldTransform returns the actor's transform with those of its parents applied.
func (in *Instance) WorldTransform() geom.Transform {
	if in.Parent() == 0 {
		return in.transform
	}
	return in.anchor().Compose(in.transform)
}

// Adrift reports whether the actor has a parent that this side has never located.
func (in *Instance) Adrift() bool {
	if in.Parent() == 0 {
		return false
	}
	in.anchor()
	return in.extra.anchoredTo != in.Parent()
}

// anchor returns where the parent is. One that this side no longer has stays where it was last seen.
func (in *Instance) anchor() geom.Transform {
	// Updates to different actors have no order, so a client can hold a cycle for a moment.
	if x := in.more(); !x.resolving {
		x.resolving = true
		if at, ok := in.env.Host.Locate(in.Parent()); ok {
			x.anchor, x.anchoredTo = at, in.Parent()
		}
		x.resolving = false
	}
	return in.extra.anchor
}
