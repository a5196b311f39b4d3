package state_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/state/statepb"
	"github.com/troupe-net/troupe/world/worldtest"
)

type stub = func(*actors.Context, *pb.Note) error

// callable is a thing or a gear.
type callable interface {
	Local(*actors.Context, *pb.Note) error
	Multicast(*actors.Context, *pb.Note) error
	Server(*actors.Context, *pb.Note) error
	Client(*actors.Context, *pb.Note) error
	Players(*actors.Context, *pb.Note) error
}

func callsOn(c callable) map[string]stub {
	return map[string]stub{"Local": c.Local, "Multicast": c.Multicast, "Server": c.Server, "Client": c.Client, "Players": c.Players}
}

func TestR1_TheTablesHoldForActorsAndComponents(t *testing.T) {
	const everyone = "server ann bob"
	for _, row := range []struct {
		caller, owner string
		// where names the sides that run each call, and after a slash the reason that is reported.
		where [5]string
	}{
		{"server", "ann", [5]string{"server", everyone, "server", "ann", "ann bob"}},
		{"server", "server", [5]string{"server", everyone, "server", "server/no_owner", "ann bob"}},
		{"server", "nobody", [5]string{"server", everyone, "server", "server/no_owner", "ann bob"}},
		{"ann", "ann", [5]string{"ann", "ann", "server", "ann", "/not_authority"}},
		{"ann", "bob", [5]string{"ann", "ann", "/not_owner", "ann", "/not_authority"}},
		{"ann", "server", [5]string{"ann", "ann", "/not_owner", "ann", "/not_authority"}},
		{"ann", "nobody", [5]string{"ann", "ann", "/not_owner", "ann", "/not_authority"}},
	} {
		t.Run(row.caller+" calls what "+row.owner+" owns", func(t *testing.T) {
			m := start(t)
			ann, bob, other := m.join("ann"), m.join("bob"), m.server.spawn(nil)
			owner := map[string]actors.Ref{"ann": ann.controller(), "bob": bob.controller(), "server": other.Ref}[row.owner]
			caller := map[string]*side{"server": m.server, "ann": ann.side}[row.caller]
			r := m.server.spawn(nil, actors.OwnedBy(owner))
			for _, target := range []callable{r, m.addGear(r, 5, 0)} {
				for _, from := range []pb.ThingRef{r, other} {
					for i, name := range []string{"Local", "Multicast", "Server", "Client", "Players"} {
						m.quiesce()
						where, reason, _ := strings.Cut(row.where[i], "/")
						drops, about := m.Drops(), fmt.Sprintf("%s on %T, own actor: %t", name, target, from == r)
						err := caller.try(from.Ref, func(ctx *actors.Context) error { return callsOn(target)[name](ctx, note("x")) })
						m.Tick(10)
						assert.Equal(t, where, strings.Join(m.ran(name+" x"), " "), about)
						if reason == "" {
							assert.NoError(t, err, about)
						} else if drops[actors.Reason(reason)]++; from == r || where == "" {
							assert.ErrorIs(t, err, actors.Reason(reason), about)
						}
						assert.Equal(t, drops, m.Drops(), about)
					}
				}
			}
		})
	}
}

func TestR1_ASideWithNoHandlerRunsNothing(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.server.spawn(nil)
	m.quiesce()
	m.succeed(r.Ref, func(ctx *actors.Context) error { return errors.Join(r.Unheard(ctx), r.Multicast(ctx, note("next"))) })
	m.Converge()
	assert.Equal(t, []string{"Multicast next"}, ann.story(r.Ref))
	assert.Equal(t, []string{"Multicast next"}, m.server.story(r.Ref))
}

func TestR1_ACallRunsAtOnceOnTheCallersActorAndNextRoundOnAnother(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	own, other := m.server.spawn(nil), m.server.spawn(nil)
	g := m.addGear(own, 0, 0)
	m.quiesce()
	for _, s := range []*side{m.server, ann.side} {
		s.on(own.Ref, func(ctx *actors.Context) {
			ctx.AfterTicks(1, func(ctx *actors.Context) {
				n := note("other")
				assert.NoError(t, errors.Join(other.Local(ctx, n), self(ctx).Local(ctx, note("own")), g.Local(ctx, note("gear"))))
				n.Text = "changed"
				s.record(ctx, "Returned")
			})
		})
		m.Tick(3)
		require.Equal(t, []string{"Local own", "Local gear", "Returned", "Local other"}, s.texts(""))
		assert.Equal(t, s.entries[0].tick, s.entries[3].tick)
	}
}

