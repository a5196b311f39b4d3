package state_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/state/statepb"
	"github.com/troupe-net/troupe/world/worldtest"
)

func expectAt(t *testing.T, s *side, actor actors.Ref, want actors.Vec3) {
	t.Helper()
	got := ask(s, actor, (*actors.Context).Transform).Position
	assert.InDelta(t, 0, got.Sub(want).Length(), 0.02, "%s has it at %v, not %v", s.name, got, want)
}

func TestA8_MovementReplicatesWithNoFurtherCode(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		r := m.server.spawn(nil)
		for i := range 41 {
			x := float64(i)
			m.On(r.Ref, func(ctx *actors.Context) {
				ctx.SetPosition(actors.Vec3{X: x * 0.25, Y: -x * x / 100, Z: 1.234})
				ctx.SetRotation(actors.Rotation{Yaw: x * 10, Pitch: -x, Roll: x / 4})
				ctx.SetVelocity(actors.Vec3{X: 7.5, Y: -x, Z: x / 8})
			})
			m.Tick(1)
		}
		m.Converge()
		assert.Equal(t, actors.Vec3{X: 10, Y: -16, Z: 1.23}, ask(ann.side, r.Ref, (*actors.Context).Position))
		assert.Equal(t, actors.Vec3{X: 7.5, Y: -40, Z: 5}, ask(ann.side, r.Ref, (*actors.Context).Velocity))
		turn := ask(ann.side, r.Ref, (*actors.Context).Rotation)
		assert.InDeltaSlice(t, []float64{40, 320, 10}, []float64{turn.Yaw, turn.Pitch, turn.Roll}, 360.0/4096/2)
	})
}

func TestA8_MovementCanBeSwitchedAtRunTime(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		var rock pb.RockRef
		m.Do(func(ctx *actors.Context) { rock = pb.SpawnRock(ctx, nil, at(1)) })
		m.quiesce()
		for _, step := range []struct {
			on         bool
			x, clients float64
		}{{false, 2, 1}, {true, 2, 2}, {true, 3, 3}, {false, 4, 3}, {true, 4, 4}} {
			m.succeed(rock.Ref, func(ctx *actors.Context) error { return ctx.SetReplicateMovement(step.on) })
			m.move(rock.Ref, step.x)
			m.Converge()
			expectAt(t, ann.side, rock.Ref, actors.Vec3{X: step.clients})
		}
	})
}

func TestA8_ATeleportIsToldEvenIfItsPacketIsLost(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.server.spawn(nil)
	m.quiesce()
	m.move(r.Ref, 1)
	m.Converge()
	assert.Zero(t, ask(ann.side, r.Ref, (*actors.Context).Teleports))
	ann.Link.Lose(worldtest.Down)
	m.On(r.Ref, func(ctx *actors.Context) { ctx.Teleport(actors.Vec3{X: 50}) })
	m.Tick(2)
	ann.Link.Heal()
	m.move(r.Ref, 51)
	m.Converge()
	assert.EqualValues(t, 1, ask(ann.side, r.Ref, (*actors.Context).Teleports))
}

func TestA13_AChildMovesWithItsParentInTheSameTickAtNoCost(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	parent := m.server.spawn(nil)
	child := m.server.spawn(nil, at(2), actors.AttachedTo(parent.Ref))
	grandchild := m.server.spawn(nil, at(1), actors.AttachedTo(child.Ref))
	m.quiesce()
	sent := downstream(ann, worldtest.Carrying(func(it worldtest.Item) bool { return it.Actor == child.Ref || it.Actor == grandchild.Ref }))
	for x := range 5 {
		m.On(parent.Ref, func(ctx *actors.Context) {
			ctx.SetPosition(actors.Vec3{X: float64(x)})
			ctx.SetRotation(actors.Rotation{Yaw: 90})
		})
		m.Tick(1)
		for _, s := range []*side{m.server, ann.side} {
			expectAt(t, s, grandchild.Ref, actors.Vec3{X: float64(x), Y: 3})
			s.do(func(ctx *actors.Context) {
				view, _ := grandchild.Read(ctx)
				assert.InDelta(t, 0, view.Position.Sub(actors.Vec3{X: float64(x), Y: 3}).Length(), 1e-9)
			})
			assert.Equal(t, actors.Vec3{X: 2}, ask(s, child.Ref, (*actors.Context).Offset).Position)
		}
	}
	assert.Zero(t, *sent)
}

func TestA13_AChildSharesItsParentsRelevancy(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		parent := m.server.spawn(nil)
		child := m.server.spawn(nil, at(-far), actors.AttachedTo(parent.Ref))
		m.Converge()
		assert.True(t, ann.has(child.Ref), "it is far away, and its parent near")
		m.move(parent.Ref, far)
		m.Converge()
		assert.False(t, ann.has(child.Ref), "it is near, and its parent far away")
		m.succeed(child.Ref, func(ctx *actors.Context) error { return ctx.Detach(ctx.Self()) })
		m.Converge()
		expectAt(t, ann.side, child.Ref, actors.Vec3{})
	})
}

func TestA13_AChildStaysInPlaceWhenItsParentEnds(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		ann.Link.Split(true)
		parent := m.server.spawn(nil, at(10), actors.Facing(actors.Rotation{Yaw: 90}))
		var child pb.RockRef // It replicates no movement of its own.
		m.Do(func(ctx *actors.Context) { child = pb.SpawnRock(ctx, nil) })
		m.quiesce()
		m.succeed(child.Ref, func(ctx *actors.Context) error {
			return ctx.Attach(ctx.Self(), parent.Ref, actors.Transform{Position: actors.Vec3{X: 2}})
		})
		m.Converge()
		m.destroy(parent.Ref)
		for range 40 {
			m.Tick(1)
			expectAt(t, m.server, child.Ref, actors.Vec3{X: 10, Y: 2})
			expectAt(t, ann.side, child.Ref, actors.Vec3{X: 10, Y: 2})
		}
		m.Converge()
		assert.Zero(t, ask(ann.side, child.Ref, (*actors.Context).Parent))
		assert.InDelta(t, 90, ask(ann.side, child.Ref, (*actors.Context).Rotation).Yaw, 0.1)
	})
}

func TestA13_ACycleOfParentsIsRefused(t *testing.T) {
	m := start(t)
	m.join("ann")
	parent := m.server.spawn(nil, at(5))
	child := m.server.spawn(nil, at(1), actors.AttachedTo(parent.Ref))
	m.quiesce()
	m.On(parent.Ref, func(ctx *actors.Context) { _ = ctx.Attach(ctx.Self(), child.Ref, actors.Transform{}) }) // It is counted below.
	m.Converge()
	assert.EqualValues(t, 1, m.Drops()[reasons.Cycle])
	assert.Zero(t, ask(m.server, parent.Ref, (*actors.Context).Parent))
	expectAt(t, m.server, child.Ref, actors.Vec3{X: 6})
}

func TestA13_AChildThatOvertakesItsParentIsPlacedOnceThatArrives(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	parent := m.server.spawn(nil, at(10))
	child := m.server.spawn(nil, at(1), actors.AttachedTo(parent.Ref))
	ann.Link.Split(true)
	ann.Link.Lose(worldtest.Spawn(parent.Ref))
	m.Tick(5)
	require.Equal(t, []bool{false, true}, []bool{ann.has(parent.Ref), ann.has(child.Ref)})
	ann.Link.Heal()
	m.Converge()
	expectAt(t, ann.side, child.Ref, actors.Vec3{X: 11})
}
