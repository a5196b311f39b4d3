package prediction_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/internal/rules/prediction/predictionpb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
)

func TestT5_APawnThatIsTakenAwayReturnsToTheServersState(t *testing.T) {
	each(t, anyLinks(), func(t *testing.T, m *match, ann *player) {
		ann.pilot = weave
		m.run(time.Second)
		m.possess(ann, 0)
		m.run(2 * time.Second)
		m.forget()
		m.rest()
		assert.Equal(t, m.server.position(ann.pawn), ann.display(t, ann.pawn))
		assert.Empty(t, ann.find("Step", "Replay"))
	})
}

func TestT5_PredictionMovesWithPossession(t *testing.T) {
	each(t, anyLinks(), func(t *testing.T, m *match, ann *player) {
		bob := m.join("bob")
		ann.pilot, bob.pilot = weave, weave
		for range 3 {
			m.run(time.Second)
			ann.pawn, bob.pawn = bob.pawn, ann.pawn
			m.possess(ann, ann.pawn)
			m.possess(bob, bob.pawn)
		}
		m.run(2 * time.Second)
		m.forget()
		m.run(time.Second)
		m.rest()
		for _, p := range m.players {
			assert.NotEmpty(t, p.path(p.pawn, "Step"))
			assert.Len(t, p.find("Step"), len(p.path(p.pawn, "Step")))
			if m.network.Loss == 0 {
				assert.Zero(t, p.Stats().Corrections)
			}
		}
	})
}

func TestT5_APawnThatIsGivenBackIsPredictedAgain(t *testing.T) {
	for away := range 8 {
		m := start(t, clean(150*ms))
		ann := m.join("ann")
		var said uint64
		ann.pilot = chatter(&said)
		m.run(time.Second)
		m.possess(ann, 0)
		m.Tick(away)
		m.possess(ann, ann.pawn)
		m.run(time.Second)
		inStep(t, m, ann)
		m.rest()
		assert.IsIncreasing(t, ann.numbers("Multicast"), "after %d ticks", away)
		assert.IsIncreasing(t, m.server.numbers("Server"), "after %d ticks", away)
	}
}

func TestT5_APawnThatChangesHandsIsNeverShownToJump(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	for _, s := range []*side{m.server, ann.side} {
		s.beforeStep = func(_ *actors.Context, _ *runner, input *pb.Stick) { input.X = 1 }
	}
	m.run(time.Second)
	for _, pawn := range []actors.Ref{0, ann.pawn} {
		m.possess(ann, pawn)
		frames := m.film(ann, ann.pawn, time.Second)
		for i, at := range frames[1:] {
			require.InDelta(t, frames[i].X, at.X, 4*runSpeed/float64(m.rate), "frame %d of %.2f", i, frames)
		}
	}
}

func TestT5_APawnThatNobodyControlsStillSteps(t *testing.T) {
	m := start(t, clean(0))
	m.Do(func(ctx *actors.Context) { pb.SpawnRunner(ctx, nil) })
	m.Tick(2)
	m.forget()
	m.Tick(10)
	assert.Len(t, m.server.find("Step"), 10)
}

func TestT5_ARespawnedPawnIsPredictedFromItsFirstTick(t *testing.T) {
	each(t, cleanLinks(), func(t *testing.T, m *match, ann *player) {
		ann.pilot = weave
		for range 3 {
			m.run(700 * ms)
			m.destroy(ann.pawn)
			ann.pawn = m.spawnRunner(ann.Player().Controller)
		}
		m.run(time.Second)
		m.rest()
		assert.NotZero(t, m.server.position(ann.pawn))
		assert.Zero(t, ann.Stats().Corrections)
	})
}

func TestT5_AClientThatReconnectsPredictsItsPawnAgain(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	ann.pilot = weave
	m.run(time.Second)
	ann.Redial()
	ann.AwaitLevel()
	m.run(time.Second)
	inStep(t, m, ann)
	m.rest()
}

