package sim

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/sim/arena"
)

// call is one call that the simulation made.
type call struct {
	*route
	id      int64
	padding []byte
	unit    *unit
	// serial and key are those of its component.
	serial int64
	key    uint32
	// step is when it was made, and tick the caller's own tick then.
	step int
	tick uint64
	// from is the stay on which a client made it, and only the player whom a CLIENT call is for.
	from *stay
	only *player
	// here is how many more times it is to run on the side that made it.
	here int
	// served says that it has run on the server, and refusal why it could not be sent.
	served  bool
	refusal error
	answers int
}

func (c *call) String() string {
	return fmt.Sprintf("call %d (%s on actor %d, step %d)", c.id, c.name, c.unit.id, c.step)
}

func (s *simulation) newCall(r *route, u *unit) *call {
	c := &call{route: r, id: int64(len(s.calls)), unit: u, step: s.step, padding: s.letters('a', s.IntN(12))}
	if s.chance(s.plan.large / 4) {
		if c.padding = s.letters('a', 900); r.is(reliable) {
			c.padding = s.letters('a', 1000+s.IntN(3000))
		}
	}
	s.calls = append(s.calls, c)
	return c
}

// send makes the call. A question's error goes to its callback.
func (s *simulation) send(ctx *actors.Context, c *call) error {
	c.tick = ctx.Tick()
	note := &arena.Note{Id: c.id, Padding: c.padding}
	switch {
	case c.gear != nil:
		return c.gear(arena.GearRef{Ref: c.unit.id, Key: c.key}, ctx, note)
	case c.ask != nil:
		c.ask(arena.UnitRef{Ref: c.unit.id}, ctx, note, func(_ *actors.Context, reply *arena.Note, err error) { s.answered(c, reply, err) })
		return nil
	}
	return c.route.unit(arena.UnitRef{Ref: c.unit.id}, ctx, note)
}

// callFromServer makes a random call, from the actor itself or from another.
func (s *simulation) callFromServer(u *unit) {
	r, target := pick(s.dice, s.routes...), pick(s.dice, u.parts...)
	for r.ask != nil || (r.gear != nil) != (target.serial != 0) || r.to <= toServer && s.chance(0.8) {
		r = pick(s.dice, s.routes...)
	}
	s.makeOnServer(s.newCall(r, u), target)
}

// flood gives a stalled client more reliable calls than it can hold, so that it
// has to make the server wait.
func (s *simulation) flood(p *player) {
	r := s.routes[slices.IndexFunc(s.routes, func(r *route) bool { return r.name == "PlayersReliable" })]
	units := slices.DeleteFunc(s.living(), func(u *unit) bool { return p.open[u.id] == nil })
	for i := 0; i < 24 && len(units) > 0; i++ {
		s.count(flooded)
		c := s.newCall(r, pick(s.dice, units...))
		c.padding = s.letters('a', 3000)
		s.makeOnServer(c, c.unit.parts[0])
	}
}

func (s *simulation) makeOnServer(c *call, target *part) {
	r, u := c.route, c.unit
	c.serial, c.key = target.serial, target.key
	if r.to == toOwner {
		c.only = u.player()
	}
	if r.to != toPlayers && c.only == nil {
		c.here = 1
	}
	if (r.to > toOwner || c.only != nil) && !target.private {
		u.calls = append(u.calls, c)
	}
	s.tell("the server makes %v", c)
	send := func(ctx *actors.Context) { _ = s.send(ctx, c) } // Where it runs is checked.
	if s.chance(0.7) {
		s.match.On(u.id, send)
	} else {
		s.match.Do(send)
	}
	if c.here != 0 {
		s.failf("R1: %v did not run on the server", c)
	}
}

// deal gives a stay its share of the step's calls. One that ends for want of
// relevancy still gets those that were made for its player alone.
func (s *simulation) deal(st *stay, leaves bool) {
	for _, c := range st.unit.calls {
		if c.only != nil && c.only != st.player || c.only == nil && leaves && !st.unsure {
			continue
		}
		// A component that goes in this step takes the call only if the client had it before.
		arrived := st.replica != nil
		there := st.frames[st.at(s.step)].view(c.serial) != nil ||
			arrived && !c.is(queued) && st.frames[st.at(s.step-1)].view(c.serial) != nil
		st.down.add(c, there && !st.unsure && (c.is(reliable) || s.plan.calm && arrived))
	}
}

// callFromClient makes a random call on a client's copy.
func (s *simulation) callFromClient(st *stay) {
	p, r := st.player, pick(s.dice, s.routes...)
	owned := st.frames[st.replica.role].owned
	for (r.to != toServer || !owned && !r.is(anyClient)) && s.chance(0.9) {
		r = pick(s.dice, s.routes...)
	}
	c := s.newCall(r, st.unit)
	c.from, c.key = st, s.Uint32N(gearKeys)
	p.On(st.unit.id, func(ctx *actors.Context) {
		if g := arena.GearOf(ctx, c.key); g != nil && r.gear != nil {
			c.serial = g.State.Serial
		}
	})
	switch {
	case r.gear != nil && c.serial == 0:
		c.refusal = reasons.NoComponent
	case r.to == toPlayers:
		c.refusal = reasons.NotAuthority
	case r.to != toServer:
		c.here = 1
	case !owned && !r.is(anyClient):
		c.refusal = reasons.NotOwner
	}
	s.tell("%s makes %v", p.Name, c)
	p.Do(func(ctx *actors.Context) {
		if err := s.send(ctx, c); r.ask == nil && !errors.Is(err, c.refusal) {
			s.failf("R1: %v on %s returned %v, and not %v", c, p.Name, err, c.refusal)
		}
	})
	if c.here != 0 {
		s.failf("R1: %v did not run on %s, which made it", c, p.Name)
	}
	if r.to == toServer && c.refusal == nil {
		st.up.add(c, r.is(reliable))
	}
}

