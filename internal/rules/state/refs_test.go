package state_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/internal/rules/state/statepb"
	"github.com/troupe-net/troupe/proto/troupepb"
	"github.com/troupe-net/troupe/world/worldtest"
)

func TestA9_IdsAreNeverReused(t *testing.T) {
	m := start(t)
	seen := map[actors.Ref]bool{0: true}
	for range 30 {
		for n := range 3 { // Several actors spawn different numbers in one round.
			m.On(m.server.spawn(nil).Ref, func(ctx *actors.Context) {
				ctx.AfterTicks(1, func(ctx *actors.Context) {
					for range n {
						assert.NoError(t, ctx.Destroy(pb.SpawnThing(ctx, nil, nil).Ref))
					}
					assert.NoError(t, ctx.Destroy(ctx.Self()))
				})
			})
		}
		m.Tick(2)
	}
	for _, e := range m.server.find("BeginPlay") {
		require.False(t, seen[e.actor], "%d is used twice", e.actor)
		seen[e.actor] = true
	}
	assert.Len(t, seen, 1+30*6)
}

func TestA9_AReferenceNotifiesAgainWhenItsTargetArrivesOrLeaves(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		target := m.server.spawn(nil, at(far))
		r := m.server.spawn(nil)
		m.server.write(r, func(s *pb.Thing) {
			s.Target, s.Targets, s.Named = target.Proto(), []*troupepb.Ref{r.Proto(), target.Proto()}, map[string]*troupepb.Ref{"foe": target.Proto()}
		})
		absent := []string{"OnRepTarget false", "OnRepTargets [true false]", "OnRepNamed false"}
		present := []string{"OnRepTarget true", "OnRepTargets [true true]", "OnRepNamed true"}
		m.Converge()
		assert.Equal(t, absent, ann.texts("OnRep"))

		m.quiesce()
		m.move(target.Ref, 0)
		m.Converge()
		assert.Equal(t, "BeginPlay", ann.entries[0].text)
		assert.Equal(t, present, ann.story(r.Ref))

		m.quiesce()
		m.destroy(target.Ref)
		m.Converge()
		assert.Equal(t, absent, ann.story(r.Ref))
	})
}

func TestA9_AFormerTargetNotifiesNoMore(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	target := m.server.spawn(nil)
	r := m.server.spawn(func(s *pb.Thing) {
		s.Target, s.Targets = target.Proto(), []*troupepb.Ref{target.Proto(), target.Proto()}
	})
	m.quiesce()
	m.server.write(r, func(s *pb.Thing) { s.Target, s.Targets = nil, nil })
	m.quiesce()
	m.destroy(target.Ref)
	m.Converge()
	assert.Empty(t, ann.story(r.Ref))
}

func TestA9_ACallNeverWaitsForAReferencedActor(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.server.spawn(nil)
	m.quiesce()
	target := m.server.spawn(nil)
	ann.Link.Split(true)
	ann.Link.Lose(worldtest.Spawn(target.Ref))
	m.Do(func(ctx *actors.Context) { assert.NoError(t, r.Multicast(ctx, &pb.Note{Ref: target.Proto()})) })
	m.Tick(3)
	require.Equal(t, []string{"Multicast"}, ann.story(r.Ref))
	resolves := func(ctx *actors.Context) bool { return ctx.Exists(actors.RefOf(self(ctx).heard.Ref)) }
	assert.False(t, ask(ann.side, r.Ref, resolves))
	ann.Link.Heal()
	m.Converge()
	assert.True(t, ask(ann.side, r.Ref, resolves))
}
