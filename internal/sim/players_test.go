package sim

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

// player is a client, and the model of what it should have.
type player struct {
	*worldtest.Client
	controller actors.Ref
	pawn       *unit
	groups     []actors.Group
	point      actors.Vec3
	fixed      *actors.Vec3
	// seated says that it has a controller, viewing that the server sends to it,
	// embodied that it has had a pawn, and closed that the server has disconnected it.
	seated, viewing, embodied, closed bool
	// parting is why the simulation ends its connection, or nil.
	parting error
	// connected is when it began, and stalledUntil and faultUntil are when those end. All are steps.
	connected, stalledUntil, faultUntil int
	// delay is how many steps a calm link takes. embargoed holds the actors of
	// which it has lost reliable calls on purpose.
	delay     int
	embargoed map[actors.Ref]bool

	open  map[actors.Ref]*stay
	stays map[actors.Ref][]*stay
	all   []*stay

	// packets holds those that it was sent in this step, and permitted the canaries that they may hold.
	packets   [][]byte
	permitted map[string]bool
}

func (s *simulation) playerByID(id actors.PlayerID) *player {
	return s.players[slices.IndexFunc(s.players, func(p *player) bool { return p.ID == id })]
}

func (s *simulation) connect() {
	p := &player{
		connected: s.step, open: map[actors.Ref]*stay{}, stays: map[actors.Ref][]*stay{},
		permitted: map[string]bool{}, embargoed: map[actors.Ref]bool{},
	}
	game, err := side{s, p}.game()
	s.must(err)
	p.Client = s.match.Connect(fmt.Sprint("client", len(s.players)+1), client.Config{Game: game})
	p.Stalled = true // The simulation calls Update itself, once the model has caught up with the tick.
	s.digest(p.Link)
	p.Link.Observe(func(packet worldtest.Packet) {
		if !packet.Up {
			p.packets = append(p.packets, packet.Data)
		}
	})
	s.players = append(s.players, p)
	s.tell("%s connects", p.Name)
	if !s.plan.calm {
		s.changeWeather(p.Client)
		p.Link.Split(s.chance(0.15) && s.plan.rate <= 30)
		return
	}
	p.delay = pick(s.dice, 0, 1, 1, 1, 3)
	steady := emulate.Conditions{Delay: time.Duration(p.delay) * time.Second / time.Duration(s.plan.rate)}
	p.Link.SetConditions(steady, steady)
	p.Link.Split(s.plan.embargoes)
}

func (s *simulation) joined(who actors.Player) {
	p := s.playerByID(who.ID)
	p.controller, p.seated, p.viewing = who.Controller, true, true
	s.tell("%s joins with controller %d", p.Name, p.controller)
	s.countIf(len(s.units) > 2, joinedLate)
}

// parted checks why a connection has ended, as either end saw it.
func (s *simulation) parted(p *player, why error) {
	const handshake = 10 // Seconds, which the worst links can take.
	if p.parting == nil && p.controller == 0 && s.step-p.connected >= handshake*s.plan.rate {
		p.parting = reasons.Timeout
	}
	// A goodbye can be lost.
	if p.parting == nil || !errors.Is(why, p.parting) && !errors.Is(why, reasons.Disconnected) {
		s.failf("D3: the connection of %s ended with %v, and not %v", p.Name, why, p.parting)
	}
}

// disturb lets players come and go, and gives their links and frame loops trouble.
func (s *simulation) disturb() {
	present := slices.DeleteFunc(slices.Clone(s.players), func(p *player) bool { return p.parting != nil })
	if len(s.players) == 0 || len(present) < s.plan.players && s.chance(0.1) {
		s.connect()
	}
	for _, p := range s.players {
		if p.faultUntil == s.step {
			s.tell("%s's link heals", p.Name)
			pick(s.dice, p.Link.Heal, p.Link.HealReversed)()
		}
	}
	for _, p := range present {
		spell := s.step + 1 + s.IntN(pick(s.dice, s.plan.rate/3, s.plan.rate, 3*s.plan.rate))
		switch {
		case s.chance(0.002):
			s.count(left)
			s.tell("%s leaves", p.Name)
			p.parting = reasons.Left
			p.Close()
		case p.seated && s.chance(0.001):
			s.count(kicked)
			s.tell("%s is kicked", p.Name)
			p.parting = reasons.Kicked
			s.direct(func(ctx *actors.Context) error { return ctx.Kick(p.ID, "") })
		case s.plan.calm:
			if s.plan.embargoes && p.faultUntil < s.step && s.focus != nil && s.chance(0.02) {
				s.embargo(p, s.focus.id, s.step+8)
			}
		case s.chance(0.01):
			s.changeWeather(p.Client)
		case p.stalledUntil < s.step && s.chance(0.006):
			s.count(stalled)
			s.tell("%s stalls until step %d", p.Name, spell)
			if p.stalledUntil = spell; s.plan.limits.HeldBytes != 0 && s.plan.limits.DownBytesPerSecond == 0 {
				s.flood(p)
			}
		case p.faultUntil < s.step && s.chance(0.015):
			p.faultUntil = spell
			s.cut(p.Client, spell)
		}
	}
}

// embargo makes a calm link lose one actor's reliable calls until a step.
func (s *simulation) embargo(p *player, actor actors.Ref, until int) {
	s.tell("%s's link loses the reliable calls of actor %d", p.Name, actor)
	s.count(embargo)
	p.faultUntil, p.embargoed[actor] = until, true
	p.Link.Lose(func(packet worldtest.Packet) bool {
		return !packet.Up && slices.ContainsFunc(packet.Items, func(it worldtest.Item) bool {
			return it.Actor == actor && it.Kind == worldtest.KindCall && strings.Contains(it.Name, "Reliable")
		})
	})
}

func (st *stay) held() bool { return st.player.embargoed[st.unit.id] }

// checkPunctual requires of a calm link that no call waits, unless it is behind
// a lost one in its own channel's order (O3, O5).
func (s *simulation) checkPunctual(p *player) {
	for _, st := range p.all {
		if st.replica == nil || st.replica.gone {
			continue
		}
		for _, d := range st.down.calls {
			if st.held() && (!d.is(reliable) && d.is(ordered) || d.serial != 0 && !d.is(reliable)) {
				d.owed = false // A later call may pass it and make it stale, or its component may be held up.
			}
			if d.owed && !d.ran && s.step > d.step+p.delay && (!st.held() || !d.is(reliable)) {
				s.failf("O3, O5: %v has not run in %v, though nothing that it waits for is lost", d, st)
			}
		}
	}
}

// update runs a frame of a client's loop.
func (s *simulation) update(p *player, busy bool) {
	if p.stalledUntil > s.step || p.Err() != nil {
		return
	}
	if err := p.Update(); err != nil {
		s.parted(p, err)
		return
	}
	if s.plan.calm && p.parting == nil {
		s.checkPunctual(p)
	}
	if !busy || !s.chance(0.08*float64(s.plan.pace)) {
		return
	}
	here := slices.DeleteFunc(slices.Clone(p.all), func(st *stay) bool {
		return st.replica == nil || st.replica.gone || !st.frames[st.replica.role].owned && s.chance(0.7)
	})
	if len(here) > 0 {
		st := pick(s.dice, here...)
		for range 1 + s.IntN(3) {
			s.callFromClient(st)
		}
	}
}
