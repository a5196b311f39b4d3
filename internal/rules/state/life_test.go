package state_test

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/state/statepb"
	"github.com/troupe-net/troupe/world/worldtest"
)

func TestA1_TheServerHasAuthorityAndStateFlowsOneWay(t *testing.T) {
	m := start(t)
	ann, bob := m.join("ann"), m.join("bob")
	r := m.server.spawn(func(s *pb.Thing) { s.A = 1 })
	m.possess(ann, r.Ref)
	m.quiesce()
	assert.True(t, ask(m.server, r.Ref, (*actors.Context).HasAuthority))

	ann.write(r, func(s *pb.Thing) { s.A = 99 })
	ann.on(r.Ref, func(ctx *actors.Context) { ctx.SetPosition(actors.Vec3{X: 5}) })
	m.Tick(30)
	for _, s := range []*side{m.server, bob.side} {
		assert.EqualValues(t, 1, s.thing(r).State.A)
		assert.Zero(t, ask(s, r.Ref, (*actors.Context).Position))
	}
}

func TestA1_AClassCanOptOutAndAnActorBackIn(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	var ghost pb.GhostRef
	m.Do(func(ctx *actors.Context) { ghost = pb.SpawnGhost(ctx, nil, ann.owns()) })
	m.Converge()
	assert.False(t, ann.has(ghost.Ref))
	m.succeed(ghost.Ref, func(ctx *actors.Context) error { return ctx.SetReplicates(true) })
	m.Converge()
	assert.True(t, ann.has(ghost.Ref))
}

func TestA1_TurnedOffAnActorLeavesAndReturnsWithItsPresentState(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		r := m.server.spawn(nil, ann.owns())
		m.quiesce()
		m.succeed(r.Ref, func(ctx *actors.Context) error { return ctx.SetReplicates(false) })
		m.Converge()
		assert.False(t, ann.has(r.Ref))
		assert.Len(t, ann.find("EndPlay"), 1)

		for i := range int64(9) {
			m.server.write(r, func(s *pb.Thing) { s.A = i })
			m.succeed(r.Ref, func(ctx *actors.Context) error { return ctx.SetReplicates(i%2 == 0) })
			m.Tick(1)
		}
		m.Converge()
		assert.EqualValues(t, 8, ann.thing(r).State.A)
		assert.Len(t, ann.find("BeginPlay"), len(ann.find("EndPlay")))
	})
}

func TestA1_SettersOnAClientDoNothingAndAreReported(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.server.spawn(nil, ann.owns())
	m.quiesce()
	var errs []error
	ann.on(r.Ref, func(ctx *actors.Context) {
		errs = []error{
			ctx.SetReplicates(false), ctx.SetReplicateMovement(false), ctx.SetUpdateFrequency(1), ctx.ForceNetUpdate(), ctx.TearOff(),
			ctx.SetOwner(0), ctx.Possess(ann.controller(), r.Ref), ctx.Attach(ctx.Self(), ann.controller(), actors.Transform{}), ctx.Detach(ctx.Self()),
		}
	})
	for i, err := range errs {
		assert.ErrorIs(t, err, reasons.NotAuthority, "setter %d", i)
	}
	m.Converge()
	assert.True(t, ann.has(r.Ref))
	assert.EqualValues(t, len(errs), ann.Drops()[reasons.NotAuthority])
}

func TestA2_AnActorArrivesWholeBeforeAnyCallback(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		bulk := bytes.Repeat([]byte("many packets "), 900)
		ann.during("GearBegin", func(ctx *actors.Context) { assert.EqualValues(t, 1, self(ctx).State.A) })
		ann.during("BeginPlay", func(ctx *actors.Context) {
			s := &self(ctx).State
			assert.Equal(t, []any{int64(1), "mine", bulk}, []any{s.A, s.Secret, s.Bulk})
			assert.Equal(t, actors.Vec3{X: 3}, ctx.Position())
			assert.Equal(t, ann.controller(), ctx.Owner())
			assert.EqualValues(t, 4, pb.GearOf(ctx, 0).State.Level)
		})
		r := m.server.spawn(func(s *pb.Thing) { s.A, s.Secret, s.Bulk = 1, "mine", bulk }, at(3), ann.owns())
		m.addGear(r, 0, 4)
		distant := m.server.spawn(nil, at(far))
		m.Converge()
		assert.Len(t, ann.find("BeginPlay"), 1)
		assert.Len(t, ann.find("GearBegin"), 1)
		assert.False(t, ann.has(distant.Ref))
	})
}

