package cell

import (
	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/schema"
)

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

// SetOffset moves and turns the actor relative to its parent, or does neither.
func (in *Instance) SetOffset(offset geom.Transform) error {
	was := in.transform
	err := in.place(offset)
	if err != nil {
		_ = in.place(was) // It was valid before.
	}
	return err
}

// Attach makes an actor follow a parent at an offset, or with 0 leaves it where it
// is. Another than the running one does so in the next round.
func (in *Instance) Attach(child, parent uint64, offset geom.Transform, member string) error {
	target := in
	if child != in.id && !in.OnServer() {
		target = in.env.Uplink.Replica(child)
	}
	switch {
	case target != nil && target.replica != nil:
		return in.Refuse(reasons.NotAuthority, member, "")
	case in.ClassOf(child) == nil && child != in.id, parent != 0 && in.ClassOf(parent) == nil:
		return in.Refuse(reasons.NoActor, member, "")
	case parent == child:
		return in.Refuse(reasons.Cycle, member, "")
	case child != in.id:
		in.Effect(Post{To: child, Header: &mailpb.Attach{Parent: parent, Offset: flatten(offset)}})
		return nil
	case parent == 0:
		offset = in.WorldTransform()
	}
	err := in.SetOffset(offset)
	if err == nil {
		in.setParent(parent)
	}
	return err
}

// LoseParent detaches the actor from a parent that was last at the given place.
func (in *Instance) LoseParent(at geom.Transform) {
	x := in.more()
	if x.anchor, x.anchoredTo = at, in.Parent(); in.replica == nil {
		in.setParent(0)
		_ = in.place(at.Compose(in.transform)) // It reports its fault.
	}
}

func (in *Instance) takeDetach(m *mailpb.Detach) {
	if m.Parent != in.Parent() {
		return
	}
	if m.Refused {
		in.transform = geom.Transform{}
	}
	in.LoseParent(unflatten(m.Transform))
}

// DetachMail tells a child that it has lost its parent, which was at the given
// place. If the attachment was refused, the place is the child's own.
func DetachMail(parent uint64, at geom.Transform, refused bool) *mailpb.Detach {
	return &mailpb.Detach{Parent: parent, Transform: flatten(at), Refused: refused}
}

func flatten(t geom.Transform) []float64 {
	p, r := t.Position, t.Rotation
	return []float64{p.X, p.Y, p.Z, r.Yaw, r.Pitch, r.Roll}
}

func unflatten(t []float64) geom.Transform {
	return geom.Transform{Position: geom.Vec3{X: t[0], Y: t[1], Z: t[2]}, Rotation: geom.Rotation{Yaw: t[3], Pitch: t[4], Roll: t[5]}}
}
