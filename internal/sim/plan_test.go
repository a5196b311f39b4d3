package sim

import (
	"slices"
	"time"

	"github.com/troupe-net/troupe/world"
)

// plan is the kind of match that a seed plays.
type plan struct {
	rate, steps, units, players int
	// pace is the most actions in a step, and actions those to choose from, repeated by weight.
	pace    int
	actions []func(*simulation, *unit)
	// runner says that the oldest actor changes in every step.
	runner bool
	// large is how likely a blob is to need several packets.
	large float64
	// calm says that links only delay, and that all fits one packet. Every call
	// then runs, on time and in the order that it was sent.
	calm bool
	// embargoes says that calm links do at times lose one actor's reliable calls.
	embargoes              bool
	limits                 world.Limits
	scheduler              world.Scheduler
	firstTick, firstPacket uint64
}

func (s *simulation) makePlan() {
	p := plan{
		rate: pick(s.dice, 10, 30, 30, 30, 60), steps: 60 + s.IntN(120), units: 2 + s.IntN(9), players: 1 + s.IntN(4),
		pace: pick(s.dice, 1, 3, 5, 8), runner: s.chance(0.35), calm: s.chance(0.18), embargoes: s.chance(0.5), firstTick: s.nearWrap(), firstPacket: s.nearWrap(),
		// An answer that is lost must not pass for one that timed out.
		limits: world.Limits{Reply: time.Hour},
	}
	if s.chance(0.04) {
		p.steps *= 5
	}
	if s.chance(0.04) {
		p.units = 40
	}
	if s.chance(0.15) {
		p.scheduler = world.Parallel
	}
	if !p.calm {
		p.large = pick(s.dice, 0, 0, 0.2, 0.6)
		if s.chance(0.3) {
			s.count(tightBudget)
			p.limits.DownBytesPerSecond = pick(s.dice, 2000, 5000, 12000)
		}
		if s.chance(0.2) {
			p.limits.StateBytes, p.limits.CallBytes, p.limits.HeldBytes = 32<<10, 32<<10, 64<<10
		}
	}
	// Each seed leaves out some kinds of action and favours others.
	for _, a := range []struct {
		weight int
		do     func(*simulation, *unit)
	}{
		{20, (*simulation).write}, {20, (*simulation).callFromServer}, {12, (*simulation).move}, {8, (*simulation).configure},
		{6, (*simulation).refit}, {5, (*simulation).handOver}, {5, (*simulation).restrict}, {3, (*simulation).possess},
		{3, (*simulation).regard}, {2, (*simulation).attach}, {2, (*simulation).destroy}, {1, (*simulation).tearOff},
	} {
		p.actions = append(p.actions, slices.Repeat([]func(*simulation, *unit){a.do}, a.weight*pick(s.dice, 0, 1, 1, 1, 3))...)
	}
	p.actions = append(p.actions, (*simulation).write)
	s.plan = p
}