func TestT5_AnAttachedPawnIsPredictedRelativeToItsParent(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	raft := m.launch(aTarget, 3)
	ann.pilot = weave
	m.run(time.Second)
	m.On(ann.pawn, func(ctx *actors.Context) { assert.NoError(t, ctx.Attach(ctx.Self(), raft, actors.Transform{})) })
	m.run(2 * time.Second)
	var offset actors.Transform
	ann.on(ann.pawn, func(ctx *actors.Context) { offset = ctx.Offset() })
	assert.InDelta(t, 0, ann.display(t, raft).Add(offset.Position).Sub(ann.display(t, ann.pawn)).Length(), 0.25)
	m.destroy(raft)
	m.run(time.Second)
	m.rest()
	assert.Len(t, ann.find("Corrected"), 2)
	assert.Zero(t, ann.Stats().Corrections)
}

func TestT5_APawnThatIsTornOffGoesOnFromTheServersState(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	ann.pilot = forward
	m.run(time.Second)
	m.server.beforeStep = func(_ *actors.Context, _ *runner, input *pb.Stick) { input.X = 0 }
	m.On(ann.pawn, func(ctx *actors.Context) { assert.NoError(t, ctx.TearOff()) })
	m.run(time.Second)
	assert.Equal(t, actors.Authority, ask(ann.side, ann.pawn, (*actors.Context).Role))
	assert.Equal(t, m.server.position(ann.pawn), ann.position(ann.pawn))
}

// splitScreen returns a client with two players, and their pawns.
func splitScreen(m *match) (*player, [2]actors.Ref) {
	ann := m.watch("ann", client.Config{}, world.WithGuests("guest"))
	require.True(m.t, m.Until(time.Minute, func() bool { return ann.Players()[1].Controller != 0 }))
	second := m.spawnRunner(ann.Players()[1].Controller)
	return ann, [2]actors.Ref{m.embody(ann).pawn, second}
}

func TestT5_ASplitScreenPredictsBothPawnsAndCorrectsEachAlone(t *testing.T) {
	m := start(t, clean(150*ms))
	ann, pawns := splitScreen(m)
	ann.pilot = weave
	m.run(2 * time.Second)
	assert.InDelta(t, 4*m.rate, ann.Stats().PredictedTicks, 2)
	assert.Empty(t, ann.find("Corrected"))
	m.On(pawns[1], nudge)
	m.run(time.Second)
	m.rest()
	assert.NotEqual(t, ann.position(pawns[0]).X, ann.position(pawns[1]).X)
	assert.Len(t, ann.find("Corrected"), 1)
	assert.Empty(t, ann.path(pawns[0], "Corrected", "Replay"))
	assert.Empty(t, m.Drops())
}

func TestT8_EachPawnOfASplitScreenHasItsOwnStandInsAndCalls(t *testing.T) {
	for _, s := range []setup{clean(150 * ms), clean(150*ms).losing(0.05, 1)} {
		m := start(t, s)
		ann, pawns := splitScreen(m)
		var n uint64
		ann.pilot = func(*actors.Context) *pb.Stick {
			n++
			return &pb.Stick{Fire: n, Say: n}
		}
		sky := m.sky(ann)
		sky.watch(time.Second)
		m.On(pawns[1], nudge)
		sky.watch(time.Second)
		sky.clear()
		assert.Len(t, sky.frames, int(n))
		assert.ElementsMatch(t, upTo(n), m.server.numbers("Server"))
		assert.ElementsMatch(t, upTo(n), ann.numbers("Multicast"))
	}
}

func TestT7_AShotAtTheOtherPawnOfASplitScreenIsNotRewound(t *testing.T) {
	m := start(t, clean(150*ms))
	ann, pawns := splitScreen(m)
	ann.pilot = func(ctx *actors.Context) *pb.Stick {
		if ctx.Self() == pawns[1] {
			return forward(ctx)
		}
		view, _ := ctx.Read(pawns[1])
		return &pb.Stick{Shoot: aimAt(view.Position)}
	}
	m.run(time.Second)
	m.rest()
	require.NotEmpty(t, ann.find("Shot"))
	assert.Equal(t, len(ann.find("Shot")), m.server.hits(pawns[1]))
	assert.Equal(t, len(ann.find("Shot")), ann.hits(pawns[1]), "on the client")
}
