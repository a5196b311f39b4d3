package cell

import (
	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/mailpb"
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

// Teleport moves the actor, and tells clients that it did not travel there.
func (in *Instance) Teleport(p geom.Vec3) (err error) {
	if err = in.SetPosition(p); err == nil {
		in.out.Nums[schema.Teleports]++
	}
	return err
}

// WorldTransform returns the actor's transform with those of its parents
// applied. A parent that this side no longer has stays where it was last seen.
func (in *Instance) WorldTransform() geom.Transform {
	if in.Parent() == 0 {
		return in.transform
	}
	// Updates to different actors have no order, so a client can hold a cycle for a moment.
	if x := in.more(); !x.resolving {
		x.resolving = true
		if at, ok := in.env.Host.Locate(in.Parent()); ok {
			x.anchor = at
		}
		x.resolving = false
	}
	return in.extra.anchor.Compose(in.transform)
}

func (in *Instance) setParent(parent uint64) {
	in.out.Nums[schema.Parent] = int64(parent)
	if parent != 0 && !in.attached {
		in.attached, in.reshaped = true, true
	}
}

func (in *Instance) place(t geom.Transform) error {
	if err := in.SetPosition(t.Position); err != nil {
		return err
	}
	return in.SetRotation(t.Rotation)
}

// Attach makes the actor follow a parent at an offset.
func (in *Instance) Attach(parent uint64, offset geom.Transform) error {
	switch {
	case in.replica != nil:
		return in.Refuse(reasons.NotAuthority, "Attach", "")
	case parent == in.id:
		return in.Refuse(reasons.Cycle, "Attach", "")
	case in.ClassOf(parent) == nil:
		return in.Refuse(reasons.NoActor, "Attach", "")
	}
	was := in.transform
	if err := in.place(offset); err != nil {
		_ = in.place(was) // It was valid before.
		return err
	}
	in.setParent(parent)
	return nil
}

// Detach leaves the actor where it is, with no parent.
func (in *Instance) Detach() error {
	if in.replica != nil {
		return in.Refuse(reasons.NotAuthority, "Detach", "")
	}
	at := in.WorldTransform()
	in.setParent(0)
	return in.place(at)
}

// LoseParent detaches the actor from a parent that was last at the given place.
func (in *Instance) LoseParent(at geom.Transform) {
	if in.more().anchor = at; in.replica == nil {
		in.setParent(0)
		_ = in.place(at.Compose(in.transform)) // It reports its fault.
	}
}

func (in *Instance) takeDetach(m *mailpb.Detach) {
	if m.Parent != in.Parent() {
		return
	}
	t := m.Transform
	at := geom.Transform{Position: geom.Vec3{X: t[0], Y: t[1], Z: t[2]}, Rotation: geom.Rotation{Yaw: t[3], Pitch: t[4], Roll: t[5]}}
	if m.Refused {
		in.transform = geom.Transform{}
	}
	in.LoseParent(at)
}

// DetachMail tells a child that it has lost its parent, which was at the given
// place. If the attachment was refused, the place is the child's own.
func DetachMail(parent uint64, at geom.Transform, refused bool) *mailpb.Detach {
	p, r := at.Position, at.Rotation
	return &mailpb.Detach{Parent: parent, Transform: []float64{p.X, p.Y, p.Z, r.Yaw, r.Pitch, r.Roll}, Refused: refused}
}