func TestR2_PlayersReachesOnlyClientsThatHaveTheActor(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		m.join("bob")
		r := m.server.spawn(nil, at(far), ann.owns())
		m.quiesce()
		m.succeed(r.Ref, func(ctx *actors.Context) error {
			return errors.Join(r.Players(ctx, note("x")), r.Multicast(ctx, note("x")))
		})
		m.Tick(1)
		m.move(r.Ref, 0)
		m.Converge()
		assert.Equal(t, []string{"ann"}, m.ran("Players"))
		assert.Equal(t, []string{"server", "ann"}, m.ran("Multicast"))
	})
}

func TestR3_ACallThatLostARaceIsDroppedAndTheConnectionCarriesOn(t *testing.T) {
	for reason, race := range map[actors.Reason]func(*match, pb.ThingRef){
		reasons.NoActor:  func(m *match, r pb.ThingRef) { m.destroy(r.Ref) },
		reasons.NotOwner: func(m *match, r pb.ThingRef) { m.setOwner(r.Ref, 0) },
	} {
		t.Run(string(reason), func(t *testing.T) {
			m := start(t)
			ann := m.join("ann")
			r, kept := m.server.spawn(nil, ann.owns()), m.server.spawn(nil, ann.owns())
			m.quiesce()
			ann.do(func(ctx *actors.Context) {
				assert.NoError(t, errors.Join(r.Server(ctx, note("lost")), kept.Server(ctx, note("kept"))))
			})
			race(m, r)
			m.Converge()
			assert.Equal(t, []string{"Server kept"}, m.server.texts("Server"))
			assert.EqualValues(t, 1, m.Drops()[reason])
			assert.NoError(t, ann.Err())
		})
	}
}

func TestR3_TheServerChecksOwnershipWhateverTheClientBelieves(t *testing.T) {
	m := start(t)
	ann, bob := m.join("ann"), m.join("bob")
	r := m.server.spawn(nil, ann.owns())
	g := m.addGear(r, 0, 0)
	m.quiesce()
	ann.Link.Lose(worldtest.Down)
	m.setOwner(r.Ref, bob.controller())
	m.Tick(5)
	ann.do(func(ctx *actors.Context) {
		assert.NoError(t, errors.Join(r.Server(ctx, note("x")), g.Server(ctx, note("x"))))
	})
	m.Tick(20)
	assert.Empty(t, m.ran("Server"))
	assert.EqualValues(t, 2, m.World.Drops()[reasons.NotOwner])
}

func TestR3_AnyClientHoldsOnlyWhileTheClientHasTheActor(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.server.spawn(nil)
	m.quiesce()
	open := func(ctx *actors.Context) error { return r.Open(ctx, note("x")) }
	assert.NoError(t, ann.try(ann.controller(), open))
	m.Converge()
	assert.Equal(t, []string{"server"}, m.ran("Open"))

	ann.Link.Lose(worldtest.Down)
	m.move(r.Ref, far)
	m.Tick(5)
	assert.NoError(t, ann.try(ann.controller(), open), "the client has not heard that it left")
	m.Tick(20)
	ann.Link.Heal()
	m.Converge()
	assert.ErrorIs(t, ann.try(ann.controller(), open), reasons.NoActor)
	assert.Len(t, m.ran("Open"), 1)
	assert.NoError(t, ann.Err())
}

func TestR3_RateCapsOneCallForEachClient(t *testing.T) {
	m := start(t)
	ann, bob := m.join("ann"), m.join("bob")
	things := []pb.ThingRef{m.server.spawn(nil), m.server.spawn(nil)}
	m.quiesce()
	const seconds, rate = 4, 5
	for i := range 30 * seconds {
		ann.do(func(ctx *actors.Context) {
			_ = things[i%2].Capped(ctx, note("ann")) // Its refusals are counted below.
			assert.NoError(t, things[0].Open(ctx, nil))
		})
		if i%10 == 0 {
			bob.do(func(ctx *actors.Context) { assert.NoError(t, things[0].Capped(ctx, note("bob"))) })
		}
		m.Tick(1)
	}
	m.Converge()
	ran := len(m.server.find("Capped ann"))
	assert.InDelta(t, rate*(seconds+1), ran, 1, "the rate, and one second's burst")
	assert.EqualValues(t, 30*seconds-ran, m.Drops()[reasons.RateLimited])
	assert.Len(t, m.server.find("Capped bob"), 3*seconds)
	assert.Len(t, m.server.find("Open"), 30*seconds)
	assert.NoError(t, ann.Err())
}

