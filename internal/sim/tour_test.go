package sim

import (
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/worldtest"
)

// tourPlan is the kind of tour that a seed plays.
type tourPlan struct {
	rate, steps, visitors, crates int
	// calm says that links only delay. clean says that nothing else disturbs a
	// prediction either, so that none may be corrected.
	calm, clean bool
	// The chances, in each step, of a travel, of trouble with each connection,
	// and of the server's meddling with a pawn.
	travel, trouble, meddling float64
	// dartTicks is how long a dart flies, and ownEnd says that a stand-in then ends by itself.
	dartTicks int
	ownEnd    bool
	// first is the level in which the match starts.
	first     string
	limits    world.Limits
	scheduler world.Scheduler
}

// journey is one seed's tour, and the model that it is checked against. The
// game mode's callbacks keep members. Those of other actors on the server
// change only their own records, or go through later.
type journey struct {
	*trial
	plan tourPlan
	// busy says that players still act.
	busy bool
	// slowUntil is the step at which the server has its pace again.
	slowUntil int

	// legs holds each stay of the match in a level.
	legs []*leg
	// lives holds the server's actors, and all those and every client's.
	lives map[actors.Ref]*life
	all   []*life

	visitors []*visitor
	// members holds the players between PostLogin and Logout, and alumni all who ever were.
	members map[actors.PlayerID]*member
	alumni  []*member
	// hosted holds the players between OnJoin and OnLeave.
	hosted map[actors.PlayerID]bool
	// quitters holds the names of those who may have ended their own stay, and banished those who were kicked.
	quitters  map[string]bool
	banished  map[actors.PlayerID]bool
	enquiries []*enquiry
}

func (s *journey) makePlan() {
	seconds := func(among ...float64) time.Duration {
		return time.Duration(pick(s.dice, among...) * float64(time.Second))
	}
	p := tourPlan{
		rate: pick(s.dice, 10, 30, 30, 30, 60), steps: 100 + s.IntN(200), visitors: 1 + s.IntN(3), crates: s.IntN(7), calm: s.chance(0.35),
		travel: pick(s.dice, 0, 0.005, 0.01, 0.03), trouble: pick(s.dice, 0, 0.01, 0.02, 0.04), meddling: pick(s.dice, 0, 0.02, 0.1, 0.3),
		dartTicks: pick(s.dice, 1, 4, 12, 40), ownEnd: s.chance(0.5), first: pick(s.dice, levelNames()...),
		limits: world.Limits{Timeout: seconds(2, 2, 10), ReconnectGrace: seconds(-1, 0.5, 2, 2, 6), Reply: seconds(3, 6), Load: seconds(3, 8)},
	}
	if p.clean = p.calm && s.chance(0.5); p.clean {
		p.meddling = 0
	}
	if s.chance(0.05) {
		p.steps *= 4
	}
	if s.chance(0.15) {
		p.scheduler = world.Parallel
	}
	if !p.calm && s.chance(0.15) {
		s.count(tightBudget)
		p.limits.DownBytesPerSecond = pick(s.dice, 2000, 5000)
	}
	s.plan = p
}

// simulateTour plays a seed of the tour.
func simulateTour(tr *trial) {
	s := &journey{
		trial: tr, busy: true, lives: map[actors.Ref]*life{}, members: map[actors.PlayerID]*member{},
		hosted: map[actors.PlayerID]bool{}, quitters: map[string]bool{}, banished: map[actors.PlayerID]bool{},
	}
	s.makePlan()
	s.tell("the plan is %+v", s.plan)
	s.match = worldtest.New(s.t, worldtest.Config{
		Seed: s.seed, FirstTick: s.nearWrap(), FirstPacket: s.nearWrap(), Logger: s.logger(),
		World: world.Config{
			Game: s.game(nil), Level: s.plan.first, TickRate: s.plan.rate, Limits: s.plan.limits, Scheduler: s.plan.scheduler,
		},
		OnJoin:  func(who actors.Player) { s.later(func() { s.host(who) }) },
		OnLeave: func(who actors.Player, _ error) { s.later(func() { delete(s.hosted, who.ID) }) },
	})
	for s.step < s.plan.steps && s.failure == "" {
		s.advance()
	}
	s.heal()
	s.finish()
}

// advance runs a step: actions, the server's tick, and the clients' frames.
func (s *journey) advance() {
	if s.step++; s.step == s.slowUntil {
		s.tell("the server has its pace again")
		s.match.Slow(s.plan.rate)
	}
	if s.busy {
		s.disturb()
		s.act()
	}
	s.match.Tick(1)
	s.catchUp()
	for _, v := range s.visitors {
		v.update()
	}
}

// do runs fn on the server, once that has handled what the last tick left over.
func (s *journey) do(fn func(ctx *actors.Context)) {
	s.match.Do(func(*actors.Context) {})
	s.catchUp()
	s.match.Do(fn)
	s.catchUp()
}

// heal mends all, and requires whoever is still there, and one who comes only now, to catch up.
func (s *journey) heal() {
	s.tell("all heals")
	s.busy = false
	s.match.Slow(s.plan.rate)
	for _, v := range s.present() {
		v.Link.Heal()
		if v.stalledUntil = 0; !s.plan.calm {
			v.Link.SetConditions(emulate.Conditions{}, emulate.Conditions{})
		}
		if v.severed {
			v.redial()
		}
	}
	s.connect(s.newName(), fate{})
	const patience = 60 // Seconds.
	deadline := s.step + patience*s.plan.rate
	for calm := 0; calm < quiet && s.failure == ""; {
		for range s.plan.rate / 2 {
			s.advance()
		}
		if lack := s.lack(); lack == "" {
			calm++
		} else if calm = 0; s.step > deadline {
			s.failf("the tour has not converged %d s after all healed: %s", patience, lack)
		}
	}
}

// finish ends the match, and checks that all which began has ended.
func (s *journey) finish() {
	drops := s.match.Drops()
	for _, reason := range []actors.Reason{
		reasons.BadValue, reasons.Unknown, reasons.Cycle, reasons.TooLarge, reasons.WrongClass, reasons.NoHandler, reasons.ActorPanicked,
		reasons.NotPredicted, reasons.NoLevel, reasons.ProtocolViolation, reasons.RateLimited, reasons.MailboxFull,
	} {
		if drops[reason] > 0 {
			s.failf("D1: %s was reported %d times, with no cause", reason, drops[reason])
		}
	}
	s.countIf(drops[reasons.InputLate] > 0, inputWasLate)
	s.tell("the match ends")
	for _, v := range s.visitors {
		v.excuses[reasons.MatchEnded] = true
	}
	s.match.World.End("")
	for deadline := s.step + 15*s.plan.rate; len(s.present()) > 0 || s.match.World.Err() == nil; s.advance() {
		if s.step > deadline {
			s.failf("D3: the match or one of its clients has not ended")
			return
		}
	}
	for _, l := range s.all {
		if !l.ended {
			s.failf("A12: %v began, and never ended", l)
		}
	}
	for id := range s.hosted {
		s.failf("OnJoin ran for player %d, and OnLeave never did", id)
	}
}

func (s *journey) host(who actors.Player) {
	if s.hosted[who.ID] {
		s.failf("OnJoin ran twice for player %d", who.ID)
	}
	s.hosted[who.ID] = true
}
