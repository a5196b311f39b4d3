package cell

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/codec"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// update sets the server's values in a replica, and remembers whom to notify
// once all of them are set.
type update struct {
	notices []notice
	touched []*Part
	// tick is that of the values, or 0 if they are the ones already held.
	tick uint64
}

// notice is an OnRep that is due.
type notice struct {
	part  *Part
	field int
	old   proto.Message
	// was is the field's encoding before the update.
	was string
}

// write is a value for a local field. With reset, it is the field's default.
type write struct {
	field int
	num   int64
	blob  string
	reset bool
}

// set applies the fields that the server has changed, revealed or hidden.
func (u *update) set(p *Part, remote *frame.Part, partial bool) {
	class := remote.Class
	if p.known == nil {
		p.known = &frame.Part{Class: class, Nums: make([]int64, class.Nums), Blobs: make([]string, class.Blobs())}
	}
	known := p.known
	if known.Class != class {
		return
	}
	var buffer [8]write
	writes, touched := buffer[:0], false
	sameMask := known.Mask == remote.Mask
	for i := range class.Fields {
		if sameMask && i < class.Nums && known.Nums[i] == remote.Nums[i] {
			continue
		}
		had, has := known.Mask.Has(i), remote.Mask.Has(i)
		if has && had && known.SameField(remote, i) || !has && (!had || partial) {
			continue
		}
		w := write{field: class.Fields[i].Local, reset: !has}
		if has && i < class.Nums {
			w.num, known.Nums[i] = remote.Nums[i], remote.Nums[i]
		} else if has {
			w.blob, known.Blobs[i-class.Nums] = remote.Blobs[i-class.Nums], remote.Blobs[i-class.Nums]
		}
		if !has && u.tick != 0 {
			p.history.hide(i)
		}
		switch {
		case w.field < 0:
			p.in.env.Report.Drop(reasons.Unknown, class.Name, class.Fields[i].Name)
		case had && has && p.class.Predicts.Has(w.field) && p.in.Predicting():
			touched = true // The pawn is ahead of this value, so reconcile decides what becomes of it.
		case w.reset && !clears(&p.class.Fields[w.field]):
		case w.field < p.class.FirstDeclared():
			p.in.setBuiltin(w.field, w.num)
			touched = true
		default:
			writes, touched = append(writes, w), true
		}
	}
	if u.tick != 0 {
		p.history.note(remote.Mask, u.tick, partial)
	}
	if partial {
		known.Mask = known.Mask.Union(remote.Mask)
	} else {
		known.Mask = remote.Mask
	}
	if len(writes) > 0 {
		u.write(p, writes)
	}
	if touched && p.class.code.PostRepNotifies != nil && !slices.Contains(u.touched, p) {
		u.touched = append(u.touched, p)
	}
}

// clears reports whether a field returns to its default when blocks stop carrying it.
func clears(f *schema.Field) bool {
	return f.ClearWhenHidden && f.Condition != troupepb.PropOptions_INITIAL_ONLY && f.Condition != troupepb.PropOptions_INITIAL_OR_OWNER
}

// write empties every field before it fills any, because the members of a
// oneof share their place.
func (u *update) write(p *Part, writes []write) {
	class := p.class
	for _, w := range writes {
		f := &class.Fields[w.field]
		notifies := f.Notify != troupepb.PropOptions_NOBODY &&
			!slices.ContainsFunc(u.notices, func(n notice) bool { return n.part == p && n.field == w.field })
		if !notifies && w.field < class.Nums && !w.reset {
			continue
		}
		old := class.newMessage(class.Desc)
		if notifies {
			u.notices = append(u.notices, notice{p, w.field, old, p.encodeField(w.field)})
		}
		class.code.Move(old, p.state, f.Number)
	}
	for _, w := range writes {
		f := &class.Fields[w.field]
		if w.reset {
			w.blob = f.Default
		}
		if w.field < class.Nums && !w.reset {
			class.code.SetNum(p.state, f.Number, w.num)
		} else if err := merge([]byte(w.blob), p.state); err != nil {
			p.in.env.Report.Drop(reasons.BadValue, class.Name, f.Name)
		}
		if f.Notify != troupepb.PropOptions_NOBODY {
			p.trackRefs(w.field)
		}
	}
}

// encodeField returns bytes that are equal just when the field's values are.
func (p *Part) encodeField(i int) string {
	class := p.class
	e := p.in.env.Game.encoder()
	defer p.in.env.Game.encoders.Put(e)
	if first := class.FirstDeclared(); i < class.Nums {
		x := p.in.more()
		x.scratch = slices.Grow(x.scratch[:0], class.Nums-first)[:class.Nums-first]
		clear(x.scratch)
		class.code.Nums(p.state, x.scratch, e)
		e.Varint(1, uint64(x.scratch[i-first]))
	} else {
		class.code.Blob(p.state, class.Fields[i].Number, e)
	}
	data, _ := codec.Result(e)
	return string(data)
}

// announce runs BeginPlay for the parts that are new, then OnRep, and then
// PostRepNotifies.
func (in *Instance) announce(u *update) {
	u.sift()
	in.Begin()
	for _, n := range u.notices {
		if !n.part.removed {
			n.part.class.code.OnRep(n.part.behaviour, in, n.part.class.Fields[n.field].Number, n.old)
		}
	}
	for _, p := range u.touched {
		if !p.removed {
			p.hook(p.class.code.PostRepNotifies)
		}
	}
}

// sift keeps the notices of fields that changed, in order of part and field
// number. It runs before any callback can write to them.
func (u *update) sift() {
	if len(u.notices) == 0 {
		return
	}
	u.notices = slices.DeleteFunc(u.notices, func(n notice) bool {
		always := n.part.class.Fields[n.field].NotifyAlways && n.part.begun
		return !always && n.part.encodeField(n.field) == n.was
	})
	slices.SortFunc(u.notices, func(a, b notice) int {
		return cmp.Or(cmp.Compare(a.part.id, b.part.id), cmp.Compare(a.part.class.Fields[a.field].Number, b.part.class.Fields[b.field].Number))
	})
}

// trackRefs tells the client which actors a notifying field now refers to.
func (p *Part) trackRefs(i int) {
	f := p.class.Fields[i].Desc
	if m := schema.Element(f).Message(); m == nil || m.FullName() != "troupe.Ref" {
		return
	}
	var targets []uint64
	add := func(v protoreflect.Value) {
		if id := v.Message().Interface().(*troupepb.Ref).GetId(); id != 0 {
			targets = append(targets, id)
		}
	}
	switch v := p.state.ProtoReflect().Get(f); {
	case f.IsMap():
		v.Map().Range(func(_ protoreflect.MapKey, v protoreflect.Value) bool { add(v); return true })
	case f.IsList():
		for j := range v.List().Len() {
			add(v.List().Get(j))
		}
	default:
		add(v)
	}
	if p.refs == nil {
		p.refs = map[int][]uint64{}
	}
	p.refer(p.refs[i], -1)
	p.refer(targets, 1)
	p.refs[i] = targets
}

func (p *Part) refer(targets []uint64, n int) {
	for _, id := range targets {
		p.in.env.Uplink.Refer(p.in, id, n)
	}
}

func (p *Part) forgetRefs() {
	for _, targets := range p.refs {
		p.refer(targets, -1)
	}
	p.refs = nil
}
