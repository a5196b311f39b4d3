package framework_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/framework/frameworkpb"
)

func (m *match) destroyPlaced(key string) {
	actor, _ := m.server.placed(key)
	m.destroy(actor)
}

// fate says what a side knows of a placed actor.
func (s *side) fate(key string) string {
	actor, destroyed := s.placed(key)
	return map[[2]bool]string{{true, false}: "here", {false, false}: "unseen", {false, true}: "destroyed"}[[2]bool{actor != 0, destroyed}]
}

func TestG6_ClientsBindPlacedActorsByKey(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann, bound := m.connect("ann"), map[string]actors.Ref{}
		ann.during("Crate.BeginPlay", func(ctx *actors.Context) {
			bound[ctx.Key()], _ = ctx.Placed(ctx.Key())
			assert.Equal(t, ctx.Self(), bound[ctx.Key()])
		})
		for _, level := range []string{"cave", "field"} {
			m.Converge()
			door, _ := m.server.placed("door")
			barrel, _ := m.server.placed("barrel")
			assert.Equal(t, map[string]actors.Ref{"door": door, "barrel": barrel}, bound)
			assert.Equal(t, "door", ask(m.server, door, (*actors.Context).Key))
			assert.Empty(t, ask(ann.side, ann.pawn(), (*actors.Context).Key))
			m.travel(level)
		}
	})
}

func TestG6_APlacedActorOutOfRangeIsNotDestroyed(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	assert.Equal(t, []string{"here", "unseen", "unseen"}, []string{ann.fate("door"), ann.fate("tower"), ann.fate("no such key")})
	m.move(ann.pawn(), far)
	m.Converge()
	assert.Equal(t, []string{"unseen", "here"}, []string{ann.fate("door"), ann.fate("tower")})
	assert.Empty(t, ann.find("PlacedDestroyed"))
}

func TestG6_EverybodyLearnsOnceWhichPlacedActorsWereDestroyed(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		present, away, loading := m.join("ann"), m.join("amy"), m.connect("abe")
		finish := loading.deferLoads()
		away.vanish()
		m.destroyPlaced("door")
		m.destroyPlaced("tower")
		m.Tick(2 * second)
		assert.Empty(t, loading.find("PlacedDestroyed"), "it has no map yet")
		finish(nil)
		away.comeBack()
		joiner := m.join("bob")
		m.Converge()
		for _, p := range []*player{present, away, loading, joiner} {
			assert.Equal(t, []string{"Instance.PlacedDestroyed door", "Instance.PlacedDestroyed tower"}, p.texts("PlacedDestroyed"), p.Name)
		}
		for _, s := range []*side{m.server, present.side, away.side, loading.side, joiner.side} {
			assert.Equal(t, []string{"destroyed", "destroyed", "here"}, []string{s.fate("door"), s.fate("tower"), s.fate("barrel")})
		}
		m.On(m.mode(), func(ctx *actors.Context) {
			destroyed := ctx.IsPlacedDestroyed("door")
			assert.True(t, destroyed, "the actor that placed it knows too")
		})
	})
}

func TestG6_AJoinerKnowsWhatIsGoneBeforeAnyActorBegins(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		const many = 1000
		m.server.during("Level.Place", func(ctx *actors.Context) {
			for i := range many {
				assert.NoError(t, ctx.Destroy(pb.SpawnCrate(ctx, nil, actors.Keyed(fmt.Sprint("grass/", i))).Ref))
			}
		})
		m.Tick(2)
		ann := m.connect("ann")
		ann.during("Board.BeginPlay", func(*actors.Context) { assert.Len(t, ann.find("PlacedDestroyed"), many) })
		m.Converge()
		assert.Len(t, ann.find("Board.BeginPlay"), 1)
	})
}

func TestG6_TravelBringsBackWhatWasDestroyed(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		m.destroyPlaced("door")
		m.travel("field")
		bob := m.join("bob")
		m.Converge()
		for _, s := range []*side{m.server, ann.side, bob.side} {
			assert.Equal(t, "here", s.fate("door"))
		}
		assert.Empty(t, bob.find("PlacedDestroyed"))
		m.travel("lobby")
		m.Converge()
		assert.Equal(t, []string{"unseen", "unseen"}, []string{m.server.fate("door"), ann.fate("door")})
	})
}

func TestG6_APlacedActorThatPanicsCountsAsDestroyed(t *testing.T) {
	m := start(t, allowPanics)
	ann := m.join("ann")
	door, _ := m.server.placed("door")
	require.ErrorIs(t, m.World.On(door, func(*actors.Context) { panic("unhinged") }), reasons.ActorPanicked)
	m.Converge()
	assert.Equal(t, "destroyed", ann.fate("door"))
}

func TestG6_ABadKeyIsReportedAndSpawnsNothing(t *testing.T) {
	m := start(t)
	m.server.during("Level.Place", func(ctx *actors.Context) {
		door, _ := ctx.Placed("door")
		assert.NotZero(t, door, "Place finds what it has placed")
		for _, key := range []string{"door", strings.Repeat("k", 129), "\xff"} {
			assert.Zero(t, pb.SpawnCrate(ctx, nil, actors.Keyed(key)).Ref)
		}
	})
	m.server.during("Mode.BeginPlay", func(ctx *actors.Context) { assert.Zero(t, pb.SpawnCrate(ctx, nil, actors.Keyed("late")).Ref) })
	m.Tick(1)
	assert.Equal(t, map[actors.Reason]uint64{reasons.Duplicate: 1, reasons.BadValue: 2, reasons.Refused: 1}, m.Drops())
	assert.Len(t, m.server.find("Crate.BeginPlay"), 3)
}
