package sim

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
)

// held is what a client was last seen to hold of a part.
type held struct {
	shape  shape
	serial int64
	state  proto.Message
	values []string
	// since holds, for each field, the earliest frame that its value can be from.
	since []int
	// first is the frame with which a component came, if after the actor.
	first int
}

// replica follows a client's copy of an actor through the frames of its stay.
// Where frames look alike it assumes the earliest, so it never asks too much.
type replica struct {
	*stay
	sim *simulation
	// parts holds the actor's own, and then its components.
	parts []*held
	// first, frame and role are the frames of its arrival, of its state and of its standing.
	first, frame, role int
	// added holds, by serial, the frame with which each component last came.
	added map[int64]int
	// gone says that its stay has ended, and kept that the client has the copy for good.
	gone, kept bool
}

func standingOf(ctx *actors.Context) standing {
	_, owned := ctx.OwningPlayer()
	return standing{ctx.Owner(), owned, ctx.Role() == actors.AutonomousProxy}
}

func (h *held) read(ctx *actors.Context) []string {
	return h.shape.values(h.state, movement{ctx.Offset().Position, ctx.Velocity(), ctx.Offset().Rotation.Yaw, ctx.Parent(), ctx.Teleports()})
}

// arrive finds the stay of a new copy, which must hold all of one frame and no more (A2).
func (s *simulation) arrive(ctx *actors.Context, p *player, stamp int, parts []*held) *replica {
	stays := p.stays[ctx.Self()]
	at := slices.IndexFunc(stays, func(st *stay) bool { return st.closed == 0 || st.closed >= stamp })
	if at < 0 || slices.ContainsFunc(stays[at:], func(st *stay) bool { return st.replica != nil }) {
		s.failf("V1: actor %d arrived on %s with stamp %d, and is not due there", ctx.Self(), p.Name, stamp)
		return nil
	}
	r := &replica{stay: stays[at], sim: s, parts: parts, added: map[int64]int{}}
	r.replica = r
	s.tell("%v arrives with stamp %d", r, stamp)
	s.countIf(at > 0, arrivedAgain)
	for _, h := range parts {
		h.values = h.read(ctx)
	}
	r.first = r.search(0, "A2", func(f int) string {
		if now := standingOf(ctx); now != r.frames[f].standing || len(parts) != len(r.frames[f].views) {
			return fmt.Sprintf("it has standing %v and %d parts", now, len(parts))
		}
		return r.differences(f, func(h *held, v *view, i int) bool {
			if v == nil || !v.shows(i) && !h.shape[i].onArrival() {
				return v != nil && h.values[i] == h.shape[i].blank
			}
			return h.values[i] == v.values[i]
		})
	})
	r.frame, r.role = r.first, r.first
	for _, h := range parts {
		h.since = slices.Repeat([]int{r.first}, len(h.shape))
	}
	return r
}

// search returns the earliest frame from the given one on to which nothing is objected.
func (r *replica) search(from int, rule string, objection func(f int) string) int {
	var all []string
	for f := from; f < len(r.frames); f++ {
		if r.frames[f].views[0].values[0] != r.parts[0].values[0] {
			continue // The stamps differ.
		}
		text := objection(f)
		if text == "" {
			return f
		}
		all = append(all, fmt.Sprintf("\n  against step %d: %s", r.frames[f].step, text))
	}
	r.sim.failf("%s: in %v the copy with stamp %s is no state that it may have from step %d on%s",
		rule, r, r.parts[0].values[0], r.frames[from].step, strings.Join(all, ""))
	return from
}

// differences describes the first field that does not fit a frame. The view is
// nil for a component that the frame lacks.
func (r *replica) differences(f int, fits func(h *held, v *view, i int) bool) string {
	for _, h := range r.parts {
		v := r.frames[f].view(h.serial)
		for i := range h.shape {
			if fits(h, v, i) {
				continue
			}
			if v == nil {
				return fmt.Sprintf("it has component %d", h.serial)
			}
			return fmt.Sprintf("%s of part %d is %s; the server's is %s (visible: %t)", h.shape[i].name, h.serial, brief(h.values[i]), brief(v.values[i]), v.shows(i))
		}
	}
	return ""
}

// gives reports whether a client that is up to date with a view holds that value because of it.
func (h *held) gives(v *view, i int, value string) bool {
	if v.shows(i) {
		return v.values[i] == value
	}
	return v != nil && h.shape[i].clears && value == h.shape[i].blank
}

func (h *held) current(v *view, i int) bool {
	return v != nil && (!v.shows(i) && !h.shape[i].clears || h.gives(v, i, h.values[i]))
}

// revealedAfter reports whether a field has the value with which a later frame
// reveals it. That may come ahead of the rest of its frame (P7).
func (r *replica) revealedAfter(f int, h *held, i int) bool {
	for f++; f < len(r.frames); f++ {
		before, v := r.frames[f-1].view(h.serial), r.frames[f].view(h.serial)
		if (before == nil || !before.shows(i) && v.shows(i)) && h.gives(v, i, h.values[i]) {
			return true
		}
	}
	return false
}

