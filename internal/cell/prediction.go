package cell

import (
	"cmp"
	"slices"

	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/schema"
)

// Correction says that the server's state for a tick differed from the prediction.
type Correction struct {
	Tick uint64
	// Property names the first field that differed.
	Property string
	// Offset is how far the replay has moved the pawn.
	Offset geom.Vec3
	// Teleported says that the server teleported or attached the pawn.
	Teleported bool
}

// prediction is how far a client has run its pawn ahead of the server.
//
// Invariant: records is sorted by tick, and its ticks lie in (confirmed, stepped].
type prediction struct {
	records []record
	// last is the pawn as the last step or correction left it.
	last frame.State
	// stepped is the tick that the pawn stands at, confirmed that of the server's
	// newest state, and changed the last in which this side changed the pawn.
	stepped, confirmed, changed uint64
	// tainted says that something other than a step has changed the pawn.
	tainted bool
	// input is for the step of the tick inputAt.
	input   []byte
	inputAt uint64
	// spawned counts the spawns of the running step.
	spawned map[*Class]int
}

// nextRank counts a spawn, and returns how many of its class the running step made before.
func (p *prediction) nextRank(class *Class) int {
	if p.spawned == nil {
		p.spawned = map[*Class]int{}
	}
	p.spawned[class]++
	return p.spawned[class] - 1
}

// record is one step: what went in, and what came out.
type record struct {
	tick  uint64
	input []byte
	view  float64
	state frame.State
}

// Predicting reports whether this client runs the actor ahead of the server.
func (in *Instance) Predicting() bool { return in.replica != nil && in.replica.prediction != nil }

// Unconfirmed reports whether the server has yet to say what became of a predicted change.
func (in *Instance) Unconfirmed() bool {
	return in.Predicting() && in.replica.prediction.changed > in.replica.prediction.confirmed
}

// followStanding starts or stops predicting, as of a tick of the server's.
func (in *Instance) followStanding(u *update, tick uint64) {
	r := in.replica
	switch wanted := r.standing.Autonomous && in.root.class.steps(); {
	case wanted && r.prediction == nil:
		tick = max(tick, r.applied)
		r.prediction = &prediction{stepped: tick, confirmed: tick, last: in.captured()}
	case !wanted:
		in.stopPredicting(u)
	}
}

// stopPredicting returns the pawn to what the server last said.
func (in *Instance) stopPredicting(u *update) {
	if in.Predicting() {
		in.replica.prediction = nil
		in.restore(u)
		in.env.Uplink.Reconciled(in, uint64(in.out.Nums[schema.Spawns]), true)
	}
}

func (in *Instance) captured() frame.State {
	in.Capture()
	return frame.State{Nums: slices.Clone(in.out.Nums), Body: in.out.Body}
}

// horizon returns the first tick that is still run again, if the last is the given one.
func (in *Instance) horizon(last uint64) uint64 {
	return last - min(last, 2*limits.Ticks(in.env.Limits.Lead, in.env.TickRate))
}

// Predict runs the present tick's step, sends its input, and reports whether it had any.
func (in *Instance) Predict() (steered bool) {
	p, tick := in.replica.prediction, in.tick
	in.checkTaint()
	if tick <= p.stepped || in.paused || in.doomed != "" {
		return false
	}
	before := p.last
	in.replay(p.stepped, tick-1) // The server has had no input in the ticks that a jump passed over.
	r := record{tick: tick, view: in.env.Uplink.View()}
	if p.inputAt == tick && len(p.input) > 0 {
		r.input = p.input
		_ = in.env.Uplink.Input(in, r.input) // It reports its fault.
	}
	in.advance(r)
	for p.records[0].tick < in.horizon(tick) {
		p.records = p.records[1:]
	}
	if in.differ(before, p.last, true) {
		p.changed = tick
	}
	in.tellPredicted(before, p.last)
	return r.input != nil
}

// checkTaint notices a write to a predicted field from outside a step.
func (in *Instance) checkTaint() {
	p := in.replica.prediction
	now := in.captured()
	if in.differ(p.last, now, false) {
		p.tainted, p.changed = true, in.tick
	}
	p.last = now
}

// advance runs a step, and records it.
func (in *Instance) advance(r record) {
	p := in.replica.prediction
	in.blankInput()
	_ = merge(r.input, in.steering.input) // This side encoded it.
	in.tick, in.caller = r.tick, caller{player: in.OwningPlayer(), age: r.view}
	clear(p.spawned)
	in.step()
	r.state = in.captured()
	p.records, p.last, p.stepped = append(p.records, r), r.state, r.tick
}

