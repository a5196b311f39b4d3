package world

import (
	"fmt"
	"maps"
	"slices"

	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// atRest runs fn between ticks, unless the match has ended.
func (v *driver) atRest(fn func()) {
	_ = (*World)(v).between(func() error { fn(); return nil }) // An ended match has nothing to tell or to change.
}

func (v *driver) Unsettled() (why []string) {
	w := (*World)(v)
	v.atRest(func() {
		note := func(holds bool, text string) {
			if holds {
				why = append(why, text)
			}
		}
		for _, e := range w.woken {
			why = append(why, e.label()+" has mail waiting")
		}
		note(len(w.touched)+len(w.emits)+len(w.deferred) > 0, "the server has changes to publish")
		note(w.travelling(), "the match is travelling")
		note(w.ushering(), "a login waits for the game mode")
		for _, p := range w.connected {
			switch {
			case p.leaving != nil:
				why = append(why, p.names[0]+" is leaving")
			case p.stage != present:
				why = append(why, p.names[0]+" is not in the level yet")
			case !p.link.Settled():
				why = append(why, p.names[0]+" has not acknowledged all that the server has for it")
			}
		}
		w.desk.mu.Lock()
		defer w.desk.mu.Unlock()
		note(len(w.desk.arrivals) > 0, "a client is connecting")
		note(w.ending.why != nil || w.desk.stop != nil, "the match is ending")
	})
	return why
}

func (v *driver) Working() (n int) {
	v.atRest(func() {
		n = v.workers.Owed() // Read first, as a result becomes a request before it stops being owed.
		v.desk.mu.Lock()
		defer v.desk.mu.Unlock()
		n += len(v.desk.requests) + len(v.requests) - 1 // This one is still among the latter.
	})
	return n
}

func (e *entity) label() string { return fmt.Sprintf("%s %d", e.Class.Name, e.ID) }

// states returns the published state of each actor that some client has.
func (v *driver) states() map[uint64]frame.State {
	all := map[uint64]frame.State{}
	v.atRest(func() {
		for id, e := range v.entities {
			if e.published && len(e.sights) > 0 {
				all[id] = frame.State{Nums: slices.Clone(e.History.Latest()), Body: e.Body()}
			}
		}
	})
	return all
}

func (v *driver) Changes(during func()) (changes []string) {
	before := v.states()
	during()
	after := v.states()
	for _, id := range slices.Sorted(maps.Keys(after)) {
		was, now := before[id], after[id]
		if was.Body == nil {
			changes = append(changes, now.Body.Root.Class.Name+" actors keep arriving")
			continue
		}
		old, root := was.Body.Root, now.Body.Root
		old.Nums, root.Nums = was.Nums, now.Nums
		names := changedFields(nil, "", &old, &root)
		for _, part := range now.Body.Components {
			if old := was.Body.Component(part.ID); old != nil {
				names = changedFields(names, part.Class.Name+".", old, &part)
			} else {
				names = append(names, "components")
			}
		}
		for _, name := range names {
			changes = append(changes, fmt.Sprintf("%s %d keeps changing its %s", root.Class.Name, id, name))
		}
	}
	return changes
}

func changedFields(names []string, prefix string, old, now *frame.Part) []string {
	for i, f := range now.Class.Fields {
		switch {
		case f.Condition == troupepb.PropOptions_NEVER || now.SameField(old, i):
		case f.Desc == nil:
			names = append(names, "movement")
		default:
			names = append(names, prefix+f.Name)
		}
	}
	return names
}

func (v *driver) Paused(during func()) {
	var (
		stopped  []*entity
		timers   agenda
		steppers []stepper
	)
	v.atRest(func() {
		// A client goes on predicting its pawn, and would be corrected if that stood still.
		stopped = slices.DeleteFunc(slices.Concat(v.ticking, v.postTicking), func(e *entity) bool {
			return e.Class.Predicted && e.Pilot != 0 && e.player != nil && e.player.peer != nil
		})
		for _, e := range stopped {
			sit(&v.ticking, e, false, tickingSeat)
			sit(&v.postTicking, e, false, postTickingSeat)
		}
		timers, v.timers = v.timers, nil
		steppers, v.steppers = v.steppers, nil
	})
	defer v.atRest(func() {
		for _, e := range stopped {
			if !e.ended {
				sit(&v.ticking, e, e.shell.Outcome().Ticks, tickingSeat)
				sit(&v.postTicking, e, e.shell.Outcome().PostTicks, postTickingSeat)
			}
		}
		for _, a := range v.timers {
			timers.add(a)
		}
		v.timers, v.steppers = timers, append(steppers, v.steppers...)
	})
	during()
}
