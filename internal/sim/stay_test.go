package sim

import (
	"fmt"
	"slices"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
)

// view is a part as one player may see it at one step.
type view struct {
	serial  int64
	values  []string
	visible uint64
}

func (v *view) shows(i int) bool { return v != nil && v.visible&(1<<i) != 0 }

// frame is an actor as one player may see it, from a step on.
type frame struct {
	step int
	standing
	views []view
}

func (f *frame) view(serial int64) *view {
	for i := range f.views {
		if f.views[i].serial == serial {
			return &f.views[i]
		}
	}
	return nil
}

// tornOff is the model's name for the end of a stay by tear-off.
const tornOff actors.Reason = "torn_off"

// stay is one spell in which a player should have an actor.
type stay struct {
	player *player
	unit   *unit
	// opened, closed and leaveAt are steps, or 0.
	opened, closed, leaveAt int
	cause                   actors.Reason
	// unsure says that the actor ended in the very step in which its relevancy
	// changed. The rules do not say which of the two comes first.
	unsure bool
	frames []frame
	// down and up hold its calls, in the order that they are to run.
	down, up sequence
	// replica is the client's, once it has arrived.
	replica *replica
}

func (st *stay) String() string {
	return fmt.Sprintf("%s's stay of actor %d (steps %d to %d)", st.player.Name, st.unit.id, st.opened, st.closed)
}

// at returns the index of the frame of a step, or of the first.
func (st *stay) at(step int) int {
	i := len(st.frames) - 1
	for i > 0 && st.frames[i].step > step {
		i--
	}
	return i
}

// owed reports whether the client must get the actor. One that waits for the
// byte budget need not arrive just to leave.
func (st *stay) owed() bool {
	brief := st.cause == reasons.Destroyed && st.unit.born == st.closed
	return st.closed == 0 || st.cause == tornOff && !st.unsure || brief || st.down.firstOwed(len(st.down.calls)) != nil
}

// publish works out, by testing every pair, what each player has after this step.
func (s *simulation) publish() {
	for _, p := range s.players {
		if !p.viewing {
			continue
		}
		switch {
		case p.fixed != nil:
			p.point = *p.fixed
		case p.pawn != nil:
			p.point, _ = p.pawn.whereabouts()
			p.embodied = true
		case !p.embodied:
			p.point = actors.Vec3{}
		}
		for _, u := range s.units {
			if u.tornOff == 0 || u.tornOff == s.step {
				s.publishTo(p, u)
			}
		}
	}
	for _, u := range s.units {
		u.calls = nil
	}
	s.units = s.living()
}

func (s *simulation) publishTo(p *player, u *unit) {
	v, by := u.judge(p)
	if !u.replicates {
		v = barred
	}
	st, leaves := p.open[u.id], false
	wavers := st == nil && u.born != s.step || st != nil && st.leaveAt != 0
	switch {
	case st == nil && v != relevant:
		return
	case st == nil:
		st = &stay{player: p, unit: u, opened: s.step}
		p.open[u.id], p.stays[u.id] = st, append(p.stays[u.id], st)
		p.all = append(p.all, st)
		s.tell("the model opens %v", st)
	case v == relevant:
		st.leaveAt = 0
	case v == distant && by.dormant:
		s.count(keptDormant)
		st.leaveAt = 0
	case v == barred || by.linger == 0:
		leaves = true
		s.countIf(v == distant, culledAtOnce)
	case st.leaveAt == 0:
		st.leaveAt = s.step + by.linger
	default:
		leaves = st.leaveAt == s.step
		s.countIf(leaves, culledAfterLinger)
	}
	st.unsure = u.ended != 0 && (wavers || leaves)
	if !leaves || st.unsure {
		s.addFrame(st)
	}
	s.deal(st, leaves)
	switch {
	case leaves:
		st.cause = reasons.NotRelevant
	case u.tornOff != 0:
		st.cause = tornOff
	case u.ended != 0:
		st.cause = reasons.Destroyed
	default:
		return
	}
	st.closed, u.stale = s.step, true
	delete(p.open, u.id)
	s.tell("the model closes %v as %s", st, st.cause)
}

// addFrame notes what the player may now see, and which canaries that lets out.
func (s *simulation) addFrame(st *stay) {
	u, p := st.unit, st.player
	next, last := frame{step: s.step, standing: u.standing(p), views: s.scratch[:0]}, &frame{}
	if len(st.frames) > 0 {
		last = &st.frames[len(st.frames)-1]
	}
	changed := next.standing != last.standing
	for _, of := range u.parts {
		if of.private {
			continue
		}
		v, old := view{of.serial, of.values, u.visible(of, p, next.standing)}, last.view(of.serial)
		if next.views = append(next.views, v); old != nil && old.visible == v.visible && &old.values[0] == &v.values[0] {
			continue
		}
		changed = true
		for i, value := range v.values {
			arriving := of.shape[i].onArrival() && (old == nil || st.replica == nil)
			if arriving || v.shows(i) && (!old.shows(i) || old.values[i] != value) {
				eachCanary(value, func(canary string) { p.permitted[canary] = true })
			}
		}
	}
	if s.scratch = next.views; changed || len(next.views) != len(last.views) {
		next.views = slices.Clone(next.views)
		st.frames = append(st.frames, next)
	}
}

// checkPackets looks for hidden values in what the server sent in this step (P7).
func (s *simulation) checkPackets(p *player) {
	for _, data := range p.packets {
		eachCanary(data, func(text []byte) {
			if p.permitted[string(text)] {
				s.count(sawCanary)
			} else if s.canaries[string(text)] {
				s.failf("P7: a packet to %s holds %s, which is hidden from that client", p.Name, text)
			}
		})
	}
	p.packets = p.packets[:0]
}
