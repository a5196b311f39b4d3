package cell

import (
	"slices"

	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// differs reports whether the server has OnRep handlers to run for a part with
// these values. The first values that it is shown are no change.
func (p *Part) differs(nums []int64, blobs []string) bool {
	everywhere := p.class.Everywhere
	if everywhere.Empty() || !p.in.OnServer() {
		return false
	}
	now := frame.Part{Class: p.class.Class, Mask: everywhere, Nums: nums, Blobs: blobs}
	if p.known == nil {
		p.remember(now)
	}
	return !now.Equal(p.known)
}

func (p *Part) remember(values frame.Part) {
	values.Mask, values.Nums = p.class.Everywhere, slices.Clone(values.Nums)
	p.known = &values
}

// notifyServer runs OnRep for the fields that say EVERYWHERE and have changed
// since it last ran.
func (in *Instance) notifyServer() {
	if in.Capture(); !in.out.Notify {
		return
	}
	root := in.out.Body.Root
	root.Nums = slices.Clone(in.out.Nums)
	body := in.out.Body
	in.eachPart(func(p *Part) {
		now := &root
		if p.id != 0 {
			now = body.Component(p.id)
		}
		if now != nil && p.known != nil {
			p.notifyServer(now)
		}
	})
}

func (p *Part) notifyServer(now *frame.Part) {
	was := p.known
	p.remember(*now)
	p.notify(was, now, p.class.Everywhere)
}

// notify runs OnRep for those of some fields that notify, and differ between two of this side's versions.
func (p *Part) notify(was, now *frame.Part, fields schema.Mask) {
	class := p.class
	for _, i := range class.ByNumber {
		f := &class.Fields[i]
		if !fields.Has(i) || f.Notify == troupepb.PropOptions_NOBODY || was.SameField(now, i) {
			continue
		}
		old := class.newMessage(class.Desc)
		if i < class.Nums {
			class.code.SetNum(old, f.Number, was.Nums[i])
		} else {
			_ = merge([]byte(was.Blobs[i-class.Nums]), old) // This side encoded it.
		}
		p.in.beat.Add(1)
		class.code.OnRep(p.behaviour, p.in, f.Number, old)
	}
}
