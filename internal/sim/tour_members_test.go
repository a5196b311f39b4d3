package sim

import (
	"errors"
	"slices"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/sim/tour"
)

// member is one stay of a player, from its first PostLogin to its Logout.
type member struct {
	// Player is as the last PostLogin had it, with the pawn that it should have now.
	actors.Player
	leg *leg
	// chairs and badges hold its controller and state of each level that it entered.
	chairs, badges []actors.Ref
	// awaySince is the tick at which the game mode heard that it was away, or 0.
	awaySince uint64
}

// inLevel returns the members who have entered the present level, oldest first.
func (s *journey) inLevel() []*member {
	return slices.DeleteFunc(slices.Clone(s.alumni), func(m *member) bool { return s.members[m.ID] != m || m.leg != s.leg() })
}

// possess gives a member a pawn, or none, and takes it from whoever had it.
func (s *journey) possess(ctx *actors.Context, m *member, pawn actors.Ref) {
	s.tell("player %d possesses %d", m.ID, pawn)
	s.dispossess(pawn)
	m.Pawn = pawn
	s.must(ctx.Possess(m.Controller, pawn))
}

func (s *journey) dispossess(pawn actors.Ref) {
	for _, m := range s.members {
		if m.Pawn == pawn {
			m.Pawn = 0
		}
	}
}

func spawnRunner(ctx *actors.Context) actors.Ref {
	return tour.SpawnRunner(ctx, nil, actors.At(actors.Vec3{X: float64(ctx.Rand().IntN(2*wall) - wall)})).Ref
}

type referee struct {
	tour.RefereeActor
	life
	// away holds what it last heard of each member's connection.
	away map[*member]bool
}

func (r *referee) BeginPlay(ctx *actors.Context) {
	s := r.sim
	if r.life.BeginPlay(ctx); ctx.Level() != r.leg.level {
		s.failf("G3: the server is in %q, and not in %v", ctx.Level(), r.leg)
	}
	if n := r.leg.number; n > 1 && len(s.legs[n-2].bound) > 0 && r.Args.GetSerial() != s.legs[n-2].bound[0].Serial {
		s.failf("G3: %v has the parameters {%v}, and not those of the first travel asked for", &r.life, r.Args)
	}
	s.countIf(slices.ContainsFunc(ctx.LoadingPlayers(), func(p actors.Player) bool { return p.Away }), travelledAway)
	r.hook(ctx, "BeginPlay")
}

// hook travels on if the level's parameters name the running hook.
func (r *referee) hook(ctx *actors.Context, name string) {
	if r.runs(name); r.Args.GetOnward() == name && r.sim.busy {
		r.sim.count(travelledOnward)
		r.sim.travel(ctx, levelNames()[ctx.Rand().IntN(len(levelNames()))], "")
	}
}

func (r *referee) PreLogin(ctx *actors.Context, login actors.Login) error {
	s := r.sim
	r.hook(ctx, "PreLogin")
	v := s.visitors[login.JoinData.(*tour.Pass).Client]
	s.tell("the game mode gives %s's login the fate %+v", v.label, v.fate)
	names := []string{login.Name}
	for _, guest := range login.Guests {
		names = append(names, guest.Name)
	}
	if !slices.Equal(names, v.names) || login.Spectator != v.spectator {
		s.failf("G2: the login of %s is %+v", v.label, login)
	}
	var verdict error
	if v.fate.refused {
		s.count(loginRefused)
		verdict = errors.New("not today")
	}
	if v.fate.ticks == 0 {
		return verdict
	}
	s.count(loginDeferred)
	decide := ctx.Defer()
	ctx.AfterTicks(v.fate.ticks, func(ctx *actors.Context) { decide(ctx, verdict) })
	return nil
}

func (r *referee) PostLogin(ctx *actors.Context, p actors.Player) {
	s, m := r.sim, r.sim.members[p.ID]
	s.tell("PostLogin of %+v", p)
	if m == nil {
		m = &member{}
		s.members[p.ID], s.alumni = m, append(s.alumni, m)
	} else if m.leg == r.leg || m.Name != p.Name || m.Spectator != p.Spectator {
		s.failf("G4: PostLogin ran for %+v in %v, after it did for %+v in %v", p, r.leg, m.Player, m.leg)
	}
	if p.Away || p.Controller == 0 || p.PlayerState == 0 || p.Pawn != 0 || r.away[m] {
		s.failf("G1: PostLogin ran for %+v, of whom the game mode last heard that it is away: %t", p, r.away[m])
	}
	m.Player, m.leg, m.awaySince = p, r.leg, 0
	m.chairs, m.badges = append(m.chairs, p.Controller), append(m.badges, p.PlayerState)
	if !p.Spectator && ctx.Exists(p.Controller) {
		s.possess(ctx, m, spawnRunner(ctx))
	}
	r.hook(ctx, "PostLogin")
}

