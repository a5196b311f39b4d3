package sim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/sim/tour"
)

// leg is one stay of the match in a level.
type leg struct {
	number int
	level  string
	board  actors.Ref
	// announced counts the calls on its game state.
	announced uint64
	// bound holds the travels that were asked for in it. The first is to win.
	bound []*tour.Itinerary
	// keys holds what it has placed, and crates their actors.
	keys   []string
	crates map[string]actors.Ref
}

func (l *leg) String() string {
	if l == nil {
		return "no level"
	}
	return fmt.Sprintf("leg %d (%q)", l.number, l.level)
}

// leg returns the server's present leg.
func (s *journey) leg() *leg { return s.legs[len(s.legs)-1] }

func (s *journey) beginLeg() {
	next := &leg{number: len(s.legs) + 1, level: s.plan.first, crates: map[string]actors.Ref{}}
	if len(s.legs) > 0 {
		if len(s.leg().bound) == 0 {
			s.failf("G3: the match has left %v unasked", s.leg())
		} else {
			next.level = s.leg().bound[0].Level
		}
		s.count(travelled)
	}
	s.legs = append(s.legs, next)
	s.tell("the server begins %v", next)
	s.later(func() {
		for _, l := range s.lives {
			if l.leg != nil && !l.ended {
				s.failf("G3: %v has outlasted its level", l)
			}
		}
	})
}

func (s *journey) place(ctx *actors.Context) {
	l := s.leg()
	for i := range s.plan.crates {
		key := fmt.Sprintf("%d/%d", l.number, i)
		l.keys = append(l.keys, key)
		l.crates[key] = tour.SpawnCrate(ctx, nil, actors.Keyed(key), actors.At(actors.Vec3{X: float64(i*12 - 30)})).Ref
	}
}

// broken reports whether a crate that the leg placed has been destroyed.
func (s *journey) broken(l *leg, key string) bool {
	placed := s.lives[l.crates[key]]
	return placed != nil && placed.behaviour.(*crate).why == reasons.Destroyed
}

// travel asks for a level. With onward, its game mode asks for another in that hook.
func (s *journey) travel(ctx *actors.Context, level, onward string) {
	l := s.leg()
	to := &tour.Itinerary{Level: level, Serial: uint32(100*l.number + len(l.bound)), Onward: onward}
	s.tell("the server asks to travel to {%v}", to)
	l.bound = append(l.bound, to)
	s.must(ctx.Travel(level, to))
}

type crate struct {
	tour.CrateActor
	life
	why actors.Reason
}

func (c *crate) BeginPlay(ctx *actors.Context) {
	c.life.BeginPlay(ctx)
	if found, gone := placedAt(ctx, ctx.Key()); c.leg != nil && (c.leg.crates[ctx.Key()] != c.id || c.visitor != nil && !gone && found != c.id) {
		c.sim.failf("G6: %v has the key %q, under which its side finds %d", &c.life, ctx.Key(), found)
	}
}

func (c *crate) EndPlay(ctx *actors.Context, why actors.Reason) {
	c.why = why
	c.life.EndPlay(ctx, why)
}

type board struct {
	tour.BoardActor
	life
	// heard is the number of the last announcement that has run.
	heard uint64
}

func (b *board) BeginPlay(ctx *actors.Context) {
	if b.life.BeginPlay(ctx); ctx.IsServer() {
		b.leg.board = b.id
	}
}

func (b *board) OnAnnounce(ctx *actors.Context, m *tour.Mark) {
	b.runs("OnAnnounce")
	if b.heard != 0 && m.Number != b.heard+1 {
		b.sim.failf("O1, O2: %v heard announcement %d after %d", &b.life, m.Number, b.heard)
	}
	if b.heard = m.Number; ctx.IsServer() {
		b.State.News++
	}
	b.sim.countIf(!ctx.IsServer(), "Announce")
}

func (b *board) OnEnquire(ctx *actors.Context, m *tour.Mark, reply actors.Reply[*tour.Mark]) {
	b.serve(ctx, m, reply)
}

// load is one time that a client was told to load a level.
type load struct {
	level string
	done  bool
	// told holds the keys that the client has since heard are destroyed.
	told []string
}