func TestA2_CallsAndTheLastStatePrecedeTheEnd(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann, bob := m.join("ann"), m.join("bob")
		r := m.server.spawn(nil)
		m.quiesce()
		m.succeed(r.Ref, func(ctx *actors.Context) error { return r.Multicast(ctx, note("earlier")) })
		m.Tick(1)
		m.succeed(r.Ref, func(ctx *actors.Context) error {
			self(ctx).State.Health = 0
			return errors.Join(r.Multicast(ctx, note("last")), ctx.Destroy(r.Ref))
		})
		m.Converge()
		for _, p := range []*player{ann, bob} {
			assert.Equal(t, []string{"Multicast earlier", "Multicast last", "OnRepHealth 100 0", "EndPlay destroyed"}, p.story(r.Ref))
			assert.False(t, p.has(r.Ref))
		}
	})
}

func TestA2_AnotherActorsCallPrecedesItsDestroy(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		var r pb.ThingRef
		m.server.during("EndPlay", func(ctx *actors.Context) { self(ctx).State.A = 7 })
		m.Do(func(ctx *actors.Context) {
			r = pb.SpawnThing(ctx, nil, nil)
			assert.NoError(t, errors.Join(r.Multicast(ctx, note("bang")), ctx.Destroy(r.Ref)))
		})
		m.Converge()
		assert.ElementsMatch(t, []string{"BeginPlay", "OnRepA 0 7", "Multicast bang", "EndPlay destroyed"}, ann.story(r.Ref))
	})
}

func TestA3_AClientsActorIsItsOwn(t *testing.T) {
	m := start(t)
	ann, bob := m.join("ann"), m.join("bob")
	r := ann.spawn(func(s *pb.Thing) { s.A = 1 })
	m.Converge()
	assert.Equal(t, []string{"ann"}, m.ran("BeginPlay"))
	assert.False(t, bob.has(r.Ref))
	assert.NotEqual(t, r, m.server.spawn(nil))
	assert.Equal(t, actors.Authority, ask(ann.side, r.Ref, (*actors.Context).Role))

	m.quiesce()
	m.expectOnlyLocalCalls(ann, r)
	ann.do(func(ctx *actors.Context) { assert.NoError(t, ctx.Destroy(r.Ref)) })
	assert.False(t, ann.has(r.Ref))
	assert.Equal(t, []string{"ann"}, m.ran("EndPlay destroyed"))
	assert.Empty(t, m.Drops())
}

// expectOnlyLocalCalls makes each kind of call on a player's thing.
func (m *match) expectOnlyLocalCalls(p *player, r pb.ThingRef) {
	for name, call := range callsOn(r) {
		assert.NoError(m.t, p.try(r.Ref, func(ctx *actors.Context) error { return call(ctx, note("here")) }))
		m.Settle()
		assert.Equal(m.t, []string{p.name}, m.ran(name+" here"), name)
	}
	p.do(func(ctx *actors.Context) { r.Request(ctx, note("here"), p.answer()) })
	m.Settle()
	assert.Equal(m.t, []string{p.name}, m.ran("Asked here"))
	assert.Equal(m.t, []string{"Answer re here"}, p.texts("Answer"))
}

