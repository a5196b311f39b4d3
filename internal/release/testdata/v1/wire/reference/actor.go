package reference

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/troupe-net/troupe/internal/wirepb"
)

// actor is an open channel, and what the game has been given of it.
type actor struct {
	id, serial             uint64
	opened, applied, floor uint64
	versions               map[uint64]version
	standing               string
	// game holds the parts that the actor has, with the values last given.
	game version
	// inputs holds the ticks for which the server has had a frame.
	inputs map[uint64]bool
	// checked is the last tick in which the client wants a block.
	checked uint64
}

func (a *actor) name(id uint64) string {
	name := fmt.Sprint(a.game[0].class.Name, " ", a.id)
	if id != 0 {
		name += fmt.Sprint(" ", a.game[id].class.Name, " ", a.game[id].key)
	}
	return name
}

func (d *Decoder) single(stream []byte, tick uint64) *block {
	blocks := d.blocks(stream, tick)
	need(len(blocks) == 1, "a message has %d blocks", len(blocks))
	return &blocks[0]
}

func (d *Decoder) absolute(stream []byte, tick uint64) version {
	if len(stream) == 0 {
		return nil
	}
	b := d.single(stream, tick)
	need(b.age == 0, "a block that must be absolute has a baseline")
	return b.resolve(nil)
}

// set gives the game the visible values of those parts that the actor has.
func (d *Decoder) set(a *actor, v version) {
	for _, id := range v.ids() {
		have, ok := a.game[id]
		if !ok {
			continue
		}
		var changes []string
		for i, f := range v[id].fields {
			if f.visible && f != have.fields[i] {
				have.fields[i], changes = f, append(changes, d.property(have.class.Fields[i], f))
			}
		}
		if changes != nil {
			d.mean("%s has %s", a.name(id), strings.Join(changes, " "))
		}
	}
}

// add adds the components of v that the actor lacks, and returns their ids.
func (d *Decoder) add(a *actor, v version) (added []uint64) {
	for _, id := range v.ids() {
		if _, ok := a.game[id]; !ok {
			a.game[id], added = blank(v[id].class, v[id].key), append(added, id)
			d.mean("%s arrives", a.name(id))
		}
	}
	return added
}

func (d *Decoder) stand(a *actor, s *wirepb.Standing) {
	text := fmt.Sprint("owner ", s.GetOwner(), when(s.GetOwned(), ", owned"+d.seat(s.GetSeat())), when(s.GetAutonomous(), ", autonomous"))
	if text != a.standing {
		a.standing = text
		d.mean("%s stands as %s", a.name(0), text)
	}
}

func (d *Decoder) open(channel uint64, m message) *actor {
	open := parse[wirepb.Open](m.body)
	b := d.single(open.State, m.stamp)
	first := b.resolve(nil)
	need(first != nil && open.Actor != 0 && d.bySerial[b.serial] == nil, "an opening has a baseline, no actor, or a serial that is in use")
	a := &actor{
		id: open.Actor, serial: b.serial, opened: m.stamp, applied: m.stamp, standing: "owner 0",
		versions: map[uint64]version{m.stamp: first}, game: version{}, inputs: map[uint64]bool{},
	}
	d.bySerial[a.serial] = a
	from := len(d.learned)
	d.add(a, first)
	d.set(a, first)
	d.set(a, d.absolute(open.Initial, m.stamp))
	d.stand(a, open.Standing)
	if open.Key != "" {
		d.mean("%s was placed as %q", a.name(0), open.Key)
	}
	if o := open.Origin; o != nil {
		d.mean("%s is spawn %d of pawn %d, from tick %d", a.name(0), o.Number, o.Pawn, o.Tick)
	}
	d.place(channel, open, from)
	return a
}

// update takes a block, and reports whether it had its baselines.
func (d *Decoder) update(a *actor, b *block) bool {
	if a.versions[b.tick] != nil {
		return true
	}
	need(b.root.class == a.game[0].class, "a block has another class than its channel")
	v := b.resolve(a.versions)
	if v == nil {
		return false
	}
	if a.versions[b.tick] = v; len(a.versions) > 32 {
		delete(a.versions, slices.Min(slices.Collect(maps.Keys(a.versions))))
	}
	if b.tick > a.applied && b.tick >= a.floor {
		a.applied = b.tick
		d.set(a, v)
	}
	return true
}

