package sim

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/internal/sim/tour"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

// visitor is a client of the tour, on one connection after another.
type visitor struct {
	*worldtest.Client
	sim   *journey
	label string
	// names holds its players, by seat.
	names     []string
	spectator bool
	// seated holds the ids that they have had.
	seated map[actors.PlayerID]bool
	// fate is what the game mode makes of its login.
	fate fate
	// excuses holds the reasons for which it may end.
	excuses map[actors.Reason]bool
	// frame is every how many steps it updates. stalledUntil and faultUntil are when
	// those end, and severed says that it redials after its stall.
	frame, stalledUntil, faultUntil int
	severed                         bool
	chores                          []chore

	// load is its last, leg that of its game state, and furthest the highest that it was in.
	load     *load
	leg      *leg
	furthest int
	live     map[actors.Ref]*life
	// crowded says that an actor has begun which is not among those that begin first.
	crowded bool
	// thrown holds the throws whose dart has arrived from the server.
	thrown map[throw]bool
}

// fate is the answer to a login, and after how many ticks it comes.
type fate struct {
	refused bool
	ticks   int
}

// chore is what a client's frame loop does at a step.
type chore struct {
	step int
	do   func(*actors.Context)
}

// present returns the clients that have not ended.
func (s *journey) present() []*visitor {
	return slices.DeleteFunc(slices.Clone(s.visitors), func(v *visitor) bool { return v.Err() != nil })
}

func (s *journey) newName() string { return fmt.Sprint("player", len(s.visitors)+1) }

func (s *journey) someFate() (f fate) {
	if f.refused = s.chance(0.08); s.chance(0.35) {
		f.ticks = 1 + s.IntN(pick(s.dice, 3, 3, s.plan.rate, s.plan.rate, 8*s.plan.rate))
	}
	return f
}

func (s *journey) connect(name string, f fate) {
	v := &visitor{
		sim: s, label: fmt.Sprint("client", len(s.visitors)+1), names: []string{name}, frame: 1,
		excuses: map[actors.Reason]bool{}, live: map[actors.Ref]*life{}, thrown: map[throw]bool{}, seated: map[actors.PlayerID]bool{},
	}
	options := []world.JoinOption{world.WithJoinData(&tour.Pass{Client: uint32(len(s.visitors))})}
	switch {
	case s.chance(0.25):
		s.count(splitScreen)
		v.names = append(v.names, name+"'s friend", name+"'s aunt")[:2+s.IntN(2)]
		options = append(options, world.WithGuests(v.names[1:]...))
	case s.chance(0.12):
		s.count(spectated)
		v.spectator, options = true, append(options, world.AsSpectator())
	}
	s.visitors = append(s.visitors, v)
	s.tell("%s connects as %q", v.label, v.names)
	var network emulate.Config
	if s.plan.calm {
		network.Up.Delay = time.Duration(s.IntN(120)) * time.Millisecond
		network.Down = network.Up
	} else if s.busy {
		network.Up, network.Down = s.weather(), s.weather()
		v.frame, v.excuses[reasons.Timeout] = pick(s.dice, 1, 1, 1, 2, 3), true
	}
	s.tell("%s's link is %+v, and its frames take %d steps", v.label, network, v.frame)
	v.Client = s.match.Connect(name, client.Config{Game: s.game(v), Network: network}, options...)
	v.Stalled = true // The simulation calls Update itself, once the model has caught up with the tick.
	v.dialled(f)
}

// dialled notes what a new connection may lead to.
func (v *visitor) dialled(f fate) {
	s := v.sim
	s.digest(v.Link)
	v.fate = f
	v.excuses[reasons.Refused] = v.excuses[reasons.Refused] || f.refused
	// A travel puts a deferred login to the next game mode, which defers it anew.
	v.excuses[reasons.Timeout] = v.excuses[reasons.Timeout] || f.ticks > s.plan.rate/3
	for _, other := range s.visitors {
		if other != v && !f.refused && slices.ContainsFunc(other.names, func(name string) bool { return slices.Contains(v.names, name) }) {
			other.excuses[reasons.Replaced] = true
		}
	}
}

func (v *visitor) redial() {
	s, f := v.sim, fate{}
	s.tell("%s redials; the server has closed its last connection as %v", v.label, v.ServerErr())
	s.countIf(v.ServerErr() == nil, redialledLive)
	s.countIf(v.ServerErr() != nil, redialledDead)
	if v.Redial(); s.busy {
		f = s.someFate()
	}
	v.leaveLevel()
	v.dialled(f)
	v.severed, v.stalledUntil = false, 0
}

// quit notes that the client itself is about to end its players' stays.
func (v *visitor) quit(why actors.Reason) {
	v.excuses[why] = true
	for _, name := range v.names {
		v.sim.quitters[name] = true
	}
}