func TestR4_TheCallerComesFromTheConnection(t *testing.T) {
	m := start(t)
	ann, bob := m.join("ann"), m.join("bob")
	r, other := m.server.spawn(nil, ann.owns()), m.server.spawn(nil)
	m.quiesce()
	m.server.during("Open", func(ctx *actors.Context) {
		assert.NoError(t, other.Server(ctx, note("passed on")))
		ctx.AfterTicks(1, func(ctx *actors.Context) { m.server.record(ctx, "Timer") })
	})
	// Bob calls from within Ann's actor, and names her controller.
	assert.NoError(t, bob.try(r.Ref, func(ctx *actors.Context) error { return r.Open(ctx, &pb.Note{Ref: ann.controller().Proto()}) }))
	m.Tick(15)
	require.Equal(t, []string{"Open", "Server passed on", "Timer"}, m.server.texts(""))
	assert.Equal(t, actors.Player{ID: bob.ID, Name: "bob", Controller: bob.controller()}, m.server.entries[0].caller)
	assert.Zero(t, m.server.entries[1].caller)
	assert.Zero(t, m.server.entries[2].caller)
}

func TestR5_AFailedValidationDisconnectsAndStopsLaterCalls(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann, bob := m.join("ann"), m.join("bob")
		r, other := m.server.spawn(nil, ann.owns()), m.server.spawn(nil, ann.owns())
		g, controller := m.addGear(r, 0, 0), ann.controller()
		m.quiesce()
		ann.do(func(ctx *actors.Context) {
			assert.NoError(t, errors.Join(r.Checked(ctx, note("good")), r.Checked(ctx, note("bad")), r.Open(ctx, note("ann")), r.Checked(ctx, note("good"))))
		})
		bob.do(func(ctx *actors.Context) { assert.NoError(t, r.Open(ctx, note("bob"))) })
		var closedAt uint64
		require.True(t, m.Until(10*time.Second, func() bool {
			if closedAt == 0 && m.World.Drops()[reasons.ValidationFailed] > 0 {
				closedAt = m.LastTick()
			}
			_ = ann.Client.Client.Do(func(ctx *actors.Context) { _ = other.Server(ctx, note("more")) }) // Both fail once she is closed.
			return ann.Err() != nil
		}))
		m.Converge()
		assert.ElementsMatch(t, []string{"Checked good", "Open bob"}, m.server.story(g.Ref))
		for _, e := range m.server.find("Server more") {
			assert.LessOrEqual(t, e.tick, closedAt)
		}
		assert.ErrorIs(t, ann.ServerErr(), reasons.ValidationFailed)
		assert.ErrorIs(t, ann.Err(), reasons.ValidationFailed)
		assert.NoError(t, bob.Err())
		m.Do(func(ctx *actors.Context) { assert.False(t, ctx.Exists(controller), "there is no grace") })
	})
}

func TestR6_EveryRequestGetsItsOwnReply(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		r := m.server.spawn(nil, ann.owns())
		m.quiesce()
		var want, got []string
		for i := range 20 {
			want = append(want, fmt.Sprintf("%d re %d <nil>", i, i))
			ann.do(func(ctx *actors.Context) {
				r.Request(ctx, note(fmt.Sprint(i)), func(_ *actors.Context, reply *pb.Note, err error) {
					got = append(got, fmt.Sprintf("%d %s %v", i, reply.GetText(), err))
				})
			})
			m.Tick(i % 2)
		}
		m.Converge()
		assert.Equal(t, want, got)
	})
}

