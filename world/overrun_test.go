package world_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/world"
)

// gate blocks game code until it is opened, or the test ends.
type gate chan struct{}

func newGate(t *testing.T) gate {
	g := make(gate)
	t.Cleanup(g.open)
	return g
}

func (g gate) open() {
	select {
	case <-g:
	default:
		close(g)
	}
}

// block makes a Thing wait at a gate, and then change its state.
func (m *match) block(thing actors.Ref) gate {
	g := newGate(m.stage.t)
	m.next(thing, func(ctx *actors.Context, p *delivery.Puppet) {
		<-g
		p.State.N = -1
		delivery.SpawnBeacon(ctx, nil)
	})
	m.stage.tick(3)
	return g
}

// watch returns where the reason for an actor's end will be.
func (m *match) watch(thing actors.Ref) *actors.Reason {
	why := new(actors.Reason)
	m.on(m.thing(), func(ctx *actors.Context, _ *delivery.Puppet) {
		ctx.Watch(thing, func(_ *actors.Context, reason actors.Reason) { *why = reason })
	})
	return why
}

func TestD4_ABlockedActorMissesTicksAndItsTurnCommitsWholeLater(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		m, other := s.start(world.Config{}), s.start(world.Config{})
		g := m.join("ann")
		before, slow, after, elsewhere := m.ticker(), m.ticker(), m.ticker(), other.ticker()
		blocker := newGate(t)
		var child actors.Ref
		m.next(slow, func(ctx *actors.Context, p *delivery.Puppet) {
			p.State.N = 1
			assert.NoError(t, p.AllReliable(ctx, &delivery.Note{Label: "first half"}))
			<-blocker
			p.State.List = []int64{2}
			assert.NoError(t, p.AllReliable(ctx, &delivery.Note{Label: "second half"}))
			child = delivery.SpawnThing(ctx, nil).Ref
		})
		s.tick(3)
		m.Forget()
		other.Forget()
		var spawned []actors.Ref
		for range rate {
			m.on(after, func(ctx *actors.Context, _ *delivery.Puppet) {
				view, ok := delivery.ThingRef{Ref: slow}.Read(ctx)
				assert.True(t, ok && view.GetN() == 0, "others read its last published state")
				spawned = append(spawned, delivery.SpawnThing(ctx, nil).Ref)
			})
			s.tick(1)
		}
		m.on(before, func(ctx *actors.Context, _ *delivery.Puppet) { ctx.Send(slow, &delivery.Note{Label: "kept for it"}) })
		assert.Len(t, m.Ran(before), rate)
		assert.Len(t, m.Ran(after), rate)
		assert.Len(t, other.Ran(elsewhere), rate)
		assert.Empty(t, m.Ran(slow))
		assert.Equal(t, []string{"begin"}, g.Ran(slow))
		assert.Equal(t, map[actors.Reason]uint64{reasons.Overrun: 1}, m.Drops())

		blocker.open()
		s.tick(5)
		assert.Equal(t, []string{"begin", "first half", "second half", "n=1"}, g.Ran(slow))
		events := g.Events(slow)
		assert.Equal(t, events[1].Tick, events[3].Tick)
		assert.Equal(t, []int64{2}, g.state(slow).List)
		assert.NotNil(t, g.state(child))
		assert.NotContains(t, spawned, child)
		assert.Len(t, m.Ran(slow, "kept for it"), 1)
		assert.InDelta(t, 5, len(m.Ran(slow, "tick")), 1, "it ticks again, and makes up for none")
	})
}

func TestD4_TheDeadlineTimesOneCallbackAndNeverTheTick(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		m := s.start(world.Config{})
		thing := m.thing()
		m.React(func(*actors.Context, delivery.Event) { time.Sleep(10 * time.Millisecond) })
		m.next(m.thing(), func(ctx *actors.Context, _ *delivery.Puppet) {
			for range 20 {
				ctx.Send(thing, &delivery.Note{Label: "slowish"})
			}
		})
		s.tick(rate)
		assert.Len(t, m.Ran(thing, "slowish"), 20)
		assert.Empty(t, m.Drops())
	})
}

func TestD4_ABlockedIsRelevantForKeepsItsLastVerdict(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		m := s.start(world.Config{})
		g, lively, blocker := m.join("ann"), m.ticker(), newGate(t)
		m.Judge(func(*actors.Context, actors.Player, actors.Vec3) bool { return true })
		var spy actors.Ref
		m.on(lively, func(ctx *actors.Context, _ *delivery.Puppet) { spy = delivery.SpawnSpy(ctx, nil).Ref })
		s.tick(1)
		m.Judge(func(*actors.Context, actors.Player, actors.Vec3) bool {
			<-blocker
			return false
		})
		m.Forget()
		s.tick(3 * rate)
		assert.Len(t, m.Ran(lively), 3*rate)
		assert.Contains(t, g.Actors(), spy)
		blocker.open()
		s.tick(rate + 2)
		assert.NotContains(t, g.Actors(), spy)
	})
}

func TestD4_ManyBlockedActorsDoNotStopTheMatch(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		m := s.start(world.Config{})
		blocker := newGate(t)
		for range 50 {
			m.next(m.thing(), func(*actors.Context, *delivery.Puppet) { <-blocker })
		}
		lively := m.ticker()
		s.tick(rate)
		m.Forget()
		s.tick(rate)
		assert.Len(t, m.Ran(lively), rate)
		assert.EqualValues(t, 50, m.Drops()[reasons.Overrun])
	})
}