// ran checks a call whose handler is running.
func (at side) ran(ctx *actors.Context, n *arena.Note, name string, serial int64) {
	s := at.sim
	c := s.calls[n.Id]
	if name != c.name || ctx.Self() != c.unit.id || serial != c.serial || !bytes.Equal(n.Padding, c.padding) {
		s.failf("O10: %v ran as %s on part %d of actor %d, with %d bytes for %d", c, name, serial, ctx.Self(), len(n.Padding), len(c.padding))
	}
	var caller *player
	if c.from != nil {
		caller = c.from.player
	}
	switch {
	case at.player == caller:
		if c.here--; c.here < 0 {
			s.failf("R1: %v ran on the side that made it, once too often", c)
		}
	case at.player == nil:
		who, _ := ctx.Caller()
		if who.ID != caller.ID || !c.is(anyClient) && c.unit.player() != caller || c.from.closed != 0 {
			s.failf("R3, R4: %v ran for player %d, who did not make it or had lost the right to", c, who.ID)
		}
		s.later(func() { s.served = append(s.served, c) })
	case caller != nil:
		s.failf("R1: %v went from %s to %s", c, caller.Name, at.player.Name)
	default:
		s.ranOnClient(ctx, c)
	}
}

func (s *simulation) noteRun(st *stay, q *sequence, c *call) {
	s.tell("%v runs in %v", c, st)
	s.count(event(c.name))
	s.countIf(len(c.padding) > 1100, splitCallRan)
	if broken := q.run(s, c); broken != "" {
		s.failf("%v ran in %v against %s", c, st, broken)
	}
}

func (s *simulation) ranOnClient(ctx *actors.Context, c *call) {
	r := replicaOf(ctx)
	if r == nil {
		s.failf("O9: %v ran on an actor that has not arrived, or has left", c)
		return
	}
	s.noteRun(r.stay, &r.down, c)
	f := r.at(c.step)
	if c.is(reliable) {
		// A client that loses an actor hears of it after the step's immediate calls.
		now, before, after := standingOf(ctx), r.frames[r.at(c.step-1)].standing, r.frames[f].standing
		lags := !c.is(queued) && before.owned && !after.owned || r.unsure && r.closed == c.step
		if now != after && (now != before || !lags) {
			s.failf("P7: %v ran in %v under standing %v, and not %v", c, r, now, after)
		}
	}
	if !s.plan.calm || r.held() || r.closed == c.step && r.cause == reasons.NotRelevant {
		return
	}
	r.observe(ctx)
	if late := r.differences(f, (*held).current); c.is(queued) && late != "" {
		s.failf("O4: %v ran in %v ahead of its step's state: %s", c, r, late)
	}
	if !c.is(queued) && r.frame > r.first && r.frames[r.frame].step >= c.step {
		s.failf("O4: %v ran in %v after its step's state", c, r)
	}
}

// checkServed checks the clients' calls that ran in this step, once it is published.
func (s *simulation) checkServed() {
	for _, c := range s.served {
		c.served = true
		c.from.excuse()
		s.noteRun(c.from, &c.from.up, c)
	}
	s.served = s.served[:0]
}

// excuse stops expecting the client's calls that may have lost a race (R3).
func (st *stay) excuse() {
	for _, d := range st.up.calls {
		d.owed = d.owed && !st.raced(d.call)
	}
}

// raced reports whether, at any step since a call was made, the server would have dropped it.
func (st *stay) raced(c *call) bool {
	return st.closed != 0 || st.player.parting != nil || slices.ContainsFunc(st.frames[st.at(c.step-1):], func(f frame) bool {
		return !f.owned && !c.is(anyClient) || f.view(c.serial) == nil
	})
}

// answered checks the answer to a client's question (R6).
func (s *simulation) answered(c *call, reply *arena.Note, err error) {
	s.tell("%v is answered with error %v", c, err)
	var fits bool
	switch st := c.from; {
	case c.refusal != nil:
		fits = errors.Is(err, c.refusal)
	case err == nil:
		s.count(replied)
		fits = c.served && !refuses(c.id) && reply.Id == c.id && bytes.Equal(reply.Padding, c.padding)
	case errors.Is(err, reasons.Refused):
		s.count(refused)
		fits = c.served && refuses(c.id)
	case errors.Is(err, reasons.Disconnected):
		fits = st.player.parting != nil
	case errors.Is(err, reasons.NotOwner):
		s.count(lostRace)
		fits = !c.served && st.raced(c)
	case errors.Is(err, reasons.NoActor):
		fits = st.closed != 0
	}
	if c.answers++; c.answers > 1 || !fits {
		s.failf("R6: answer %d to %v in %v is error %v; it has run: %t", c.answers, c, c.from, err, c.served)
	}
}