func TestR6_ACallerGetsExactlyOneAnswer(t *testing.T) {
	type change = func(m *match, r pb.ThingRef)
	destroy := func(m *match, r pb.ThingRef) { m.destroy(r.Ref) }
	disown := func(m *match, r pb.ThingRef) { m.setOwner(r.Ref, 0) }
	for _, c := range []struct {
		name, request string
		// race happens while the request is on its way, and then once the handler has it.
		race, then change
		want       string
	}{
		{"later", "later", nil, (*match).answerOwed, "at last"},
		{"later, with a new owner", "later", nil, func(m *match, r pb.ThingRef) { disown(m, r); m.answerOwed(r) }, "at last"},
		{"later, as the actor ends", "later", nil, func(m *match, r pb.ThingRef) { m.answerOwed(r); destroy(m, r) }, "at last"},
		{"twice", "twice", nil, nil, "first"},
		{"refused", "refuse", nil, nil, "error refused"},
		{"never", "later", nil, nil, "error timeout"},
		{"too late", "later", nil, func(m *match, r pb.ThingRef) {
			m.Tick(150)
			m.On(r.Ref, func(ctx *actors.Context) { _ = self(ctx).owed[0].Send(ctx, note("late")) }) // Either end may refuse it.
		}, "error timeout"},
		{"large reply", "huge", nil, nil, "error too_large"},
		{"large request", strings.Repeat("x", 100_000), nil, nil, "error too_large"},
		{"panic", "panic", nil, nil, "error actor_panicked"},
		{"invalid", "bad", nil, nil, "error disconnected"},
		{"destroyed first", "x", destroy, nil, "error no_actor"},
		{"disowned first", "x", disown, nil, "error not_owner"},
		{"destroyed", "later", nil, destroy, "error no_actor"},
		{"out of range", "later", nil, func(m *match, r pb.ThingRef) { disown(m, r); m.move(r.Ref, far) }, "error no_actor"},
		{"torn off", "later", nil, func(m *match, r pb.ThingRef) { m.succeed(r.Ref, (*actors.Context).TearOff) }, "error no_actor"},
		{"client closed", "later", nil, func(m *match, _ pb.ThingRef) { m.players[0].Close() }, "error disconnected"},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := start(t, func(c *worldtest.Config) { c.AllowPanics, c.World.Limits.Reply = true, 3*time.Second })
			ann := m.join("ann")
			r := m.server.spawn(nil, ann.owns())
			m.quiesce()
			ann.do(func(ctx *actors.Context) { r.Request(ctx, note(c.request), ann.answer()) })
			for _, step := range []change{c.race, c.then} {
				if step != nil {
					step(m, r)
				}
				m.Tick(15)
			}
			m.Tick(200)
			assert.Equal(t, []string{"Answer " + c.want}, ann.texts("Answer"))
		})
	}
}

func TestR6_AnActorThatAskedItselfIsAnsweredBeforeItEnds(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.server.spawn(nil, ann.owns())
	m.quiesce()
	ann.on(r.Ref, func(ctx *actors.Context) { r.Request(ctx, note("x"), ann.answer()) })
	m.destroy(r.Ref)
	m.Converge()
	assert.Equal(t, []string{"Answer error no_actor", "EndPlay destroyed"}, ann.story(r.Ref))
}

func TestR6_ErrorsSayWhy(t *testing.T) {
	m := start(t)
	ann, bob := m.join("ann"), m.join("bob")
	r := m.server.spawn(nil, ann.owns())
	m.quiesce()
	var refusal error
	ann.do(func(ctx *actors.Context) {
		r.Request(ctx, note("refuse"), func(_ *actors.Context, _ *pb.Note, err error) { refusal = err })
		for range 59 {
			r.Request(ctx, note("x"), ann.answer())
		}
	})
	bob.do(func(ctx *actors.Context) { r.Request(ctx, note("x"), bob.answer()) })
	m.Do(func(ctx *actors.Context) { r.Request(ctx, note("own"), m.server.answer()) })
	m.Converge()
	assert.ErrorContains(t, refusal, "sold out")
	assert.Len(t, ann.find("Answer re x"), 49)
	assert.Len(t, ann.find("Answer error rate_limited"), 10)
	assert.Equal(t, []string{"Answer error not_owner"}, bob.texts("Answer"))
	assert.Equal(t, []string{"Answer re own"}, m.server.texts("Answer"))
}