func TestA4_AClientCannotDestroyAReplica(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.server.spawn(nil)
	m.possess(ann, r.Ref)
	m.quiesce()
	for _, from := range []actors.Ref{r.Ref, ann.controller()} {
		assert.ErrorIs(t, ann.try(from, func(ctx *actors.Context) error { return ctx.Destroy(r.Ref) }), reasons.NotAuthority)
	}
	m.Converge()
	assert.True(t, ann.has(r.Ref))
	assert.Empty(t, m.ran("EndPlay"))
	assert.EqualValues(t, 2, ann.Drops()[reasons.NotAuthority])
}

func TestA10_ALateJoinerGetsStateAndNoOldCalls(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		m.join("ann")
		r, gone := m.server.spawn(nil), m.server.spawn(nil)
		m.quiesce()
		m.destroy(gone.Ref)
		for i := range int64(3) {
			m.server.write(r, func(s *pb.Thing) { s.A = i + 1 })
			m.succeed(r.Ref, func(ctx *actors.Context) error {
				return errors.Join(r.Multicast(ctx, note("old")), r.Players(ctx, note("old")))
			})
			m.Tick(1)
		}
		bob := m.join("bob")
		m.Converge()
		assert.Equal(t, []string{"BeginPlay", "OnRepA 0 3"}, bob.story(r.Ref))
		assert.Empty(t, bob.story(gone.Ref))
	})
}

func TestA11_TearOffLeavesEachClientItsOwnCopy(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann, bob := m.join("ann"), m.join("bob")
		r := m.server.spawn(nil)
		m.possess(ann, r.Ref)
		m.quiesce()
		m.succeed(r.Ref, func(ctx *actors.Context) error {
			self(ctx).State.A = 1
			return errors.Join(r.Multicast(ctx, note("last")), ctx.TearOff())
		})
		m.Tick(1)
		m.server.write(r, func(s *pb.Thing) { s.A = 2 })
		m.Converge()
		late := m.join("late")
		m.Converge()
		assert.False(t, late.has(r.Ref))
		m.destroy(r.Ref)
		m.Converge()
		for _, p := range []*player{ann, bob} {
			assert.Equal(t, []string{"Multicast last", "OnRepA 0 1", "RoleChanged authority"}, p.story(r.Ref))
		}

		m.expectOnlyLocalCalls(bob, r)
		assert.NoError(t, bob.try(r.Ref, func(ctx *actors.Context) error { return ctx.Destroy(r.Ref) }))
		assert.Equal(t, []bool{true, false}, []bool{ann.has(r.Ref), bob.has(r.Ref)})
	})
}

func TestA11_AnActorTornOffAndDestroyedAtOnceStaysOnClients(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		old := m.server.spawn(nil)
		m.quiesce()
		for _, r := range []pb.ThingRef{old, m.server.spawn(nil)} {
			m.succeed(r.Ref, func(ctx *actors.Context) error {
				self(ctx).State.A = 1
				return errors.Join(ctx.TearOff(), ctx.Destroy(r.Ref))
			})
			m.Converge()
			assert.EqualValues(t, 1, ann.thing(r).State.A)
			assert.True(t, ask(ann.side, r.Ref, (*actors.Context).HasAuthority))
		}
	})
}

func TestA12_SpawnTakesEverythingAndReturnsAUsableReference(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	holder := m.server.spawn(nil)
	m.quiesce()
	var r pb.ThingRef
	m.On(holder.Ref, func(ctx *actors.Context) {
		args := note("recipe")
		r = pb.SpawnThing(ctx, args, func(s *pb.Thing) { s.Quiet = 5 }, at(2), actors.Facing(actors.Rotation{Yaw: 90}), actors.OwnedBy(holder.Ref))
		args.Text = "changed"
		self(ctx).State.Target = r.Proto()
		ctx.Send(r.Ref, note("hello"))
		_, typed := pb.AsThing(ctx, r.Ref)
		_, mistyped := pb.AsRock(ctx, r.Ref)
		assert.Equal(t, []bool{true, false}, []bool{typed, mistyped})
	})
	m.Converge()
	assert.Equal(t, []string{"BeginPlay", "Note hello"}, m.server.story(r.Ref))
	assert.Equal(t, "recipe", m.server.thing(r).Args.Text)
	assert.Empty(t, ann.thing(r).Args.Text)
	assert.Equal(t, r.Ref, actors.RefOf(ann.thing(holder).State.Target))
	for _, s := range []*side{m.server, ann.side} {
		assert.EqualValues(t, 5, s.thing(r).State.Quiet)
		assert.Equal(t, holder.Ref, ask(s, r.Ref, (*actors.Context).Owner))
		assert.Equal(t, actors.Transform{Position: actors.Vec3{X: 2}, Rotation: actors.Rotation{Yaw: 90}}, ask(s, r.Ref, (*actors.Context).Transform))
	}
}