func (r *referee) ConnectionChanged(ctx *actors.Context, p actors.Player) {
	s, m := r.sim, r.sim.members[p.ID]
	s.tell("ConnectionChanged of %+v", p)
	if r.hook(ctx, "ConnectionChanged"); m == nil || m.leg != r.leg && p.Controller != 0 {
		if p.Controller != 0 {
			s.failf("G4: ConnectionChanged ran for %+v, with no PostLogin before it", p)
		}
		return
	}
	was, heard := r.away[m]
	if was == p.Away && (heard || m.leg == r.leg) {
		s.failf("G4: the game mode heard twice that player %d is away: %t", p.ID, was)
	}
	if m.leg == r.leg && (p.Controller != m.Controller || p.PlayerState != m.PlayerState) {
		s.failf("G4: ConnectionChanged ran for %+v, who was %+v", p, m.Player)
	}
	if r.away[m], m.awaySince = p.Away, 0; p.Away {
		m.awaySince = ctx.Tick()
	}
	s.countIf(!p.Away && p.Pawn != 0, cameBack)
}

func (r *referee) Logout(ctx *actors.Context, p actors.Player, why actors.Reason) {
	s, m := r.sim, r.sim.members[p.ID]
	s.tell("Logout of %+v as %s", p, why)
	r.hook(ctx, "Logout")
	var controller actors.Ref
	if m != nil && m.leg == r.leg {
		controller = m.Controller
	}
	if p.Controller != controller {
		s.failf("G4: Logout ran for %+v, whose controller in this level is %d", p, controller)
	}
	if delete(s.members, p.ID); m != nil {
		s.checkLogout(ctx, m, why)
	}
	if controller != 0 && ctx.Exists(m.Pawn) {
		s.must(ctx.Destroy(m.Pawn))
	}
}

// checkLogout requires a cause for the end of a stay.
func (s *journey) checkLogout(ctx *actors.Context, m *member, why actors.Reason) {
	sound := false
	switch grace := s.plan.limits.ReconnectGrace; why {
	case reasons.Kicked:
		sound = s.banished[m.ID]
	case reasons.Left, reasons.LoadFailed:
		sound = s.quitters[m.Name]
	case reasons.Timeout, reasons.Disconnected, reasons.Replaced:
		// The game mode can hear of a lost connection a tick late.
		sound = !m.Bot && (grace < 0 || m.leg != s.leg() || m.awaySince != 0 && ctx.Tick()-m.awaySince+1 >= ctx.Ticks(grace))
		s.countIf(grace > 0, graceRanOut)
	}
	if !sound {
		s.failf("G4: the stay of %+v ended as %s at tick %d, with no cause; it was away since tick %d", m.Player, why, ctx.Tick(), m.awaySince)
	}
}

type chair struct {
	tour.ChairActor
	life
	away bool
	pawn actors.Ref
}

func (c *chair) ConnectionChanged(_ *actors.Context, p actors.Player) {
	if c.runs("ConnectionChanged"); p.Away == c.away || p.Controller != c.id || p.Pawn != c.pawn {
		c.sim.failf("G4: ConnectionChanged ran for %+v in %v, which had the pawn %d and was away: %t", p, &c.life, c.pawn, c.away)
	}
	c.away = p.Away
}

func (c *chair) PawnChanged(_ *actors.Context, pawn actors.Ref) {
	if c.runs("PawnChanged"); pawn == c.pawn {
		c.sim.failf("%v was told twice of the pawn %d", &c.life, pawn)
	}
	c.pawn = pawn
}

func (c *chair) OnEnquire(ctx *actors.Context, m *tour.Mark, reply actors.Reply[*tour.Mark]) {
	c.serve(ctx, m, reply)
}

type badge struct {
	tour.BadgeActor
	life
}

func (b *badge) ConnectionChanged(_ *actors.Context, p actors.Player) {
	if b.runs("ConnectionChanged"); p.Away == b.State.Away || p.PlayerState != b.id {
		b.sim.failf("G4: ConnectionChanged ran for %+v in %v, which was away: %t", p, &b.life, b.State.Away)
	}
	b.State.Away = p.Away
}

func (b *badge) EndPlay(ctx *actors.Context, why actors.Reason) {
	if p, ok := ctx.OwningPlayer(); ok && ctx.IsServer() && why == reasons.Travelled {
		b.sim.must(ctx.Carry(p.ID, &tour.Luggage{From: uint64(b.id)}))
	}
	b.life.EndPlay(ctx, why)
}
