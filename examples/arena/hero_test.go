package arena

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

func TestAHeroMovesAtOnceAndNoFasterThanItsSpeed(t *testing.T) {
	for _, stick := range []float64{0.5, 1, 1000} {
		m, ann, _ := duel(t, lagging(0))
		ann.controls.Move = at(stick, 0)
		m.Tick(2)
		assert.Greater(t, ann.self().Position.X, -5.0, "the client does not wait")
		assert.InDelta(t, -5, m.truth(ann).Position.X, 0.001, "the server has yet to hear")
		m.Tick(tickRate / 2)
		before := m.truth(ann).Position.X
		m.Tick(tickRate)
		assert.InDelta(t, heroSpeed*min(stick, 1), m.truth(ann).Position.X-before, 0.15, "stick %g", stick)
		assert.Empty(t, ann.mispredictions)
	}
}

func TestAHeroPassesHeroesAndSlidesAlongWalls(t *testing.T) {
	m, ann, _ := duel(t, lagging(0))
	ann.controls.Move = at(1, 0)
	m.Tick(4 * tickRate)
	assert.InDelta(t, 18-heroRadius, m.truth(ann).Position.X, 0.01)
	ann.controls.Move = at(1, 1)
	m.Tick(10 * tickRate)
	assert.InDelta(t, 0, m.truth(ann).Position.Sub(at(30-heroRadius, 20-heroRadius)).Length(), 0.02)
	assert.Empty(t, ann.mispredictions)
}

func TestAPushIsAMisprediction(t *testing.T) {
	m, ann, _ := duel(t, lagging(0))
	m.On(ann.hero(), func(ctx *actors.Context) { ctx.SetPosition(at(-6, 0)) })
	m.Converge()
	require.Len(t, ann.mispredictions, 1)
	assert.InDelta(t, -1, ann.mispredictions[0].Offset.X, 0.01)
}

func TestHeroesComeAndGoWithDistance(t *testing.T) {
	m, ann, bob := duel(t, emulate.Conditions{})
	m.place(ann, at(-25, 0))
	for x, want := range map[float64]bool{5: true, 25: false} {
		m.place(bob, at(x, 0))
		m.Tick(tickRate)
		_, seen := ann.sees(bob)
		assert.Equal(t, want, seen, "at %g m", x)
	}
}

func TestNothingOnTheMapStandsInAWall(t *testing.T) {
	m, err := LoadMap()
	require.NoError(t, err)
	points := append(append([]actors.Vec3{}, m.RedStarts...), m.BlueStarts...)
	for _, pad := range m.Pads {
		points = append(points, pad.At)
	}
	for _, p := range points {
		for yaw := 0.0; yaw < 360; yaw += 5 {
			distance := m.clearFor(p, forward(actors.Rotation{Yaw: yaw}), 1000)
			assert.True(t, distance > heroRadius && distance < 100, "from %v at %g degrees a wall is %g m away", p, yaw, distance)
		}
	}
}

func TestOnlyOneHeroWinsAPickupUntilItRestocks(t *testing.T) {
	m, ann, bob := duel(t, lagging(0))
	stocked := func() (stocked bool) {
		bob.do(func(ctx *actors.Context) {
			ref, _ := ctx.Placed("rockets")
			view, ok := pb.PickupRef{Ref: ref}.Read(ctx)
			stocked = ok && view.GetStocked()
		})
		return stocked
	}
	rockets := func() []int32 { return []int32{ann.self().GetRockets(), bob.self().GetRockets()} }
	assert.True(t, stocked())
	for _, p := range []*player{ann, bob} {
		m.On(p.hero(), func(ctx *actors.Context) { ctx.Teleport(at(0, 4)) })
	}
	m.Tick(tickRate)
	assert.False(t, stocked())
	assert.ElementsMatch(t, []int32{2, 4}, rockets())
	m.Tick(ticks(restockTime))
	assert.Equal(t, []int32{4, 4}, rockets())
	m.Tick(ticks(restockTime))
	assert.True(t, stocked(), "who has no room leaves it")
}

func TestPickupsHealAndRefillWithoutAMisprediction(t *testing.T) {
	m, ann, _ := duel(t, lagging(0))
	m.edit(ann, func(h *pb.Hero) { h.Health = 10 })
	m.place(ann, at(0, -4))
	assert.EqualValues(t, 60, ann.self().GetHealth())

	m.place(ann, at(-5, 5))
	before := ann.Stats().Corrections
	ann.controls.Move = at(-1, 0)
	m.Tick(2 * tickRate)
	assert.EqualValues(t, fullBullets, ann.self().GetBullets())
	assert.Equal(t, before+1, ann.Stats().Corrections)
	assert.Empty(t, ann.mispredictions)
}
