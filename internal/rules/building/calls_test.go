package building_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/building/buildingpb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/worldtest"
)

func TestR3_ReachDropsACallFromAfarAndTellsTheCaller(t *testing.T) {
	m := start(t)
	ann, watcher := m.Join("ann"), m.Join("watcher", world.AsSpectator())
	open := func(c *worldtest.Client, b pb.BoxRef) (answer error) {
		answer = reasons.Timeout
		m.on(c, func(ctx *actors.Context) {
			b.Open(ctx, func(_ *actors.Context, _ *pb.Coins, err error) { answer = err })
		})
		m.Converge()
		return answer
	}
	near, far := m.box(actors.At(actors.Vec3{X: 2})), m.box(actors.At(actors.Vec3{X: 2.1}))
	assert.NoError(t, open(ann, near))
	assert.ErrorIs(t, open(ann, far), reasons.OutOfReach)
	assert.ErrorIs(t, open(watcher, m.box()), reasons.OutOfReach, "a player with no pawn reaches nothing")
	assert.NoError(t, open(ann, m.box(actors.AttachedTo(far.Ref), actors.At(actors.Vec3{X: -3}))), "what counts is its place in the world")

	m.Do(func(ctx *actors.Context) { far.Open(ctx, nil) })
	m.Converge()
	m.Do(func(ctx *actors.Context) {
		v, _ := far.Read(ctx)
		assert.EqualValues(t, 1, v.GetOpened(), "the server reaches everything")
	})
	assert.NoError(t, ann.ServerErr())
}

func TestD1_AGamesOwnRefusalIsCountedAndLoggedOnce(t *testing.T) {
	core, logs := observer.New(zap.InfoLevel)
	m := startWith(t, worldtest.Config{Logger: zap.New(core)})
	ann, b := m.Join("ann"), m.box()
	for range 2 {
		m.on(ann, func(ctx *actors.Context) { assert.NoError(t, b.Kick(ctx)) })
	}
	m.Converge()
	assert.EqualValues(t, 2, m.Drops()[reasons.Refused])
	lines := logs.FilterField(zap.String("member", "Kick")).All()
	require.Len(t, lines, 1)
	assert.Equal(t, "it is too heavy", lines[0].ContextMap()["detail"])
}
