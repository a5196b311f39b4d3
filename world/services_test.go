package world_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	pb "github.com/troupe-net/troupe/internal/rules/framework/frameworkpb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
)

// atlas is a shared service.
type atlas struct{ name string }

// physics is a mutable service that steps. It has no lock, so the race detector
// finds any two users that run together.
type physics struct {
	steps  int32
	log    []string
	onStep func()
}

func (p *physics) note(what string, who actors.Ref) {
	p.log = append(p.log, fmt.Sprint(what, " ", who))
}

func (p *physics) Step(*actors.Context) {
	if p.steps, p.log = p.steps+1, append(p.log, "step"); p.onStep != nil {
		p.onStep()
	}
}

// tally is a mutable service that does not step.
type tally struct{ n int }

// body uses physics. In PostTick it copies the count of steps into its state.
type body struct{ pb.CrateActor }

func (*body) visit(ctx *actors.Context, what string) (steps int32) {
	if p := actors.ServiceOf[*physics](ctx); p != nil {
		p.note(what, ctx.Self())
		return p.steps
	}
	return 0
}

func (b *body) Tick(ctx *actors.Context)                    { b.visit(ctx, "tick") }
func (b *body) ReceiveNote(ctx *actors.Context, n *pb.Note) { b.visit(ctx, n.Text) }

func (b *body) PostTick(ctx *actors.Context) {
	if steps := b.visit(ctx, "post"); ctx.HasAuthority() {
		b.State.N = steps
	}
}

// counter uses tally.
type counter struct{ pb.LobbyBoardActor }

func (*counter) Tick(ctx *actors.Context) {
	if t := actors.ServiceOf[*tally](ctx); t != nil && ctx.IsServer() {
		t.n++
	}
}

// lab is a match with the three services. Its game mode declares none.
type lab struct {
	*match
	game    *actors.Game
	physics *physics
	tally   *tally
}

func servicesGame(t *testing.T) *actors.Game {
	game, err := actors.NewGame(
		actors.Uses[*physics](pb.CrateClass(actors.New[body])),
		actors.Uses[*tally](pb.LobbyBoardClass(actors.New[counter])),
		pb.ModeClass(actors.New[pb.ModeActor]),
	)
	require.NoError(t, err)
	return game
}

func (s *stage) runtime() drive.Runtime {
	return drive.Runtime{System: s.system, Report: report.New(s.log), Now: time.Now}
}

func (s *stage) startLab() *lab {
	l := &lab{match: &match{stage: s}, game: servicesGame(s.t), physics: &physics{}, tally: &tally{}}
	var err error
	l.World, l.driver, err = drive.Start(world.New, world.Config{Game: l.game, TickRate: rate, Scheduler: s.scheduler, Services: []actors.Service{
		actors.Shared(atlas{"server's"}),
		actors.Mutable(func() *physics { return l.physics }),
		actors.Mutable(func() *tally { return l.tally }),
	}}, s.runtime())
	require.NoError(s.t, err)
	s.matches = append(s.matches, l.match)
	s.tick(1)
	return l
}

func (l *lab) do(fn func(ctx *actors.Context)) { require.NoError(l.stage.t, l.Do(fn)) }

// bodies spawns n bodies, lets them begin, and empties the log.
func (l *lab) bodies(n int) (refs []actors.Ref) {
	l.do(func(ctx *actors.Context) {
		for range n {
			refs = append(refs, pb.SpawnCrate(ctx, nil).Ref)
		}
	})
	l.stage.tick(1)
	l.physics.log = nil
	return refs
}

// soon makes fn run in an actor in the coming tick, and empties the log.
func (l *lab) soon(actor actors.Ref, fn func(ctx *actors.Context)) {
	require.NoError(l.stage.t, l.On(actor, func(ctx *actors.Context) { ctx.AfterTicks(1, fn) }))
	l.stage.tick(1) // On belongs to this tick, so the timer is for the next.
	l.physics.log = nil
}

func (l *lab) mode() (mode actors.Ref) {
	l.do(func(ctx *actors.Context) { mode = ctx.GameMode() })
	return mode
}

func (l *lab) visitor(services ...actors.Service) *guest {
	s, g := l.stage, &guest{Side: &delivery.Side{}}
	near, far := transport.Pipe()
	_, err := l.Connect(near, "")
	require.NoError(s.t, err)
	g.Client, err = client.New(far, client.Config{Game: l.game, Logger: s.log, Services: services})
	require.NoError(s.t, err)
	s.guests = append(s.guests, g)
	s.tick(5)
	return g
}

func visits(what string, bodies []actors.Ref) []string {
	var p physics
	for _, b := range bodies {
		p.note(what, b)
	}
	return p.log
}

