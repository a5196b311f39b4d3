package sim

import (
	"slices"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/sim/tour"
)

// act lets the server do this step's deeds.
func (s *journey) act() {
	for _, a := range []struct {
		chance float64
		do     func(*actors.Context)
	}{
		{s.plan.travel, s.setOut}, {0.004, s.addBot}, {s.plan.trouble / 5, s.kick}, {0.02, s.breakCrate},
		{0.05, s.announce}, {s.plan.meddling / 3, s.reseat}, {0.05, s.audit},
	} {
		if s.chance(a.chance) {
			s.do(a.do)
		}
	}
	if s.chance(s.plan.meddling) {
		s.meddle()
	}
	if s.chance(0.03) {
		s.askAsBot()
	}
	if !s.plan.clean && s.slowUntil < s.step && s.chance(0.003) {
		pace := pick(s.dice, 0, 1, 2, 3) * s.plan.rate / 4
		s.count(slowedDown)
		s.slowUntil = s.step + 1 + s.IntN(3*s.plan.rate)
		s.tell("the server manages %d ticks a second until step %d", pace, s.slowUntil)
		s.match.Slow(pace)
		for _, v := range s.visitors {
			v.excuses[reasons.Timeout] = true // Its handshake may run out of time.
		}
	}
}

func (s *journey) setOut(ctx *actors.Context) {
	onward := ""
	if s.chance(0.3) {
		onward = pick(s.dice, "BeginPlay", "BeginPlay", "PreLogin", "PostLogin", "ConnectionChanged", "Logout")
	}
	if s.travel(ctx, pick(s.dice, levelNames()...), onward); s.chance(0.15) {
		s.count(travelledTwice)
		s.travel(ctx, pick(s.dice, levelNames()...), "")
	}
	if s.chance(0.1) {
		s.kick(ctx) // The stay ends between two levels.
	}
}

func (s *journey) addBot(ctx *actors.Context) {
	id, err := ctx.AddBot("bot", nil)
	s.must(err)
	s.count(botAdded)
	s.tell("the server adds the bot %d", id)
}

func (s *journey) kick(ctx *actors.Context) {
	all := append(ctx.Players(), ctx.LoadingPlayers()...)
	if len(all) == 0 {
		return
	}
	p := pick(s.dice, all...)
	s.count(kicked)
	s.tell("player %d is kicked", p.ID)
	s.must(ctx.Kick(p.ID, ""))
	s.banished[p.ID] = true
	for _, v := range s.visitors {
		v.excuses[reasons.Kicked] = v.excuses[reasons.Kicked] || slices.Contains(v.names, p.Name)
	}
}

func (s *journey) breakCrate(ctx *actors.Context) {
	if keys := s.leg().keys; len(keys) > 0 {
		if placed, _ := ctx.Placed(pick(s.dice, keys...)); ctx.Exists(placed) {
			s.count(crateBroken)
			s.must(ctx.Destroy(placed))
		}
	}
}

func (s *journey) announce(ctx *actors.Context) {
	if b, ok := tour.AsBoard(ctx, ctx.GameState()); ok && ctx.Exists(b.Ref) {
		s.leg().announced++
		s.must(b.Announce(ctx, &tour.Mark{Number: s.leg().announced}))
	}
}

// somebody returns a member whose controller lives, or nil.
func (s *journey) somebody() *member {
	all := slices.DeleteFunc(s.inLevel(), func(m *member) bool { return s.lives[m.Controller].ended })
	if len(all) == 0 {
		return nil
	}
	return pick(s.dice, all...)
}

// reseat gives a player another's pawn, one that stands idle, a new one or none.
func (s *journey) reseat(ctx *actors.Context) {
	m := s.somebody()
	if m == nil {
		return
	}
	runners := slices.DeleteFunc(slices.Clone(s.all), func(l *life) bool { return l.visitor != nil || l.class != "Runner" || l.ended })
	switch n := s.IntN(6); {
	case m.Spectator && len(runners) > 0:
		s.must(ctx.SetViewTarget(m.ID, pick(s.dice, runners...).id))
	case m.Spectator:
	case n == 0:
		s.possess(ctx, m, 0)
	case n < 4 && len(runners) > 0:
		s.count(pawnTaken)
		s.possess(ctx, m, pick(s.dice, runners...).id)
	default:
		if s.count(respawned); m.Pawn != 0 {
			s.must(ctx.Destroy(m.Pawn))
		}
		s.possess(ctx, m, spawnRunner(ctx))
	}
}

// on runs fn in one of some member's actors, if that lives.
func (s *journey) on(choose func(*member) actors.Ref, fn func(*actors.Context, *life)) {
	s.do(func(*actors.Context) {})
	if m := s.somebody(); m != nil {
		if l := s.lives[choose(m)]; l != nil && !l.ended {
			s.match.On(l.id, func(ctx *actors.Context) { fn(ctx, l) })
			s.catchUp()
		}
	}
}

// meddle changes a pawn in a way that its client cannot foresee.
func (s *journey) meddle() {
	s.on(func(m *member) actors.Ref { return m.Pawn }, func(ctx *actors.Context, l *life) {
		state, to := &l.behaviour.(*runner).State, actors.Vec3{X: (2*s.Float64() - 1) * wall, Y: (2*s.Float64() - 1) * wall}
		s.tell("the server meddles with pawn %d", l.id)
		switch state.Bruises++; s.IntN(4) {
		case 0:
			s.count(shoved)
			ctx.SetVelocity(to)
		case 1:
			s.count(teleported)
			ctx.Teleport(to)
		case 2:
			state.Fuel = 4 * s.Float64()
		default:
			s.must(ctx.SetUpdateFrequency(pick(s.dice, 3, 10, float64(s.plan.rate))))
		}
	})
}

// askAsBot makes a request from a bot's controller.
func (s *journey) askAsBot() {
	s.on(func(m *member) actors.Ref { return m.Controller }, func(ctx *actors.Context, l *life) {
		if ctx.IsBot() {
			s.enquire(ctx, l, l.leg, refTo(ctx, pick(s.dice, l.id, l.leg.board)))
		}
	})
}