// observe checks the copy as game code finds it: no value is hidden or older
// than the one before (P2, P7), and all are of one frame (P3).
func (r *replica) observe(ctx *actors.Context) {
	changed := false
	for _, h := range r.parts {
		values := h.read(ctx)
		for i, value := range values {
			if value != h.values[i] {
				changed = true
				r.advance(h, i, value)
			}
		}
		h.values = values
	}
	if changed {
		r.sim.tell("%v has stamp %s", r, r.parts[0].values[0])
		r.frame = r.search(r.frame, "P3", func(f int) string {
			return r.differences(f, func(h *held, v *view, i int) bool {
				if v == nil || f < h.first || h.current(v, i) {
					return true
				}
				// While a standing lasts, so may what it revealed, though a newer block hides it.
				return r.revealedAfter(f, h, i) || !v.shows(i) && r.revealedAfter(max(r.role-1, 0), h, i)
			})
		})
	}
}

func (r *replica) advance(h *held, i int, value string) {
	for f := h.since[i]; f < len(r.frames); f++ {
		if v := r.frames[f].view(h.serial); h.gives(v, i, value) {
			r.sim.countIf(!v.shows(i), clearedWhenHidden)
			r.sim.countChange(&h.shape[i])
			h.since[i] = f
			return
		}
	}
	r.sim.failf("P2, P7: in %v %s of part %d became %s, which is hidden or from before step %d",
		r, h.shape[i].name, h.serial, brief(value), r.frames[h.since[i]].step)
}

// addGear checks a component that comes after the actor (A7).
func (r *replica) addGear(ctx *actors.Context, h *held) {
	r.sim.tell("%v gains component %d", r, h.serial)
	r.sim.count(gearArrived)
	h.values = h.read(ctx)
	for f := max(r.first, r.added[h.serial]) + 1; f < len(r.frames); f++ {
		v := r.frames[f].view(h.serial)
		fits := v != nil && r.frames[f-1].view(h.serial) == nil
		for i := range h.shape {
			fits = fits && (!h.shape[i].onArrival() || h.values[i] == v.values[i])
		}
		if !fits {
			continue
		}
		h.first, h.since, r.added[h.serial] = f, slices.Repeat([]int{f}, len(h.shape)), f
		for i, value := range h.values {
			// A newer block that hides a field may have come first.
			hidden := func(later frame) bool { return later.view(h.serial) != nil && !later.view(h.serial).shows(i) }
			if !h.shape[i].onArrival() && (value != h.shape[i].blank || !slices.ContainsFunc(r.frames[f:], hidden)) {
				r.advance(h, i, value)
			}
		}
		r.parts = append(r.parts, h)
		return
	}
	r.sim.failf("A7: in %v component %d arrived with %.200q, as it never did on the server", r, h.serial, h.values)
}

func (r *replica) removeGear(h *held) {
	r.sim.tell("%v loses component %d", r, h.serial)
	r.sim.count(gearLeft)
	r.parts = slices.DeleteFunc(r.parts, func(other *held) bool { return other == h })
	if !slices.ContainsFunc(r.frames[h.since[0]:], func(f frame) bool { return f.view(h.serial) == nil }) {
		r.sim.failf("A7: in %v component %d left, and the server has it", r, h.serial)
	}
}

// changeRole checks that standings come in order and none is left out, and that
// what one reveals is there by then (P7).
func (r *replica) changeRole(ctx *actors.Context) {
	r.observe(ctx)
	now, f := standingOf(ctx), r.role
	r.sim.tell("%v has standing %v", r, now)
	r.sim.count(roleChanged)
	for f < len(r.frames) && r.frames[f].standing != now {
		f++
	}
	if f == len(r.frames) || f == r.role {
		r.sim.failf("P7: in %v the standing became %v, which does not follow that of step %d", r, now, r.frames[r.role].step)
		return
	}
	r.role = f
	late := r.differences(f, func(h *held, v *view, i int) bool {
		return h.shape[i].switched() || !v.shows(i) || r.frames[f-1].view(h.serial).shows(i) || r.givenFrom(f, h, i)
	})
	if late != "" {
		r.sim.failf("P7: in %v the standing of step %d came without what it reveals: %s", r, r.frames[f].step, late)
	}
}

// givenFrom reports whether a field has the value of a frame, or of a later one.
func (r *replica) givenFrom(f int, h *held, i int) bool {
	return slices.ContainsFunc(r.frames[f:], func(later frame) bool { return h.gives(later.view(h.serial), i, h.values[i]) })
}

// behind says how the copy differs from the last frame, if it does.
func (r *replica) behind() string {
	f := len(r.frames) - 1
	if last := &r.frames[f]; r.frames[r.role].standing != last.standing || len(r.parts) != len(last.views) {
		return fmt.Sprintf("it has standing %v and %d parts, for %v and %d", r.frames[r.role].standing, len(r.parts), last.standing, len(last.views))
	}
	return r.differences(f, (*held).current)
}

// leave checks that the stay is over, and that its calls and last state came first (A2, A11).
func (r *replica) leave(ctx *actors.Context, why actors.Reason) {
	r.sim.tell("%v ends as %s", r, why)
	r.observe(ctx)
	r.gone, r.kept = true, why == tornOff
	if r.closed == 0 || why != r.cause && !r.unsure {
		r.sim.failf("V2: %v ended as %s, and the model says %q", r, why, r.cause)
	}
	if c := r.down.firstOwed(len(r.down.calls)); c != nil {
		r.sim.failf("A2, O1: %v ended before %v ran", r, c)
	}
	if why == reasons.NotRelevant || r.unsure {
		return
	}
	r.sim.countIf(why == tornOff, copyTornOff)
	r.sim.countIf(why == reasons.Destroyed, copyDestroyed)
	if text := r.behind(); text != "" {
		r.sim.failf("A2: %v ended without its last state: %s", r, text)
	}
}