func (d *Decoder) amend(a *actor, m message) {
	amend := parse[wirepb.Amend](m.body)
	a.floor = max(a.floor, m.stamp)
	for _, id := range amend.Removed {
		if _, ok := a.game[id]; ok && id != 0 {
			d.mean("%s is removed", a.name(id))
			delete(a.game, id)
		}
	}
	revealed := d.absolute(amend.Revealed, m.stamp)
	added := d.add(a, revealed)
	if a.applied < m.stamp {
		d.set(a, revealed)
	} else {
		d.overtaken(a, revealed, added)
	}
	d.stand(a, amend.Standing)
}

// overtaken sets what is still news in an amendment that blocks have passed.
func (d *Decoder) overtaken(a *actor, revealed version, added []uint64) {
	newest := a.versions[a.applied]
	for _, id := range revealed.ids() {
		if slices.Contains(added, id) {
			d.set(a, version{id: revealed[id]})
			d.set(a, version{id: newest[id]})
			continue
		}
		for i, f := range newest[id].fields {
			if f.visible {
				revealed[id].fields[i] = field{}
			}
		}
		d.set(a, version{id: revealed[id]})
	}
}

func (d *Decoder) call(a *actor, m message, up bool) {
	call := parse[wirepb.Call](m.body)
	target, ok := a.game[call.Component]
	if !ok {
		return
	}
	need(int(call.Index) < len(target.class.Calls), "%s has no call %d", target.class.Name, call.Index)
	spec := target.class.Calls[call.Index]
	need(strings.HasPrefix(spec.Kind, "reliable") == (m.Seq != 0) && strings.Contains(spec.Kind, "queued") == m.Queued &&
		strings.Contains(spec.Kind, "SERVER") == up && strings.HasSuffix(spec.Kind, "with a reply") == (call.Request != 0),
		"%s does not travel as %q", spec.Name, spec.Kind)
	if call.Request != 0 {
		d.requests[call.Request] = spec
	}
	need(a.game[0].class.Predicted || !call.Stepped, "%s has no step", a.name(0))
	d.mean("%s runs %s%s of tick %d%s%s%s", a.name(call.Component), spec.Name, d.message(spec.Args, call.Args), m.stamp,
		view(call.View), d.seat(call.Seat), when(call.Stepped, " from its step"))
}

func (d *Decoder) reply(m message) {
	reply := parse[wirepb.Reply](m.body)
	spec := d.requests[reply.Request]
	need(spec != nil, "nobody awaits reply %d", reply.Request)
	delete(d.requests, reply.Request)
	if reply.Reason != "" {
		d.mean("%s fails as %s: %s", spec.Name, reply.Reason, reply.Detail)
	} else {
		d.mean("%s returns %s", spec.Name, d.message(spec.Reply, reply.Result))
	}
}

func (d *Decoder) input(a *actor, in *wirepb.Input, tick uint64) {
	need(len(in.Frames) <= 8 && in.Age+uint64(len(in.Frames)) <= tick, "an input has too many frames")
	views := slices.Concat(in.Views, make([]uint32, len(in.Frames)))
	for i, frame := range slices.Backward(in.Frames) {
		if due := tick - in.Age - uint64(i); !a.inputs[due] {
			a.inputs[due] = true
			d.mean("%s takes input %s of tick %d%s", a.name(0), d.message(a.game[0].class.Input, frame), due, view(views[i]))
		}
	}
	if until := tick - in.Age; in.Check && a.game[0].class.Predicted && strings.HasSuffix(a.standing, "autonomous") && until > a.checked {
		if until > a.checked+1 { // Most only prolong the last by a tick.
			d.mean("%s is checked up to tick %d", a.name(0), until)
		}
		a.checked = until
	}
}

// view returns the text of how far behind its tick a client was drawing.
func view(eighths uint32) string {
	return when(eighths != 0, fmt.Sprint(" seen from ", float64(eighths)/8, " ticks before"))
}
