package world_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/worldtest"
)

func TestR5_ABanOutlastsATurnThatOverruns(t *testing.T) {
	perform(t, world.Batched, func(t *testing.T, s *stage) {
		m := s.start(world.Config{})
		g, gate := m.join("ann"), newGate(t)
		m.React(func(_ *actors.Context, e delivery.Event) {
			if e.What == "validate" {
				<-gate
			}
		})
		up := func(n *delivery.Note) {
			require.NoError(t, g.On(g.pawn, func(ctx *actors.Context) { _ = delivery.Self(ctx).UpReliable(ctx, n) }))
		}
		up(&delivery.Note{Label: "bad", Invalid: true})
		s.tick(1)
		up(&delivery.Note{Label: "later"})
		s.tick(10)
		gate.open()
		s.tick(5)
		assert.NotContains(t, m.Ran(g.pawn), "later")
		assert.ErrorIs(t, g.Err(), reasons.ValidationFailed)
	})
}

func TestD4_AStalledMatchStopsItsActors(t *testing.T) {
	perform(t, world.Batched, func(t *testing.T, s *stage) {
		m := s.start(world.Config{Limits: world.Limits{Handler: time.Minute}})
		for range 100 {
			m.thing()
		}
		m.block(m.thing())
		s.tick(15 * rate)
		require.ErrorIs(t, m.Err(), reasons.MatchStalled)
		registered := 0
		for _, shard := range s.system.ProcessRegistry.LocalPIDs.LocalPIDs {
			registered += shard.Count()
		}
		assert.LessOrEqual(t, registered, 4, "the blocked actor, and Proto.Actor's own")
	})
}

func TestA12_AFullMailboxLosesNoWatch(t *testing.T) {
	m := worldtest.New(t, worldtest.Config{World: world.Config{Game: (&delivery.Side{}).Game(), Limits: world.Limits{Mailbox: 4}}})
	const watched = 100
	told := 0
	m.Do(func(ctx *actors.Context) {
		for range watched {
			thing := delivery.SpawnThing(ctx, nil).Ref
			ctx.Watch(thing, func(*actors.Context, actors.Reason) { told++ })
			assert.NoError(t, ctx.Destroy(thing))
		}
	})
	m.Settle()
	assert.Equal(t, watched, told)
	assert.Empty(t, m.Drops())
}

func TestV1_ARiderOnAHorseThatUsesItsOwnersRelevancyGoesByDistance(t *testing.T) {
	m := worldtest.New(t, worldtest.Config{World: world.Config{Game: (&delivery.Side{}).Game()}})
	bob := m.Join("bob")
	var rider, horse actors.Ref
	m.Do(func(ctx *actors.Context) {
		rider = delivery.SpawnThing(ctx, nil).Ref
		horse = delivery.SpawnThing(ctx, nil, actors.OwnedBy(rider)).Ref
	})
	m.On(horse, func(ctx *actors.Context) { assert.NoError(t, ctx.SetRelevancy(actors.RelevancyUseOwner)) })
	m.On(rider, func(ctx *actors.Context) { assert.NoError(t, ctx.Attach(ctx.Self(), horse, actors.Transform{})) })
	m.Converge()
	assert.Subset(t, bob.Actors(), []actors.Ref{rider, horse})

	m.On(horse, func(ctx *actors.Context) { ctx.SetPosition(actors.Vec3{X: 5000}) })
	m.Tick(180) // Past the linger time.
	assert.NotContains(t, bob.Actors(), rider)
	assert.NotContains(t, bob.Actors(), horse)
}

func TestA6_AChainThatGrowsAtTheTopIsBoundedToo(t *testing.T) {
	m := worldtest.New(t, worldtest.Config{World: world.Config{Game: (&delivery.Side{}).Game()}})
	var top actors.Ref
	m.Do(func(ctx *actors.Context) { top = delivery.SpawnThing(ctx, nil).Ref })
	for length := 1; length <= limits.Chain; length++ {
		require.Empty(t, m.Drops(), "with a chain of %d", length)
		m.On(top, func(ctx *actors.Context) {
			top = delivery.SpawnThing(ctx, nil).Ref
			assert.NoError(t, ctx.SetOwner(top))
		})
	}
	assert.Equal(t, map[actors.Reason]uint64{reasons.Cycle: 1}, m.Drops())
}

func TestG4_AClientsTimersGoOnInAYoungerMatch(t *testing.T) {
	perform(t, world.Batched, func(t *testing.T, s *stage) {
		g := s.start(world.Config{}).join("ann")
		s.tick(10 * rate)
		fired := 0
		require.NoError(t, g.Do(func(ctx *actors.Context) { ctx.EveryTicks(rate, func(*actors.Context) { fired++ }) }))
		near, far := transport.Pipe()
		_, err := s.start(world.Config{}).Connect(near, "ann") // As when join-or-create follows a restart.
		require.NoError(t, err)
		require.NoError(t, g.Reconnect(far))
		s.tick(3*rate + rate/2)
		assert.Equal(t, 3, fired)
	})
}