// replay runs the steps of the ticks after one and up to another, each with the
// input that it had.
func (in *Instance) replay(after, through uint64) {
	p, present := in.replica.prediction, in.tick
	at, _ := p.find(after + 1)
	old := slices.Clone(p.records[at:])
	p.records, in.replaying = p.records[:at], true
	for tick := max(after+1, in.horizon(through)); tick <= through; tick++ {
		for len(old) > 0 && old[0].tick < tick {
			old = old[1:]
		}
		if len(old) > 0 && old[0].tick == tick {
			in.advance(old[0])
		} else {
			in.advance(record{tick: tick})
		}
	}
	in.tick, in.replaying = present, false
}

func (p *prediction) find(tick uint64) (int, bool) {
	return slices.BinarySearchFunc(p.records, tick, func(r record, tick uint64) int { return cmp.Compare(r.tick, tick) })
}

// differ reports whether two versions differ in a predicted field. With stray,
// it also reports the other fields in which they do.
func (in *Instance) differ(a, b frame.State, stray bool) (differ bool) {
	in.eachPart(func(p *Part) {
		was, had := a.Part(p.id)
		now, has := b.Part(p.id)
		for i := 0; had && has && i < len(p.class.Fields); i++ {
			switch {
			case was.SameField(&now, i):
			case p.class.Predicts.Has(i):
				differ = true
			case stray:
				in.env.Report.Drop(reasons.NotPredicted, p.class.Name, p.class.Fields[i].Name)
			}
		}
	})
	return differ
}

// tellPredicted runs OnRep for what a step has changed, as the server's state will bring no news of it.
func (in *Instance) tellPredicted(before, after frame.State) {
	in.eachPart(func(p *Part) {
		was, had := before.Part(p.id)
		if now, has := after.Part(p.id); had && has {
			p.notify(&was, &now, p.class.Predicts)
		}
	})
}

// reconcile compares the server's state for a tick, which is in the parts'
// known, with the prediction. If they differ, it restores that state and runs the
// later steps again.
func (in *Instance) reconcile(u *update, tick uint64) (c Correction, corrected bool) {
	p := in.replica.prediction
	at, recorded := p.find(tick)
	if recorded {
		c = in.compare(p.records[at].state)
		at++
	}
	p.records, p.confirmed = p.records[at:], max(p.confirmed, tick)
	again := !recorded || c.Property != "" || p.tainted
	if again {
		was := in.transform.Position
		in.restore(u)
		last := p.stepped
		p.stepped, p.tainted, p.last = tick, false, in.captured()
		restored := p.last
		if in.replay(tick, last); in.differ(restored, p.last, false) {
			p.changed = max(p.changed, p.stepped)
		}
		c.Tick, c.Offset = tick, in.transform.Position.Sub(was)
	}
	in.env.Uplink.Reconciled(in, uint64(in.root.known.Nums[schema.Spawns]), again)
	return c, c.Property != ""
}

// compare returns a correction with no Property if the server agrees with a version.
func (in *Instance) compare(predicted frame.State) (c Correction) {
	in.eachPart(func(p *Part) {
		ours, had := predicted.Part(p.id)
		p.eachPredicted(func(w write) {
			if n := p.class.Nums; had && c.Property == "" && (w.field < n && ours.Nums[w.field] != w.num || w.field >= n && ours.Blobs[w.field-n] != w.blob) {
				c.Property = p.class.Fields[w.field].Name
			}
		})
	})
	known := in.root.known.Nums
	c.Teleported = predicted.Nums[schema.Teleports] != known[schema.Teleports] || predicted.Nums[schema.Parent] != known[schema.Parent]
	return c
}

// restore sets the predicted fields to what the server last said.
func (in *Instance) restore(u *update) {
	in.eachPart(func(p *Part) {
		var writes []write
		p.eachPredicted(func(w write) {
			if w.field < p.class.FirstDeclared() {
				in.setBuiltin(w.field, w.num)
			} else {
				writes = append(writes, w)
			}
		})
		u.write(p, writes)
	})
}

// eachPredicted visits the server's last value of each predicted field.
func (p *Part) eachPredicted(visit func(write)) {
	known := p.known
	if known == nil {
		return
	}
	for i := known.Mask.Next(0); i >= 0; i = known.Mask.Next(i + 1) {
		switch w, n := (write{field: known.Class.Fields[i].Local}), known.Class.Nums; {
		case w.field < 0 || !p.class.Predicts.Has(w.field):
		case i < n:
			w.num = known.Nums[i]
			visit(w)
		default:
			w.blob = known.Blobs[i-n]
			visit(w)
		}
	}
}
