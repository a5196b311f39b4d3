// Package frame holds what a world has published: each actor's quantised state
// and recent history, and what each connection may see of it.
package frame

import (
	"slices"

	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/internal/schema"
)

// State is one version of an actor.
type State struct {
	Tick uint64
	// Nums holds the numbers of the actor's own class. They change most, so
	// they stay outside the body, in memory that is reused.
	Nums []int64
	Body *Body
}

// Body is the immutable remainder of a version. Versions share it until a
// blob, a component or a field's visibility changes.
type Body struct {
	// Root has no Nums.
	Root Part
	// Components is sorted by ID.
	Components []Part
	// Moves says that movement replicates after the actor's arrival.
	Moves bool
}

// Part is the fields of an actor or of one of its components. A value counts
// only if Mask has its field: projections share their slices with the whole.
type Part struct {
	Class *schema.Class
	// ID is 0 for the actor itself, and is never reused within an actor.
	ID uint64
	// Key tells an actor's components of one class apart.
	Key   uint32
	Mask  schema.Mask
	Nums  []int64
	Blobs []string
	// Access is nil unless the server has changed who sees the part.
	Access *Access
}

// Component returns the component with the given id, or nil. The body may be nil.
func (b *Body) Component(id uint64) *Part {
	if b == nil {
		return nil
	}
	for i := range b.Components {
		if b.Components[i].ID == id {
			return &b.Components[i]
		}
	}
	return nil
}

// Part returns the root, with its numbers, or the component with the given id.
func (s State) Part(id uint64) (Part, bool) {
	if id == 0 {
		root := s.Body.Root
		root.Nums = s.Nums
		return root, true
	}
	if p := s.Body.Component(id); p != nil {
		return *p, true
	}
	return Part{}, false
}

// Find returns the root or the component of the given local class and key, or nil.
func (b *Body) Find(class *schema.Class, key uint32) *Part {
	if b.Root.Class == class {
		return &b.Root
	}
	for i := range b.Components {
		if p := &b.Components[i]; p.Class == class && p.Key == key {
			return p
		}
	}
	return nil
}

// Equal reports whether two bodies show the same values.
func (b *Body) Equal(o *Body) bool {
	return b == o || b.Root.Equal(&o.Root) && b.SameComponents(o)
}

// SameComponents reports whether two bodies show the same components and values.
func (b *Body) SameComponents(o *Body) bool {
	return slices.EqualFunc(b.Components, o.Components, func(p, q Part) bool { return p.ID == q.ID && p.Equal(&q) })
}

// Equal reports whether two versions of a part show the same values.
func (p *Part) Equal(q *Part) bool {
	if p.Mask != q.Mask {
		return false
	}
	for i := range p.Nums {
		if p.Nums[i] != q.Nums[i] && p.Mask.Has(i) {
			return false
		}
	}
	for i := range p.Blobs {
		if p.Mask.Has(p.Class.Nums+i) && p.Blobs[i] != q.Blobs[i] {
			return false
		}
	}
	return true
}

// SameField reports whether two versions of a part hold the same value in a
// field, whatever their masks.
func (p *Part) SameField(q *Part, i int) bool {
	if n := p.Class.Nums; i >= n {
		return p.Blobs[i-n] == q.Blobs[i-n]
	}
	return p.Nums[i] == q.Nums[i]
}

// Transform returns the transform in an actor's numbers. It is relative to the
// parent, if there is one.
func Transform(c *schema.Class, nums []int64) geom.Transform {
	angle := &c.Fields[schema.Yaw].Step
	return geom.Transform{
		Position: vector(c, nums, schema.X),
		Rotation: geom.Rotation{Yaw: angle.Value(nums[schema.Yaw]), Pitch: angle.Value(nums[schema.Pitch]), Roll: angle.Value(nums[schema.Roll])},
	}
}

// Velocity returns the velocity in an actor's numbers.
func Velocity(c *schema.Class, nums []int64) geom.Vec3 { return vector(c, nums, schema.VelocityX) }

func vector(c *schema.Class, nums []int64, first int) geom.Vec3 {
	step := &c.Fields[first].Step
	return geom.Vec3{X: step.Value(nums[first]), Y: step.Value(nums[first+1]), Z: step.Value(nums[first+2])}
}
