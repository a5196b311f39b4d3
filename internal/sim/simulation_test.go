package sim

import (
	"fmt"
	"slices"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/internal/sim/arena"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

// healing is how many virtual seconds clients get to catch up, even on the
// tightest budget. quiet is for how many more nothing may go wrong.
const healing, quiet = 240, 2

// simulation is one seed's match, and the model that it is checked against.
// Only the test's goroutine changes it, or a callback for which that waits.
type simulation struct {
	*trial
	plan plan

	unitShape, gearShape shape
	routes               []*route

	units      []*unit
	focus      *unit
	players    []*player
	calls      []*call
	served     []*call
	lastSerial int64
	canaries   map[string]bool
	scratch    []view
}

// simulate plays a seed in the arena.
func simulate(tr *trial) {
	s := &simulation{
		trial: tr, routes: allRoutes(), canaries: map[string]bool{},
		unitShape: append(shapeOf(&arena.Unit{}), field{name: "movement"}), gearShape: shapeOf(&arena.Gear{}),
	}
	s.makePlan()
	s.tell("the plan is %+v", s.plan)
	game, err := side{sim: s}.game()
	s.must(err)
	s.match = worldtest.New(s.t, worldtest.Config{
		Seed: s.seed, FirstTick: s.plan.firstTick, FirstPacket: s.plan.firstPacket, Logger: s.logger(),
		World: world.Config{
			Game: game, TickRate: s.plan.rate, Limits: s.plan.limits, Scheduler: s.plan.scheduler,
		},
		OnJoin: func(who actors.Player) { s.later(func() { s.joined(who) }) },
		OnLeave: func(who actors.Player, why error) {
			s.later(func() {
				p := s.playerByID(who.ID)
				s.parted(p, why)
				p.seated, p.closed = false, true
			})
		},
	})
	for s.step < s.plan.steps && s.failure == "" {
		s.advance(true)
	}
	s.heal()
	for _, p := range s.players {
		if p.parting == nil {
			p.parting = reasons.Left // When the test ends.
		}
	}
}

// advance runs a step: actions, the server's tick, the model's, and the clients' frames.
func (s *simulation) advance(busy bool) {
	s.step++
	if slices.ContainsFunc(s.players, func(p *player) bool { return p.parting != nil }) {
		s.match.Do(func(*actors.Context) {}) // A leaver's controller ends now, and not amid an action.
		s.catchUp()
	}
	for _, u := range s.units {
		if u.stale {
			s.stamp(u)
		}
	}
	if busy {
		if s.disturb(); s.plan.runner && len(s.units) > 0 {
			s.run(s.units[0])
		}
		for range s.IntN(s.plan.pace + 1) {
			s.act()
		}
	}
	s.match.Tick(1)
	s.catchUp()
	s.publish()
	s.checkServed()
	for _, p := range s.players {
		s.checkPackets(p)
		p.viewing = p.viewing && !p.closed // The tick that ends a connection still sends to it.
		s.update(p, busy)
	}
}

// heal mends every link, and requires each client to get all that it is owed.
func (s *simulation) heal() {
	s.tell("all links heal")
	for _, p := range s.players {
		p.Link.Heal()
		if p.stalledUntil = 0; !s.plan.calm {
			p.Link.SetConditions(emulate.Conditions{}, emulate.Conditions{})
		}
	}
	deadline := s.step + healing*s.plan.rate
	for calm := 0; calm < quiet && s.failure == ""; {
		for range s.plan.rate {
			s.advance(false)
		}
		if lack := s.lack(); lack == "" {
			calm++
		} else if calm = 0; s.step > deadline {
			s.failf("the match has not converged %d s after its links healed: %s", healing, lack)
		}
	}
	for _, reason := range []actors.Reason{reasons.BadValue, reasons.Unknown, reasons.Cycle, reasons.TooLarge, reasons.WrongClass, reasons.NoHandler, reasons.ActorPanicked} {
		if n := s.match.Drops()[reason]; n > 0 {
			s.failf("D1: %s was reported %d times, with no cause", reason, n)
		}
	}
	for reason := range s.match.Drops() {
		s.count(event(reason))
	}
}

// lack describes something that has yet to happen, or is empty.
func (s *simulation) lack() string {
	for _, p := range s.players {
		if p.parting != nil && (p.Err() == nil || p.ServerErr() == nil) {
			return "D3: " + p.Name + " has not been disconnected at both ends"
		}
		if p.parting == nil {
			if lack := s.lackOf(p); lack != "" {
				return lack
			}
		}
	}
	for _, c := range s.calls {
		if c.ask != nil && c.answers == 0 {
			return fmt.Sprintf("R6: %v has no answer", c)
		}
	}
	return ""
}

func (s *simulation) lackOf(p *player) string {
	want := []actors.Ref{p.controller}
	for _, st := range p.all {
		st.excuse()
		r := st.replica
		for _, q := range []*sequence{&st.down, &st.up} {
			if d := q.firstOwed(len(q.calls)); d != nil {
				return fmt.Sprintf("O1: %v has not run in %v", d, st)
			}
		}
		switch {
		case r == nil && st.owed():
			return fmt.Sprintf("A2: %v has not arrived", st)
		case r == nil:
		case st.closed != 0 && !r.gone:
			return fmt.Sprintf("V2: %v has not ended", st)
		case st.closed == 0:
			if p.On(st.unit.id, r.observe); r.behind() != "" {
				return fmt.Sprintf("P2: %v is behind: %s", st, r.behind())
			}
			a, _ := client.Behaviour[*unitActor](p.Client.Client, st.unit.id)
			p.On(st.unit.id, a.checkTies)
		}
		if st.closed == 0 || r != nil && r.kept {
			want = append(want, st.unit.id)
		}
	}
	if slices.Sort(want); !slices.Equal(p.Actors(), want) {
		return fmt.Sprintf("V1: %s has the actors %v, and not %v", p.Name, p.Actors(), want)
	}
	return ""
}

// did notes an action on a unit.
func (s *simulation) did(e event, u *unit, details ...any) {
	s.count(e)
	s.tell("actor %d: %s %v", u.id, e, details)
}