func TestA12_OneCallbacksChangesArePublishedTogether(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	var pawn, gun pb.ThingRef
	m.Do(func(ctx *actors.Context) {
		ctx.AfterTicks(2, func(ctx *actors.Context) {
			pawn = pb.SpawnThing(ctx, nil, nil, at(far))
			gun = pb.SpawnThing(ctx, nil, nil, at(1), actors.AttachedTo(pawn.Ref), actors.OwnedBy(pawn.Ref))
			assert.NoError(t, ctx.Possess(ann.controller(), pawn.Ref))
		})
	})
	require.True(t, m.Until(time.Second, func() bool { return len(ann.entries) > 0 }))
	assert.Equal(t, pawn.Ref, ann.Player().Pawn)
	ann.on(gun.Ref, func(ctx *actors.Context) {
		_, owned := ctx.OwningPlayer()
		assert.True(t, owned)
		assert.Equal(t, actors.Vec3{X: far + 1}, ctx.Transform().Position)
	})
	m.Converge()
	assert.Empty(t, ann.find("RoleChanged"), "each arrived with its final role")
}

func TestA12_EndPlayRunsOnceAtTheMatchsEnd(t *testing.T) {
	m := start(t)
	m.join("ann")
	m.addGear(m.server.spawn(nil), 0, 1)
	m.quiesce()
	m.World.End("time")
	m.Tick(60)
	assert.Equal(t, []string{"server", "ann"}, m.ran("EndPlay match_ended"))
	assert.Equal(t, []string{"server", "ann"}, m.ran("GearEnd"))
}

func TestA12_WatchSaysWhyAnActorEnded(t *testing.T) {
	m := start(t, func(c *worldtest.Config) { c.AllowPanics = true })
	ann, bob := m.join("ann"), m.join("bob")
	destroyed, panicking, distant := m.server.spawn(nil), m.server.spawn(nil), m.server.spawn(nil)
	m.quiesce()
	watch := func(s *side, name string, actor actors.Ref) {
		s.do(func(ctx *actors.Context) {
			ctx.Watch(actor, func(ctx *actors.Context, why actors.Reason) { s.record(ctx, "Watch", name, why) })
		})
	}
	watch(m.server, "one", destroyed.Ref)
	watch(m.server, "two", destroyed.Ref)
	watch(m.server, "panicking", panicking.Ref)
	watch(m.server, "bob", bob.controller())
	watch(ann.side, "one", destroyed.Ref)
	watch(ann.side, "distant", distant.Ref)
	m.destroy(destroyed.Ref)
	m.Do(func(ctx *actors.Context) { panicking.AskQuery(ctx, &pb.Query{Text: "panic"}, nil) })
	m.move(distant.Ref, far)
	bob.Close()
	m.Tick(5)
	watch(m.server, "late", destroyed.Ref)
	m.Converge()
	assert.Equal(t, []string{"Watch one destroyed", "Watch two destroyed", "Watch panicking actor_panicked", "Watch bob left", "Watch late no_actor"}, m.server.texts("Watch"))
	assert.ElementsMatch(t, []string{"Watch one destroyed", "Watch distant not_relevant"}, ann.texts("Watch"))
}
