package state_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/state/statepb"
	"github.com/troupe-net/troupe/world/worldtest"
)

func TestA14_ViewsShowTheLastPublishedFrameAndCannotChangeIt(t *testing.T) {
	m := start(t)
	r := m.server.spawn(func(s *pb.Thing) { s.A, s.Pair = 1, &pb.Pair{X: 1} })
	g := m.addGear(r, 3, 1)
	read := func() (values []int64) {
		m.Do(func(ctx *actors.Context) {
			view, ok := r.Read(ctx)
			part, found := g.Read(ctx)
			if ok && found {
				values = []int64{view.GetA(), view.GetPair().X, int64(view.Position.X), part.GetLevel()}
				view.GetPair().X = 99
			}
		})
		return values
	}
	assert.Nil(t, read(), "it is not published yet")
	m.Tick(1)
	m.On(r.Ref, func(ctx *actors.Context) {
		self(ctx).State.A, self(ctx).State.Pair.X, pb.GearOf(ctx, 3).State.Level = 2, 2, 2
		ctx.SetPosition(actors.Vec3{X: 2})
	})
	assert.Equal(t, []int64{1, 1, 0, 1}, read())
	m.Tick(1)
	assert.Equal(t, []int64{2, 2, 2, 2}, read())
	assert.Equal(t, []int64{2, 2, 2, 2}, read())
}

func TestA14_MessagesAreCopiedAndArriveInOrderWithinTheTick(t *testing.T) {
	m := start(t)
	from, to := m.server.spawn(nil), m.server.spawn(nil)
	m.quiesce()
	m.server.during("Note", func(ctx *actors.Context) { assert.Equal(t, from.Ref, ctx.Sender()) })
	var sentAt uint64
	m.On(from.Ref, func(ctx *actors.Context) {
		ctx.AfterTicks(1, func(ctx *actors.Context) {
			sentAt = ctx.Tick()
			n := &pb.Note{Text: "one", Numbers: []int64{1}}
			ctx.Send(to.Ref, n)
			n.Text = "two"
			ctx.Send(to.Ref, n)
			n.Numbers[0] = 99
		})
	})
	m.Tick(3)
	require.Equal(t, []string{"Note one", "Note two"}, m.server.story(to.Ref))
	assert.Equal(t, []int64{1}, m.server.thing(to).heard.Numbers)
	assert.Equal(t, sentAt, m.server.entries[1].tick)
}

func TestA14_AnUndeliverableMessageReturns(t *testing.T) {
	m := start(t, func(c *worldtest.Config) { c.World.Limits.Mailbox = 4 })
	for _, s := range []*side{m.server, m.join("ann").side} {
		from, gone, busy := s.spawn(nil), s.spawn(nil), s.spawn(nil)
		var deaf pb.RockRef
		s.do(func(ctx *actors.Context) {
			deaf = pb.SpawnRock(ctx, nil)
			assert.NoError(t, ctx.Destroy(gone.Ref))
		})
		s.on(from.Ref, func(ctx *actors.Context) {
			ctx.Send(gone.Ref, note("a"))
			ctx.Send(0, note("b"))
			ctx.Send(deaf.Ref, note("c"))
		})
		want := []string{fmt.Sprintf("Undelivered %d a no_actor", gone.Ref), "Undelivered 0 b no_actor", fmt.Sprintf("Undelivered %d c no_handler", deaf.Ref)}
		assert.ElementsMatch(t, want, s.texts("Undelivered"), s.name)
		if s == m.server {
			s.on(from.Ref, func(ctx *actors.Context) {
				for i := range 5 {
					ctx.Send(busy.Ref, note(fmt.Sprint(i)))
				}
			})
			assert.Len(t, s.find("Note"), 4)
			assert.Contains(t, s.texts("Undelivered"), fmt.Sprintf("Undelivered %d 4 mailbox_full", busy.Ref))
		}
	}
}

func TestA14_AskGetsExactlyOneAnswer(t *testing.T) {
	for _, c := range []struct {
		name, question string
		then           func(m *match, r pb.ThingRef)
		want           string
	}{
		{"at once", "hello", nil, "re hello"},
		{"twice", "twice", nil, "first"},
		{"refused", "refuse", nil, "error refused"},
		{"panic", "panic", nil, "error actor_panicked"},
		{"never", "later", nil, "error timeout"},
		{"later", "later", (*match).answerOwed, "at last"},
		{"destroyed", "later", func(m *match, r pb.ThingRef) { m.destroy(r.Ref) }, "error no_actor"},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := start(t, func(c *worldtest.Config) { c.AllowPanics, c.World.Limits.Reply = true, time.Second })
			from, to := m.server.spawn(nil), m.server.spawn(nil)
			m.On(from.Ref, func(ctx *actors.Context) { to.AskQuery(ctx, &pb.Query{Text: c.question}, m.server.answer()) })
			if m.Tick(5); c.then != nil {
				c.then(m, to)
			}
			m.Tick(90)
			assert.Equal(t, []string{"BeginPlay", "Answer " + c.want}, m.server.story(from.Ref))
		})
	}
}

func (m *match) answerOwed(r pb.ThingRef) {
	m.succeed(r.Ref, func(ctx *actors.Context) error { return self(ctx).owed[0].Send(ctx, note("at last")) })
}

