package cell

import (
	"slices"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// replica is what a client's instance knows of the server's actor.
type replica struct {
	standing frame.Standing
	// applied is the tick of the newest block that was applied, and newest its body.
	applied uint64
	newest  *frame.Body
	// floor is the tick of the last amendment. An older block would undo it.
	floor uint64
	// lent says that an overtaken amendment has shown fields which newest hides.
	lent bool
	// prediction is nil unless this client runs the actor ahead of the server.
	prediction *prediction
}

// Arrive makes a new instance the copy of a server's actor, sets its whole
// state and begins it. initial has no Body if no field is sent on arrival only.
func (in *Instance) Arrive(standing frame.Standing, state, initial frame.State) {
	in.replica = &replica{standing: standing, applied: state.Tick, newest: state.Body}
	u := update{tick: state.Tick}
	for i := range state.Body.Components {
		in.adopt(&state.Body.Components[i])
	}
	in.take(&u, state, false)
	if u.tick = 0; initial.Body != nil { // No amendment can bring these again.
		in.take(&u, initial, true)
	}
	in.followStanding(&u, state.Tick)
	in.announce(&u)
}

// adopt adds the copy of a server's component, unless its class is unknown here.
func (in *Instance) adopt(remote *frame.Part) {
	if remote.Class.Local == nil {
		in.env.Report.Drop(reasons.Unknown, remote.Class.Name, "")
		return
	}
	in.insert(in.env.Game.Class(remote.Class.Local), remote.ID, remote.Key)
}

// take sets the values of a version. A partial one hides nothing.
func (in *Instance) take(u *update, state frame.State, partial bool) {
	root := state.Body.Root
	root.Nums = state.Nums
	u.set(&in.root, &root, partial)
	for i := range state.Body.Components {
		remote := &state.Body.Components[i]
		if p := in.byID(remote.ID); p != nil {
			u.set(p, remote, partial)
		}
	}
}

// Apply applies a block, unless a newer one has been. The last state of a pawn
// is no correction, as its end may have cut short a tick and nothing follows.
func (in *Instance) Apply(state frame.State, last bool) {
	r := in.replica
	if state.Tick <= r.applied || state.Tick < r.floor {
		return
	}
	u := update{tick: state.Tick}
	r.applied, r.newest, r.lent = state.Tick, state.Body, false
	if !in.Predicting() {
		in.take(&u, state, false)
		in.announce(&u)
		return
	}
	in.checkTaint()
	in.take(&u, state, false)
	c, corrected := in.reconcile(&u, state.Tick)
	if in.announce(&u); corrected && !last {
		in.env.Uplink.Corrected(c)
		if hook := in.root.class.code.Corrected; hook != nil {
			hook(in.root.behaviour, in, c)
		}
	}
}

// Amend changes a replica's standing and components, as of revealed.Tick.
// Blocks can overtake an amendment, so its values may already be old.
func (in *Instance) Amend(standing frame.Standing, revealed frame.State, removed []uint64) {
	r := in.replica
	r.floor = max(r.floor, revealed.Tick)
	for _, id := range removed {
		if p := in.byID(id); p != nil && id != 0 {
			p.remove(reasons.Destroyed)
		}
	}
	var u update
	if r.lent && (standing != r.standing || revealed.Tick > r.applied) {
		in.withdraw(&u)
	}
	if u.tick = revealed.Tick; revealed.Body != nil {
		in.reveal(&u, revealed)
	}
	changed := r.standing != standing
	r.standing = standing
	in.followStanding(&u, revealed.Tick)
	in.announce(&u)
	if changed {
		in.eachPart(func(p *Part) { p.hook(p.class.code.RoleChanged) })
	}
}

// reveal adds the components and sets the values of an amendment.
func (in *Instance) reveal(u *update, revealed frame.State) {
	r := in.replica
	for i := range revealed.Body.Components {
		if remote := &revealed.Body.Components[i]; in.byID(remote.ID) == nil {
			in.adopt(remote)
		}
	}
	if r.applied < revealed.Tick {
		in.take(u, revealed, true)
		return
	}
	// A block has overtaken it. It still brings what no newer block has carried.
	root := revealed.Body.Root
	root.Nums = revealed.Nums
	for _, remote := range append([]frame.Part{root}, revealed.Body.Components...) {
		p := in.byID(remote.ID)
		if p == nil {
			continue
		}
		newer, fresh := r.newest.Component(remote.ID), p.known == nil
		if remote.ID != 0 && newer == nil && p.history.carriedAt < revealed.Tick {
			u.set(p, &remote, true) // No newer block has had this component.
			continue
		}
		if !fresh {
			remote.Mask = remote.Mask.Minus(p.known.Mask)
		}
		// No later amendment would withdraw these, and the newer block has them if they are visible.
		switched := p.class.Conditions[troupepb.PropOptions_CUSTOM].Union(p.class.Conditions[troupepb.PropOptions_AUDIENCE])
		for i, f := range remote.Class.Fields {
			if f.Local >= 0 && switched.Has(f.Local) {
				remote.Mask = remote.Mask.Without(i)
			}
		}
		for field, tick := range p.history.hiddenAt {
			if tick >= revealed.Tick {
				remote.Mask = remote.Mask.Without(field)
			}
		}
		r.lent = r.lent || !remote.Mask.Empty()
		if u.set(p, &remote, true); fresh && newer != nil {
			u.set(p, newer, true)
			p.history.note(newer.Mask, r.applied, false)
		}
	}
}

// withdraw hides what only an overtaken amendment has shown, as no further block may come to.
func (in *Instance) withdraw(u *update) {
	r := in.replica
	r.lent = false
	in.eachPart(func(p *Part) {
		newest := &r.newest.Root
		if p.id != 0 {
			newest = r.newest.Component(p.id)
		}
		if newest != nil {
			visible := *p.known
			visible.Mask = visible.Mask.Minus(visible.Mask.Minus(newest.Mask))
			u.set(p, &visible, false)
		}
	})
}

// TearOff gives the client authority over its copy.
func (in *Instance) TearOff() {
	var u update
	in.stopPredicting(&u)
	in.announce(&u)
	in.replica = nil
	in.startLifespan()
	in.eachPart(func(p *Part) { p.hook(p.class.code.RoleChanged) })
}

// setBuiltin sets a field that every actor has. A local write to one axis is
// replaced only by an update of that axis, as with any other field.
func (in *Instance) setBuiltin(i int, v int64) {
	in.out.Nums[i] = v
	if i < schema.Teleports {
		p, r, s := &in.transform.Position, &in.transform.Rotation, &in.velocity
		*[...]*float64{&p.X, &p.Y, &p.Z, &r.Yaw, &r.Pitch, &r.Roll, &s.X, &s.Y, &s.Z}[i] = in.root.class.Fields[i].Step.Value(v)
	}
}

// Renotify runs OnRep for the references to an actor that has arrived or left.
func (in *Instance) Renotify(target uint64) {
	in.eachPart(func(p *Part) {
		for _, i := range p.class.ByNumber {
			if !slices.Contains(p.refs[i], target) {
				continue
			}
			f, state := &p.class.Fields[i], p.state.ProtoReflect()
			old := state.New()
			if state.Has(f.Desc) {
				old.Set(f.Desc, state.Get(f.Desc))
			}
			p.class.code.OnRep(p.behaviour, in, f.Number, old.Interface())
		}
	})
}

// RemoteClass returns a replica's part's class as the server's table has it.
func (p *Part) RemoteClass() *schema.Class { return p.known.Class }
