package cell

import (
	"fmt"
	"slices"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/codec"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/schema"
)

// capturer compares an actor's state with what was last captured.
type capturer struct {
	in   *Instance
	e    *codec.Encoder
	size int // Of the state as captured so far, or -1 until it is needed.
}

// Capture brings the outcome's Nums and Body up to date. It allocates only if
// a blob or a component has changed. A value that cannot replicate is
// reported, and the last good one stays.
func (in *Instance) Capture() {
	c := capturer{in: in, e: in.env.Game.encoder(), size: -1}
	old := in.out.Body
	var body frame.Body
	changed := in.reshaped || old == nil
	if old != nil {
		body.Root = old.Root
	}
	c.nums(&in.root, in.out.Nums[schema.Builtins:])
	changed = c.part(&in.root, &body.Root) || changed
	in.out.Notify = in.root.differs(in.out.Nums, body.Root.Blobs)
	if len(in.components) > 0 {
		var parts [4]frame.Part
		components, some := c.components(parts[:0], old)
		if changed = changed || some; changed {
			body.Components = append(make([]frame.Part, 0, len(components)), components...)
		}
	}
	if changed {
		next := body
		next.Moves = in.out.Settings.ReplicateMovement || in.attached
		in.out.Body, in.reshaped = &next, false
	}
	in.env.Game.encoders.Put(c.e)
}

func (c *capturer) components(parts []frame.Part, old *frame.Body) (_ []frame.Part, changed bool) {
	for _, p := range c.in.components {
		var part frame.Part
		if last := old.Component(p.id); last != nil {
			part = *last
		}
		x := c.in.more()
		nums := slices.Grow(x.scratch[:0], p.class.Nums)[:p.class.Nums]
		x.scratch = nums
		clear(nums)
		copy(nums, part.Nums)
		if c.nums(p, nums); !slices.Equal(nums, part.Nums) {
			part.Nums, changed = slices.Clone(nums), true
		}
		changed = c.part(p, &part) || changed
		c.in.out.Notify = p.differs(part.Nums, part.Blobs) || c.in.out.Notify
		parts = append(parts, part)
	}
	return parts, changed
}

func (c *capturer) nums(p *Part, out []int64) {
	codec.Begin(c.e)
	p.class.code.Nums(p.state, out, c.e)
	for _, number := range codec.Rejected(c.e) {
		c.in.env.Report.Drop(reasons.BadValue, p.class.Name, p.class.Fields[p.class.FieldIndex(number)].Name)
	}
}

// part updates all of out but its numbers, and reports whether a blob changed.
func (c *capturer) part(p *Part, out *frame.Part) (changed bool) {
	class := p.class
	if out.Class == nil {
		out.Class, out.ID, out.Key, out.Mask, out.Blobs = class.Class, p.id, p.key, class.All, make([]string, class.Blobs())
	}
	out.Access = p.access
	for i, last := range out.Blobs {
		f := &class.Fields[class.Nums+i]
		codec.Begin(c.e)
		class.code.Blob(p.state, f.Number, c.e)
		blob, fault := codec.Result(c.e)
		if fault != "" {
			c.in.env.Report.Drop(fault, class.Name, f.Name)
			continue
		}
		if string(blob) == last || !c.fits(len(blob)-len(last), p, f) {
			continue
		}
		if !changed {
			out.Blobs, changed = slices.Clone(out.Blobs), true
		}
		out.Blobs[i] = string(blob)
	}
	return changed
}

// fits accounts for a field's growth, unless that would pass the limit.
func (c *capturer) fits(growth int, p *Part, f *schema.Field) bool {
	if c.size < 0 {
		c.size = c.in.size()
	}
	if limit := c.in.env.Limits.StateBytes; growth > 0 && c.size+growth > limit {
		detail := fmt.Sprintf("the actor's state would be %d bytes, and the limit StateBytes is %d", c.size+growth, limit)
		c.in.env.Report.Report(report.Error{Reason: reasons.TooLarge, Class: p.class.Name, Member: f.Name, Detail: detail})
		return false
	}
	c.size += growth
	return true
}

// size returns the bytes in the captured blobs of the parts that remain.
func (in *Instance) size() (n int) {
	body := in.out.Body
	if body == nil {
		return 0
	}
	in.eachPart(func(p *Part) {
		part := &body.Root
		if p.id != 0 {
			part = body.Component(p.id)
		}
		if part != nil {
			for _, blob := range part.Blobs {
				n += len(blob)
			}
		}
	})
	return n
}