func TestServices_UsersRunInOrderOfIdThenTheStepAndThenPostTick(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		l := s.startLab()
		bodies := l.bodies(40)
		require.True(t, slices.IsSorted(bodies))
		l.soon(l.mode(), func(ctx *actors.Context) {
			for _, b := range slices.Backward(bodies) {
				ctx.Send(b, &pb.Note{Text: "mail"})
			}
		})
		s.tick(2)
		ticks, rest := visits("tick", bodies), append([]string{"step"}, visits("post", bodies)...)
		assert.Equal(t, slices.Concat(ticks, visits("mail", bodies), rest, ticks, rest), l.physics.log)
		assert.Empty(t, l.Drops())
	})
}

func TestServices_WhatPostTickWritesLeavesWithItsTick(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		l := s.startLab()
		b := l.bodies(1)[0]
		s.tick(3)
		l.do(func(ctx *actors.Context) {
			view, _ := pb.CrateRef{Ref: b}.Read(ctx)
			assert.Equal(t, l.physics.steps, view.GetN())
		})
		require.NoError(t, l.On(b, func(ctx *actors.Context) { ctx.SetTicking(false) }))
		l.physics.log = nil
		s.tick(2)
		assert.Equal(t, []string{"step", "step"}, l.physics.log, "a service steps with no user awake")
	})
}

func TestServices_AnybodyHasASharedOneAndOnlyItsUsersAMutableOne(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		l := s.startLab()
		has := func(actor actors.Ref) (found [4]bool) {
			require.NoError(t, l.On(actor, func(ctx *actors.Context) {
				a := actors.ServiceOf[atlas](ctx)
				found[0] = a.name == "server's"
				found[1] = actors.ServiceOf[*physics](ctx) != nil
				found[2] = actors.ServiceOf[*tally](ctx) != nil
				found[3] = actors.ServiceOf[*atlas](ctx) != nil
			}))
			return found
		}
		assert.Equal(t, [4]bool{true, false, false, false}, has(l.mode()))
		assert.Equal(t, [4]bool{true, true, false, false}, has(l.bodies(1)[0]))
		assert.Equal(t, map[actors.Reason]uint64{reasons.NoService: 5}, l.Drops())
		l.do(func(ctx *actors.Context) {
			p := actors.ServiceOf[*physics](ctx)
			assert.Same(t, l.physics, p, "the embedder has them all")
		})
	})
}

func TestServices_OutlastALevel(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		l := s.startLab()
		l.bodies(2)
		before := l.physics.steps
		l.do(func(ctx *actors.Context) { assert.NoError(t, ctx.Travel("", nil)) })
		s.tick(5)
		assert.Equal(t, before+5, l.physics.steps)
		bodies := l.bodies(1)
		s.tick(1)
		assert.Equal(t, slices.Concat(visits("tick", bodies), []string{"step"}, visits("post", bodies)), l.physics.log)
	})
}

func TestServices_AClientHasItsOwn(t *testing.T) {
	perform(t, world.Batched, func(t *testing.T, s *stage) {
		l := s.startLab()
		bodies := l.bodies(1)
		var made []*physics
		services := []actors.Service{actors.Shared(atlas{"client's"}), actors.Mutable(func() *physics {
			made = append(made, &physics{})
			return made[len(made)-1]
		})}
		g, _, bare := l.visitor(services...), l.visitor(services...), l.visitor()
		require.Len(t, made, 2)
		made[0].log = nil
		s.tick(5)
		assert.Equal(t, slices.Concat(visits("tick", bodies), []string{"step"}, visits("post", bodies)), made[0].log[:3])
		require.NoError(t, g.Do(func(ctx *actors.Context) {
			a := actors.ServiceOf[atlas](ctx)
			assert.Equal(t, "client's", a.name)
		}))
		assert.NoError(t, bare.Err())
		assert.NotZero(t, bare.Drops()[reasons.NoService])

		made[0].onStep = func() { panic("exploded") }
		s.tick(3)
		assert.ErrorIs(t, g.Err(), reasons.ActorPanicked)
		assert.NoError(t, l.Err())
	})
}

func TestServices_WhatCannotWorkKeepsTheMatchFromStarting(t *testing.T) {
	perform(t, world.Batched, func(t *testing.T, s *stage) {
		needed := []actors.Service{actors.Mutable(actors.New[physics]), actors.Mutable(actors.New[tally])}
		for fix, services := range map[string][]actors.Service{
			"add it to Services":                   needed[:1],
			"give each a type of its own":          append(needed, needed[0]),
			"from actors.Shared or actors.Mutable": append(needed, actors.Mutable[int](nil)),
			"the log has its stack":                append(needed, actors.Mutable(func() int { panic("no map") })),
			"join some into one":                   make([]actors.Service, 65),
		} {
			_, _, err := drive.Start(world.New, world.Config{Game: servicesGame(t), Services: services}, s.runtime())
			assert.ErrorContains(t, err, fix)
		}
	})
}