func TestD4_ABlockedActorIsEndedWhenItsMailboxFills(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		m := s.start(world.Config{Limits: world.Limits{Mailbox: 10}})
		g, slow := m.join("ann"), m.thing()
		why := m.watch(slow)
		blocker := m.block(slow)
		send := func(n int) {
			m.on(g.pawn, func(ctx *actors.Context, _ *delivery.Puppet) {
				for range n {
					ctx.Send(slow, &delivery.Note{Label: "mail"})
				}
			})
			s.tick(2)
		}
		send(9)
		assert.Empty(t, *why)
		send(2)
		assert.Equal(t, reasons.ActorStuck, *why)
		assert.Equal(t, map[actors.Reason]uint64{reasons.Overrun: 1, reasons.MailboxFull: 1, reasons.ActorStuck: 1, reasons.NoActor: 10}, m.Drops())

		had := g.Actors()
		blocker.open()
		s.tick(3)
		assert.Equal(t, []string{"begin", "end:destroyed"}, g.Ran(slow))
		assert.Equal(t, had, g.Actors(), "what it does after its end has no effect")
		assert.Empty(t, m.Ran(slow, "mail"))
	})
}

func TestD4_DestroyingABlockedActorDoesNotWaitForIt(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		m := s.start(world.Config{})
		g, slow := m.join("ann"), m.thing()
		m.block(slow)
		m.on(g.pawn, func(ctx *actors.Context, _ *delivery.Puppet) { assert.NoError(t, ctx.Destroy(slow)) })
		s.tick(rate + 2)
		assert.Nil(t, g.state(slow))
	})
}

func TestD4_AMatchsEndDoesNotWaitForABlockedActor(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		m := s.start(world.Config{})
		g, inEndPlay := m.join("ann"), m.thing()
		blocker := m.block(m.thing())
		m.React(func(_ *actors.Context, e delivery.Event) {
			if e.Actor == inEndPlay {
				<-blocker
			}
		})
		m.End("over")
		s.tick(rate)
		assert.ErrorIs(t, m.Err(), reasons.MatchEnded)
		assert.ErrorIs(t, g.Err(), reasons.MatchEnded)
		assert.Len(t, m.Ran(g.pawn, "end:match_ended"), 1)
	})
}

func TestD4_ADoThatBlocksReturnsAndLeavesTheMatchTicking(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		m := s.start(world.Config{})
		lively, blocker, result := m.ticker(), newGate(t), make(chan error, 1)
		go func() { result <- m.Do(func(*actors.Context) { <-blocker }) }()
		s.tick(rate)
		assert.ErrorIs(t, <-result, reasons.Overrun)
		assert.Len(t, m.Ran(lively, "tick"), rate)
		blocker.open()
		s.tick(2)
		assert.NotZero(t, m.thing())
	})
}

func TestD4_GoexitInGameCodeEndsThatActorAlone(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		m := s.start(world.Config{})
		g := m.join("ann")
		inTimer, inMessage, inRun, lively := m.thing(), m.thing(), m.thing(), m.ticker()
		whys := []*actors.Reason{m.watch(inTimer), m.watch(inMessage), m.watch(inRun)}
		s.tick(1)
		m.Forget()
		m.React(func(_ *actors.Context, e delivery.Event) {
			if e.What == "exit" {
				runtime.Goexit()
			}
		})
		m.next(inTimer, func(ctx *actors.Context, _ *delivery.Puppet) { runtime.Goexit() })
		m.next(lively, func(ctx *actors.Context, _ *delivery.Puppet) {
			ctx.Send(inMessage, &delivery.Note{Label: "exit"})
			ctx.Send(inMessage, &delivery.Note{Label: "never"})
		})
		assert.ErrorIs(t, m.On(inRun, func(*actors.Context) { runtime.Goexit() }), reasons.ActorPanicked)
		s.tick(rate)
		for i, thing := range []actors.Ref{inTimer, inMessage, inRun} {
			assert.Equal(t, reasons.ActorPanicked, *whys[i])
			assert.Nil(t, g.state(thing))
		}
		assert.Equal(t, []string{"exit"}, m.Ran(inMessage))
		assert.Len(t, m.Ran(lively), rate)
		lines := s.logs.FilterMessage("game code panicked").All()
		require.Len(t, lines, 3)
		assert.Contains(t, lines[0].ContextMap()["panic"], "runtime.Goexit")
	})
}

func TestD4_AWorldThatDoesNotAnswerEndsAsStalled(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		blocker, hang, left := newGate(t), false, make(chan error, 1)
		s.onLeave = func(_ actors.Player, why error) { left <- why }
		m := s.start(world.Config{
			OnTick: func(world.TickReport) {
				if hang {
					<-blocker
				}
			},
		})
		s.onLeave = nil
		other := s.start(world.Config{})
		g, elsewhere := m.join("ann"), other.ticker()
		m.ticker()
		hang = true
		s.tick(10*rate - 1)
		require.NoError(t, m.Err())
		waiting := make(chan error, 1)
		go func() { waiting <- m.Do(func(*actors.Context) {}) }()
		s.tick(3)
		assert.ErrorIs(t, m.Err(), reasons.MatchStalled)
		assert.ErrorIs(t, g.Err(), reasons.MatchStalled)
		assert.ErrorIs(t, <-waiting, reasons.MatchStalled)
		assert.Len(t, other.Ran(elsewhere, "tick"), 10*rate+2)

		blocker.open()
		assert.ErrorIs(t, <-left, reasons.MatchStalled)
	})
}

func TestD4_APauseOfTheWholeProcessStallsNoMatch(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		m := s.start(world.Config{})
		m.next(m.thing(), func(*actors.Context, *delivery.Puppet) { time.Sleep(time.Minute + watchInterval) })
		for range 2 {
			m.driver.Pulse(time.Now())
		}
		time.Sleep(time.Minute) // The watchdog stands still too, as at a debugger's breakpoint.
		m.driver.Watch(time.Now())
		s.tick(rate)
		assert.NoError(t, m.Err())
	})
}
