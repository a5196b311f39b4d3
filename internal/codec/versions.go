package codec

import (
	"errors"
	"slices"

	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
)

// ErrNoBaseline means that a block names a version which is not kept.
var ErrNoBaseline = errors.New("the block's baseline is not kept")

// Versions keeps the newest versions that one channel has received. In them, a
// field outside the mask is zero.
//
// Invariant: kept is sorted by tick.
type Versions struct {
	kept []frame.State
	// spare holds the Nums of dropped versions, for reuse.
	spare [][]int64
}

func (v *Versions) at(tick uint64) *frame.State {
	for i := len(v.kept) - 1; i >= 0 && v.kept[i].Tick >= tick; i-- {
		if v.kept[i].Tick == tick {
			return &v.kept[i]
		}
	}
	return nil
}

// Newest returns the newest version. Its Nums are valid until the next Add.
func (v *Versions) Newest() frame.State { return v.kept[len(v.kept)-1] }

// Trim drops the versions that no later block can name: a sender's second
// baseline only moves forward. It spares a few for blocks that were overtaken.
// A mover's versions then stay in the processor's cache.
func (v *Versions) Trim(b *Block) {
	const grace = 4
	if b.gap == 0 {
		return
	}
	oldest := b.tick - b.age - uint64(b.gap)
	for len(v.kept) > grace && v.kept[grace].Tick < oldest {
		v.dropOldest()
	}
}

func (v *Versions) dropOldest() {
	v.spare = append(v.spare, v.kept[0].Nums)
	v.kept = slices.Delete(v.kept, 0, 1)
}

// Add resolves a block and keeps it, unless it is older than all that fit. The
// Nums of the result are valid until the next Add. A version of over maxBytes
// is malformed.
func (v *Versions) Add(b *Block, maxBytes int) (frame.State, error) {
	if s := v.at(b.tick); s != nil {
		return *s, nil
	}
	if len(v.kept) > 0 && v.kept[0].Body.Root.Class != b.class {
		return frame.State{}, ErrMalformed
	}
	var base, prev *frame.State
	if b.age != 0 {
		base = v.at(b.tick - b.age)
	}
	if b.gap != 0 {
		prev = v.at(b.tick - b.age - uint64(b.gap))
	}
	if b.age != 0 && base == nil || b.gap != 0 && prev == nil {
		return frame.State{}, ErrNoBaseline
	}
	var nums []int64
	if n := len(v.spare); n > 0 {
		nums, v.spare = v.spare[n-1], v.spare[:n-1]
	}
	s, err := b.resolve(base, prev, nums, maxBytes)
	if err != nil {
		return s, err
	}
	at := len(v.kept)
	for at > 0 && v.kept[at-1].Tick > s.Tick {
		at--
	}
	if v.kept = slices.Insert(v.kept, at, s); len(v.kept) > limits.Baselines {
		v.dropOldest()
	}
	return s, nil
}

// Absolute resolves a block that has no baseline and is to be none.
func (b *Block) Absolute(maxBytes int) (frame.State, error) {
	if b.age != 0 {
		return frame.State{}, ErrMalformed
	}
	return b.resolve(nil, nil, nil, maxBytes)
}

func (b *Block) resolve(base, prev *frame.State, nums []int64, maxBytes int) (frame.State, error) {
	nums = slices.Grow(nums[:0], b.class.Nums)[:b.class.Nums]
	clear(nums)
	var old *frame.Body
	var oldRoot *frame.Part
	if base != nil {
		old, oldRoot = base.Body, &base.Body.Root
		if b.flags&absoluteNums == 0 {
			copy(nums, base.Nums)
		}
	}
	if prev != nil {
		for i := b.class.Linear.Next(0); i >= 0; i = b.class.Linear.Next(i + 1) {
			nums[i] = extrapolate(nums[i], prev.Nums[i], &b.header)
		}
	}
	root, changed, err := b.root.apply(oldRoot, nums, maxBytes)
	if err != nil || !changed && b.flags&withParts == 0 {
		return frame.State{Tick: b.tick, Nums: nums, Body: old}, err
	}
	body := &frame.Body{Root: root}
	left := maxBytes - size(&root)
	if old != nil && b.flags&withParts == 0 {
		body.Components = old.Components
		for i := range old.Components {
			left -= size(&old.Components[i])
		}
	}
	for i := range b.parts {
		p, err := b.parts[i].component(old, left)
		if err != nil {
			return frame.State{}, err
		}
		left -= size(&p)
		body.Components = append(body.Components, p)
	}
	if left < 0 {
		return frame.State{}, ErrMalformed
	}
	return frame.State{Tick: b.tick, Nums: nums, Body: body}, nil
}

func size(p *frame.Part) (n int) {
	for _, blob := range p.Blobs {
		n += len(blob)
	}
	return n
}

func (c *change) component(base *frame.Body, maxBytes int) (frame.Part, error) {
	var old *frame.Part
	if !c.fresh {
		if old = base.Component(c.id); old == nil || !c.same && old.Class != c.class {
			return frame.Part{}, ErrMalformed
		}
		if c.same {
			return *old, nil
		}
	}
	nums := make([]int64, c.class.Nums)
	if old != nil {
		copy(nums, old.Nums)
	}
	p, _, err := c.apply(old, nums, maxBytes)
	p.Nums = nums
	return p, err
}

// apply adds the deltas to nums, and returns the rest of the part and whether
// that differs from old, which may be nil.
func (c *change) apply(old *frame.Part, nums []int64, maxBytes int) (p frame.Part, changed bool, err error) {
	p = frame.Part{Class: c.class, ID: c.id, Key: c.key, Mask: c.class.All}
	if old != nil {
		p = *old
	}
	changed = old == nil || c.remasked || len(c.values) > 0 && c.values[len(c.values)-1].field >= len(nums)
	if changed {
		blobs := make([]string, c.class.Blobs())
		copy(blobs, p.Blobs)
		p.Blobs = blobs
	}
	if c.remasked {
		p.Mask = c.mask
		hide(&p, nums)
	}
	for i := range c.values {
		v := &c.values[i]
		if !p.Mask.Has(v.field) {
			return p, false, ErrMalformed
		}
		if v.field < len(nums) {
			nums[v.field] += v.delta
			if turn := c.class.Fields[v.field].Step.Wrap; turn != 0 {
				nums[v.field] = (nums[v.field]%turn + turn) % turn
			}
			continue
		}
		blob := &p.Blobs[v.field-len(nums)]
		if !v.patched {
			*blob = string(v.data)
		} else if *blob, err = patch(*blob, v.data, maxBytes); err != nil {
			return p, false, err
		}
		if maxBytes -= len(*blob); maxBytes < 0 {
			return p, false, ErrMalformed
		}
	}
	return p, changed, nil
}

func hide(p *frame.Part, nums []int64) {
	for i := range p.Class.Fields {
		switch {
		case p.Mask.Has(i):
		case i < len(nums):
			nums[i] = 0
		default:
			p.Blobs[i-len(nums)] = ""
		}
	}
}