func TestD4_AnOverrunningHolderStopsItsServiceAndItsUsersAlone(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		l := s.startLab()
		bodies, blocker := l.bodies(3), newGate(t)
		mode := l.mode()
		l.soon(bodies[1], func(*actors.Context) { <-blocker })
		s.tick(3)
		assert.Equal(t, visits("tick", bodies[:1]), l.physics.log)
		before := l.tally.n
		require.NoError(t, l.On(mode, func(ctx *actors.Context) { ctx.Send(bodies[2], &pb.Note{Text: "mail"}) }))
		s.tick(rate)
		assert.Equal(t, visits("tick", bodies[:1]), l.physics.log)
		assert.Equal(t, before+rate, l.tally.n, "the users of another service go on")
		assert.ErrorIs(t, l.On(bodies[0], func(*actors.Context) {}), reasons.Overrun)

		blocker.open()
		s.tick(3)
		assert.Contains(t, l.physics.log, visits("mail", bodies)[2], "their mail has waited")
		l.physics.log = nil
		s.tick(1)
		assert.Equal(t, slices.Concat(visits("tick", bodies), []string{"step"}, visits("post", bodies)), l.physics.log)
	})
}

func TestD4_AnOverrunningStepStopsItsUsersAlone(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		l := s.startLab()
		bodies, blocker := l.bodies(2), newGate(t)
		l.physics.onStep = func() { <-blocker }
		s.tick(3)
		before := l.tally.n
		s.tick(rate)
		assert.Equal(t, append(visits("tick", bodies), "step"), l.physics.log)
		assert.Equal(t, before+rate, l.tally.n)
		blocker.open()
		s.tick(3)
		assert.Contains(t, l.physics.log, visits("post", bodies)[1])
	})
}

func TestD4_AHolderThatIsGivenUpEndsTheMatch(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		l := s.startLab()
		holder, blocker, mode := l.bodies(2)[0], newGate(t), l.mode()
		l.soon(holder, func(*actors.Context) { <-blocker })
		s.tick(3)
		l.soon(mode, func(ctx *actors.Context) { assert.NoError(t, ctx.Destroy(holder)) })
		s.tick(3 * rate)
		assert.ErrorIs(t, l.Err(), reasons.ActorStuck)
		assert.Empty(t, l.physics.log, "nobody has touched the service since")
	})
}

func TestD4_APanicOfAUserEndsItAloneAndThatOfAStepTheMatch(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		l := s.startLab()
		bodies := l.bodies(2)
		l.soon(bodies[0], func(*actors.Context) { panic("tripped") })
		s.tick(1)
		assert.Equal(t, slices.Concat(visits("tick", bodies[1:]), []string{"step"}, visits("post", bodies[1:])), l.physics.log)
		l.physics.onStep = func() { panic("exploded") }
		s.tick(3)
		assert.ErrorIs(t, l.Err(), reasons.ActorPanicked)
		assert.ErrorContains(t, l.Err(), "physics")
	})
}

// loader is a game instance whose load blocks the frame loop.
type loader struct {
	pb.InstanceActor
	takes time.Duration
}

func (*loader) ReceiveNote(*actors.Context, *pb.Note) {}

func (l *loader) LoadLevel(*actors.Context, string) error {
	time.Sleep(l.takes)
	return nil
}

func TestG3_ALoadThatBlocksTheFrameLoopForFifteenSecondsDisconnectsNobody(t *testing.T) {
	perform(t, world.Batched, func(t *testing.T, s *stage) {
		l := s.startLab()
		var err error
		l.game, err = actors.NewGame(
			pb.InstanceClass(func() *loader { return &loader{takes: 15 * time.Second} }), pb.LobbyBoardClass(actors.New[pb.LobbyBoardActor]),
		)
		require.NoError(t, err)
		g := l.visitor()
		before := g.Player()
		l.do(func(ctx *actors.Context) { assert.NoError(t, ctx.Travel("", nil)) })

		g.stalled = true // It has a frame loop of its own from here on.
		began, arrived := time.Now(), make(chan time.Time, 1)
		go func() {
			for g.Update() == nil && (g.Player().Controller == 0 || g.Player().Controller == before.Controller) {
				time.Sleep(period)
			}
			arrived <- time.Now()
		}()
		s.tick(16 * rate)
		assert.GreaterOrEqual(t, (<-arrived).Sub(began), 15*time.Second)
		assert.NoError(t, g.Err())
		assert.Equal(t, before.ID, g.Player().ID)
		assert.Empty(t, l.Drops())
	})
}

func TestG3_TravelDoesNotWaitForABlockedActorAndKeepsItsPlayer(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		m := s.start(world.Config{})
		g, blocker := m.join("ann"), newGate(t)
		before := g.Player()
		require.NoError(t, m.On(before.Controller, func(ctx *actors.Context) {
			ctx.AfterTicks(1, func(ctx *actors.Context) {
				<-blocker
				delivery.SpawnBeacon(ctx, nil)
			})
		}))
		s.tick(3)
		require.NoError(t, m.Do(func(ctx *actors.Context) { assert.NoError(t, ctx.Travel("", nil)) }))
		s.tick(2 * rate)
		require.NoError(t, g.Err())
		assert.NotContains(t, []actors.Ref{0, before.Controller}, g.Player().Controller)
		had := g.Actors()
		blocker.open()
		s.tick(5)
		assert.Equal(t, had, g.Actors(), "what it does afterwards does not reach the new level")
	})
}