// disturb lets clients come and go, and gives their links and frame loops trouble.
func (s *journey) disturb() {
	present := s.present()
	switch {
	case len(s.visitors) == 0 || len(present) < s.plan.visitors && s.chance(0.1):
		s.connect(s.newName(), s.someFate())
	case len(present) < 5 && s.chance(s.plan.trouble/4):
		s.count(tookOver)
		f := s.someFate()
		f.refused = s.chance(0.4)
		s.connect(pick(s.dice, pick(s.dice, s.visitors...).names...), f)
	}
	for _, v := range present {
		if v.faultUntil == s.step && !v.severed {
			s.tell("%s's link heals", v.label)
			pick(s.dice, v.Link.Heal, v.Link.HealReversed)()
		}
		switch {
		case v.severed && v.stalledUntil <= s.step:
			v.redial()
		case v.severed:
		case s.chance(s.plan.trouble / 2):
			v.dropOut()
		case !s.plan.clean:
			v.hinder()
		}
	}
}

// dropOut ends a client's connection, on purpose or by accident.
func (v *visitor) dropOut() {
	s := v.sim
	switch n := s.IntN(10); {
	case n == 0:
		s.count(left)
		s.tell("%s leaves", v.label)
		v.quit(reasons.Left)
		v.Close()
	case n < 4:
		v.redial()
	default:
		// It is back before the server notices, within the grace, or too late.
		limits := s.plan.limits
		away := pick(s.dice, limits.Timeout/4, limits.Timeout+max(limits.ReconnectGrace, 0), 2*(limits.Timeout+max(limits.ReconnectGrace, 0)))
		v.severed, v.stalledUntil = true, s.step+1+s.IntN(int(away.Seconds()*float64(s.plan.rate)))
		s.tell("%s's link dies, and it redials at step %d", v.label, v.stalledUntil)
		v.Link.Lose(worldtest.Up, worldtest.Down)
	}
}

// hinder may stall a client, or spoil its link for a while.
func (v *visitor) hinder() {
	s := v.sim
	spell := s.step + 1 + s.IntN(pick(s.dice, s.plan.rate/3, s.plan.rate, 3*s.plan.rate))
	switch {
	case v.stalledUntil < s.step && s.chance(0.004):
		s.count(stalled)
		s.tell("%s stalls until step %d", v.label, spell)
		v.stalledUntil, v.excuses[reasons.Timeout] = spell, true
	case s.plan.calm:
	case s.chance(0.01):
		s.changeWeather(v.Client)
	case v.faultUntil < s.step && s.chance(0.01):
		v.faultUntil, v.excuses[reasons.Timeout] = spell, true
		s.cut(v.Client, spell)
	}
}

// update runs a frame of a client's loop.
func (v *visitor) update() {
	s := v.sim
	if v.severed || v.stalledUntil > s.step || s.step%v.frame != 0 || v.Err() != nil {
		return
	}
	if err := v.Update(); err != nil {
		// A goodbye can be lost.
		if s.tell("%s ends: %v", v.label, err); !v.excused(err) && (!errors.Is(err, reasons.Disconnected) || !v.excused(v.ServerErr())) {
			s.failf("D3, G4: %s ended with %v, for no cause; the server says %v", v.label, err, v.ServerErr())
		}
		return
	}
	v.chores = slices.DeleteFunc(v.chores, func(c chore) bool {
		if c.step <= s.step {
			v.Do(c.do)
		}
		return c.step <= s.step
	})
	if s.busy && v.leg != nil && s.chance(0.1) {
		v.enquire()
	}
}

func (v *visitor) excused(err error) bool {
	for reason, excused := range v.excuses {
		if excused && errors.Is(err, reason) {
			return true
		}
	}
	return false
}

// enquire makes a request of the game state or of a player's actor, from that
// actor or from the frame loop.
func (v *visitor) enquire() {
	s, p := v.sim, pick(v.sim.dice, v.Players()...)
	target := v.live[pick(s.dice, v.leg.board, p.Controller, p.Pawn)]
	switch {
	case target == nil:
	case s.chance(0.5):
		v.On(target.id, func(ctx *actors.Context) { s.enquire(ctx, target, v.leg, target.behaviour.(enquirable)) })
	default:
		v.Do(func(ctx *actors.Context) { s.enquire(ctx, nil, v.leg, refTo(ctx, target.id)) })
	}
}

func refTo(ctx *actors.Context, id actors.Ref) enquirable {
	if r, ok := tour.AsChair(ctx, id); ok {
		return r
	}
	if r, ok := tour.AsRunner(ctx, id); ok {
		return r
	}
	r, _ := tour.AsBoard(ctx, id)
	return r
}