type guide struct {
	tour.GuideActor
	life
}

// LoadLevel loads at once, slowly, too slowly or not at all. The frame loop ends
// a slow load, even one that a later load has overtaken.
func (g *guide) LoadLevel(ctx *actors.Context, name string) error {
	s, v, l := g.sim, g.visitor, &load{level: name}
	g.runs("LoadLevel")
	s.tell("%s loads %q", v.label, name)
	s.countIf(v.load != nil && !v.load.done, loadOvertaken)
	v.leaveLevel()
	switch v.load = l; {
	case s.busy && s.chance(0.01):
		v.quit(reasons.LoadFailed)
		return errors.New("the disk is full")
	case s.busy && s.chance(0.5):
		s.count(loadedSlowly)
		steps, verdict := 1+s.IntN(pick(s.dice, 3, s.plan.rate, s.plan.rate)), ctx.Defer()
		if s.chance(0.05) {
			steps, v.excuses[reasons.Timeout] = 4*s.plan.rate, true
		}
		v.chores = append(v.chores, chore{s.step + steps, func(ctx *actors.Context) {
			s.tell("%s has loaded %q", v.label, name)
			l.done = true
			verdict(ctx, nil)
		}})
	default:
		l.done = true
	}
	return nil
}

func (g *guide) PlacedDestroyed(ctx *actors.Context, key string) {
	s, v := g.sim, g.visitor
	g.runs("PlacedDestroyed")
	s.count(toldOfCrate)
	i := slices.IndexFunc(s.legs, func(l *leg) bool { return s.broken(l, key) })
	placed, gone := placedAt(ctx, key) // The news may overtake the actor's end.
	if l := v.loading(); i < 0 || gone == (placed != 0) || !l.done || l.level != s.legs[i].level || slices.Contains(l.told, key) || v.leg != nil && v.leg != s.legs[i] {
		s.failf("G6: %s, in %v after the load %+v, is told that %q is destroyed", v.label, v.leg, *l, key)
	}
	v.load.told = append(v.load.told, key)
}

// loading returns the client's last load. Only the match's first level can need
// none, if it has no name.
func (v *visitor) loading() *load {
	if v.load == nil {
		v.load = &load{done: true}
	}
	return v.load
}

// leaveLevel requires the client to have nothing left of its level.
func (v *visitor) leaveLevel() {
	for _, l := range v.live {
		v.sim.failf("G3, G4: %v has outlasted its level or its connection", l)
	}
	v.leg, v.load, v.crowded, v.thrown = nil, nil, false, map[throw]bool{}
}

// begin checks that an actor may now begin on the client.
func (v *visitor) begin(ctx *actors.Context, l *life) {
	s := v.sim
	v.live[l.id], l.original, l.leg = l, s.lives[l.id], v.leg
	if ctx.IsStandIn() {
		return
	}
	if l.original == nil {
		s.failf("A2: %v never began on the server", l)
		return
	}
	l.leg = l.original.leg
	who, own := ctx.OwningPlayer()
	v.seated[who.ID] = own
	switch {
	case l.class == "Board":
		v.enter(ctx, l)
	case v.leg == nil:
		s.failf("G1: %v begins before the game state", l)
	case l.class == "Chair" && !own:
		s.failf("G1: %v is not its own", l)
	case l.class != "Chair" && (l.class != "Badge" || !own):
		v.crowded = true
	case v.crowded:
		s.failf("G1: %v begins after actors that are not its own", l)
	}
}

// enter checks the level of the client's new game state.
func (v *visitor) enter(ctx *actors.Context, l *life) {
	load := v.loading()
	stale := slices.ContainsFunc(load.told, func(key string) bool { return l.leg.crates[key] == 0 })
	if v.leg != nil || !load.done || load.level != l.leg.level || ctx.Level() != load.level || stale || l.leg.number < v.furthest {
		v.sim.failf("G3: %v, of %v, begins in %v after the load %+v and leg %d", l, l.leg, v.leg, *load, v.furthest)
	}
	v.leg, v.furthest = l.leg, l.leg.number
}