func TestA14_AskOfTheWrongActorFails(t *testing.T) {
	m := start(t)
	m.Do(func(ctx *actors.Context) {
		pb.ThingRef{}.AskQuery(ctx, &pb.Query{}, m.server.answer())
		pb.ThingRef{Ref: pb.SpawnRock(ctx, nil).Ref}.AskQuery(ctx, &pb.Query{}, m.server.answer())
	})
	m.Tick(3)
	assert.Equal(t, []string{"Answer error no_actor", "Answer error no_handler"}, m.server.texts("Answer"))
}

// expectFair runs races of three, whose texts start with prefix, and expects each to win about a third.
func expectFair(t *testing.T, m *match, prefix string, race func()) {
	const races = 300
	wins := map[string]int{}
	for i := range races {
		m.server.entries = nil
		race()
		m.Tick(6 + 6*(i%2)) // A plain rotation by tick would give every race to one runner.
		runners := m.server.find(prefix)
		require.Len(t, runners, 3)
		require.Equal(t, runners[0].tick, runners[2].tick, "it is no tie")
		wins[runners[0].text]++
	}
	require.Len(t, wins, 3)
	for runner, n := range wins {
		assert.InDelta(t, races/3, n, 35, runner)
	}
}

func TestA14_TiesBetweenActorsFavourNone(t *testing.T) {
	m := start(t)
	prize, runners := m.server.spawn(nil), []pb.ThingRef{m.server.spawn(nil), m.server.spawn(nil), m.server.spawn(nil)}
	expectFair(t, m, "Note", func() {
		for _, r := range runners {
			m.On(r.Ref, func(ctx *actors.Context) {
				ctx.AfterTicks(1, func(ctx *actors.Context) { ctx.Send(prize.Ref, note(fmt.Sprint(r))) })
			})
		}
	})
}

func TestA14_TiesBetweenPlayersFavourNone(t *testing.T) {
	m := start(t)
	prize, runners := m.server.spawn(nil), []*player{m.join("ann"), m.join("bob"), m.join("cy")}
	m.Tick(90)
	expectFair(t, m, "Open", func() {
		for _, p := range runners {
			p.do(func(ctx *actors.Context) { assert.NoError(t, prize.Open(ctx, note(p.name))) })
		}
	})
}

func TestA14_TimersCountTicksAndEndWithTheirActor(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	m.Tick(60)
	for _, s := range []*side{m.server, ann.side} {
		r := s.spawn(nil)
		s.on(r.Ref, func(ctx *actors.Context) {
			ctx.AfterTicks(1, func(ctx *actors.Context) {
				begun := ctx.Tick()
				fire := func(name string) func(*actors.Context) {
					return func(ctx *actors.Context) { s.record(ctx, "Timer", name, ctx.Tick()-begun) }
				}
				ctx.AfterTicks(0, fire("soon"))
				ctx.After(100*time.Millisecond, fire("once"))
				every := ctx.EveryTicks(2, fire("every"))
				cancelled := ctx.AfterTicks(1, fire("cancelled"))
				assert.Equal(t, []bool{true, false}, []bool{ctx.Cancel(cancelled), ctx.Cancel(cancelled)})
				ctx.AfterTicks(5, func(ctx *actors.Context) { assert.True(t, ctx.Cancel(every)) })
				ctx.AfterTicks(9, func(ctx *actors.Context) { assert.NoError(t, ctx.Destroy(r.Ref)) })
				ctx.AfterTicks(9, fire("too late"))
			})
		})
		m.Tick(20)
		assert.Equal(t, []string{"Timer soon 1", "Timer every 2", "Timer once 3", "Timer every 4"}, s.texts("Timer"), s.name)
	}
}

func TestA14_SlowWorkReturnsAsACallbackWhileTicksGoOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := start(t, func(c *worldtest.Config) { c.AllowPanics = true })
		for _, s := range []*side{m.server, m.join("ann").side} {
			r, gone, release := s.spawn(nil), s.spawn(nil), make(chan struct{})
			work := func(actor pb.ThingRef, result func() (int, error)) {
				s.on(actor.Ref, func(ctx *actors.Context) {
					actors.Go(ctx, func(context.Context) (int, error) { <-release; return result() },
						func(ctx *actors.Context, n int, err error) {
							s.record(ctx, "Result", n, err != nil, errors.Is(err, reasons.ActorPanicked), ctx.Self() == r.Ref)
						})
				})
			}
			work(r, func() (int, error) { return 1, nil })
			work(r, func() (int, error) { return 2, errors.New("no database") })
			work(r, func() (int, error) { panic("in the driver") })
			work(gone, func() (int, error) { return 4, nil })
			assert.NoError(t, s.try(gone.Ref, func(ctx *actors.Context) error { return ctx.Destroy(gone.Ref) }))
			m.Tick(10)
			assert.Empty(t, s.find("Result"))
			close(release)
			synctest.Wait()
			m.Tick(2)
			assert.ElementsMatch(t, []string{"Result 1 false false true", "Result 2 true false true", "Result 0 true true true"}, s.texts("Result"), s.name)
		}
	})
}

func TestA14_SlowWorkIsCancelledWhenTheMatchEnds(t *testing.T) {
	m := start(t)
	cancelled := make(chan error, 1)
	m.Do(func(ctx *actors.Context) {
		actors.Go(ctx, func(work context.Context) (int, error) {
			<-work.Done()
			cancelled <- work.Err()
			return 0, nil
		}, func(*actors.Context, int, error) { t.Error("a callback ran after the match") })
	})
	m.World.End("")
	m.Tick(5)
	assert.ErrorIs(t, <-cancelled, context.Canceled)
}
