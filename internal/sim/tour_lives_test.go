package sim

import (
	"fmt"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/sim/tour"
)

func levelNames() []string { return []string{"", "harbour", "summit"} }

// game returns the tour for a client, or with nil for the server.
func (s *journey) game(v *visitor) *actors.Game {
	born := func(class string) life {
		l := life{sim: s, visitor: v, class: class}
		if v == nil && class != "Guide" {
			l.leg = s.leg()
		}
		return l
	}
	game, err := actors.NewGame(
		tour.GuideClass(func() *guide { return &guide{life: born("Guide")} }),
		tour.BoardClass(func() *board {
			if v == nil {
				s.beginLeg() // The game state is the first actor of a level.
			}
			return &board{life: born("Board")}
		}),
		tour.RefereeClass(func() *referee { return &referee{life: born("Referee"), away: map[*member]bool{}} }),
		tour.ChairClass(func() *chair { return &chair{life: born("Chair")} }),
		tour.BadgeClass(func() *badge { return &badge{life: born("Badge")} }),
		tour.CrateClass(func() *crate { return &crate{life: born("Crate")} }),
		tour.RunnerClass(func() *runner { return &runner{life: born("Runner"), ran: map[stepCall]bool{}} }),
		tour.DartClass(func() *dart { return &dart{life: born("Dart")} }),
	)
	s.must(err)
	var levels actors.Parts
	for _, name := range levelNames() {
		levels = append(levels, actors.Level{Name: name, Place: s.place})
	}
	game, err = game.With(levels...)
	s.must(err)
	return game
}

// life is one actor on one side. Every behaviour of the tour embeds it.
type life struct {
	sim *journey
	// visitor is nil on the server.
	visitor *visitor
	class   string
	id      actors.Ref
	// leg is nil for a game instance.
	leg          *leg
	begun, ended bool
	// behaviour is what embeds it, and original on a client the server's actor, if there is one.
	behaviour any
	original  *life
}

func (l *life) String() string {
	if l.visitor == nil {
		return fmt.Sprintf("the server's %s %d", l.class, l.id)
	}
	return fmt.Sprintf("%s's %s %d", l.visitor.label, l.class, l.id)
}

func (l *life) BeginPlay(ctx *actors.Context) {
	s := l.sim
	if l.begun {
		s.failf("A12: %v began twice", l)
	}
	l.begun, l.id = true, ctx.Self()
	l.behaviour, _ = actors.Behaviour[any](ctx)
	if l.visitor == nil {
		s.later(func() { s.lives[l.id], s.all = l, append(s.all, l) })
	} else if s.all = append(s.all, l); l.class != "Guide" {
		l.visitor.begin(ctx, l)
	}
	s.tell("%v begins", l)
	l.runs("BeginPlay")
}

func (l *life) EndPlay(_ *actors.Context, why actors.Reason) {
	l.runs("EndPlay")
	l.sim.tell("%v ends as %s", l, why)
	if l.ended = true; l.visitor != nil {
		delete(l.visitor.live, l.id)
	}
}

// runs checks that a callback lies within the actor's life, and within its level.
func (l *life) runs(callback string) {
	switch s := l.sim; {
	case !l.begun || l.ended:
		s.failf("A12: %s ran in %v, which has not begun or has ended", callback, l)
	case l.leg == nil:
	case l.visitor == nil && l.leg != s.leg(), l.visitor != nil && l.leg != l.visitor.leg:
		s.failf("G3: %s ran in %v, which is of %v, in another level", callback, l, l.leg)
	}
}

// enquiry is a call with a reply, from a client or a bot.
type enquiry struct {
	// asker is nil for a client's frame loop.
	asker           *life
	leg             *leg
	served, answers int
}

type enquirable interface {
	Enquire(ctx *actors.Context, args *tour.Mark, then func(*actors.Context, *tour.Mark, error))
}

// enquire makes a request. Only the test's goroutine calls it, or a callback for which that waits.
func (s *journey) enquire(ctx *actors.Context, asker *life, in *leg, of enquirable) {
	e, number := &enquiry{asker: asker, leg: in}, uint64(len(s.enquiries))
	s.enquiries = append(s.enquiries, e)
	s.tell("request %d is made of %T %[2]v", number, of)
	of.Enquire(ctx, &tour.Mark{Number: number}, func(_ *actors.Context, reply *tour.Mark, err error) {
		s.tell("request %d is answered: %v", number, err)
		if asker != nil {
			asker.runs("the answer to a request")
		}
		if e.answers++; e.answers > 1 || err == nil && (reply.Number != number || e.served == 0) {
			s.failf("R6: request %d got %v as answer %d, and ran %d times", number, reply, e.answers, e.served)
		}
		s.countIf(err == nil, replied)
		s.countIf(err != nil, enquiryFailed)
	})
}

// serve answers a request at once, some ticks later, or never.
func (l *life) serve(ctx *actors.Context, m *tour.Mark, reply actors.Reply[*tour.Mark]) {
	l.runs("OnEnquire")
	e := l.sim.enquiries[m.Number]
	if e.served++; e.served > 1 || e.leg != l.leg {
		l.sim.failf("O1, G3: request %d, made in %v, has run %d times in %v", m.Number, e.leg, e.served, l)
	}
	send := func(ctx *actors.Context) { _ = reply.Send(ctx, m) } // The asker checks what it gets.
	switch {
	case m.Number%29 == 28:
	case m.Number%2 == 0:
		send(ctx)
	default:
		ctx.AfterTicks(int(m.Number%13), send)
	}
}
