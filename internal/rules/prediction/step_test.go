package prediction_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/prediction/predictionpb"
	"github.com/troupe-net/troupe/world/client"
)

func TestT1_ATickRunsCallsTimersTickAndStepInThatOrderOnBothSides(t *testing.T) {
	m := start(t, clean(0))
	ann := m.join("ann")
	for _, s := range []*side{m.server, ann.side} {
		s.on(ann.pawn, func(ctx *actors.Context) { ctx.EveryTicks(1, func(ctx *actors.Context) { s.record(ctx, "Timer", 0) }) })
	}
	for n := range 30 {
		if n == 10 {
			m.forget()
		}
		m.On(ann.pawn, func(ctx *actors.Context) { assert.NoError(t, self(ctx).Client(ctx, nil)) })
		ann.on(ann.pawn, func(ctx *actors.Context) { assert.NoError(t, self(ctx).Server(ctx, nil)) })
		m.Tick(1)
	}
	for call, s := range map[string]*side{"Server": m.server, "Client": ann.side} {
		require.Len(t, s.events, 4*20)
		for i, e := range s.events {
			require.Equal(t, []string{call, "Timer", "Tick", "Step"}[i%4], e.what)
			require.Equal(t, s.events[0].tick+uint64(i/4), e.tick)
		}
	}
}

func TestT1_ACallFromAClientsStepIsStampedWithItsTick(t *testing.T) {
	each(t, cleanLinks(), func(t *testing.T, m *match, ann *player) {
		ann.afterStep = func(ctx *actors.Context, r *runner, _ *pb.Stick) {
			assert.NoError(t, r.Server(ctx, &pb.Note{Number: ctx.Tick()}))
		}
		m.run(time.Second)
		ann.afterStep = nil
		m.rest()
		require.InDelta(t, m.rate, len(m.server.find("Server")), 1)
		for _, e := range m.server.find("Server") {
			require.Equal(t, e.number, e.tick)
		}
	})
}

func TestT4_InputTakesEffectOnTheClientInItsOwnTickAndOnTheServerInTheSame(t *testing.T) {
	each(t, cleanLinks(), func(t *testing.T, m *match, ann *player) {
		ann.once(&pb.Stick{X: 1})
		require.True(t, m.Until(time.Second, func() bool { return ann.next == nil }))
		tick, stride := ann.find("Tick")[0].tick, actors.Vec3{X: runSpeed / float64(m.rate)}
		assert.InDelta(t, stride.X, ann.position(ann.pawn).X, 1e-9, "in the frame of the input")
		m.rest()
		for _, s := range []*side{m.server, ann.side} {
			path := s.path(ann.pawn, "Step")
			assert.Zero(t, path[tick-1])
			assert.InDelta(t, stride.X, path[tick].X, 1e-9)
			assert.InDelta(t, stride.X, s.position(ann.pawn).X, 1e-9, "later steps have an empty input")
		}
		assert.Empty(t, m.Drops())
	})
}

func TestT4_MoreInputNeverMakesAPredictedPawnFaster(t *testing.T) {
	each(t, []setup{clean(150 * ms), rough(1)}, func(t *testing.T, m *match, ann *player) {
		ann.pilot = func(ctx *actors.Context) *pb.Stick {
			for range 10 {
				assert.NoError(t, self(ctx).SendInput(ctx, forward(ctx)))
			}
			return forward(ctx)
		}
		m.frames(3*time.Second, func() { assert.NoError(t, ann.Update()) })
		assert.Len(t, m.server.find("Step"), 3*m.rate)
		x := m.server.position(ann.pawn).X
		assert.LessOrEqual(t, x, 3.0*runSpeed)
		assert.Greater(t, x, 2.0*runSpeed)
	})
}

func TestT4_InputCanComeFromTheFrameLoop(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	m.frames(time.Second, func() {
		ann.Do(func(ctx *actors.Context) {
			assert.NoError(t, pb.RunnerRef{Ref: ann.pawn}.SendInput(ctx, forward(ctx)))
		})
	})
	m.rest()
	assert.InDelta(t, runSpeed, m.server.position(ann.pawn).X, 1e-9)
	assert.Zero(t, ann.Stats().Corrections)
}

func TestT4_AStepCannotGiveInput(t *testing.T) {
	m := start(t, clean(0))
	ann := m.join("ann")
	var err error
	ann.afterStep = func(ctx *actors.Context, r *runner, _ *pb.Stick) { err = r.SendInput(ctx, forward(ctx)) }
	m.Tick(5)
	assert.ErrorIs(t, err, reasons.Refused)
	assert.ErrorContains(t, err, "Tick")
	assert.Zero(t, m.server.position(ann.pawn))
}

func TestT4_AStepKnowsWhoseInputItHas(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	m.server.afterStep = func(ctx *actors.Context, _ *runner, input *pb.Stick) {
		if caller, ok := ctx.Caller(); ok {
			assert.NotZero(t, input.X)
			m.server.record(ctx, "Caller", caller.ID)
		}
	}
	ann.once(&pb.Stick{X: 1})
	m.rest()
	assert.Equal(t, []uint64{ann.ID}, m.server.numbers("Caller"))
}

func TestT4_ABotsInputTakesEffectInItsOwnTick(t *testing.T) {
	m := start(t, clean(0))
	var bot actors.Player
	m.Do(func(ctx *actors.Context) { bot.ID, _ = ctx.AddBot("bot", nil) })
	m.Tick(2)
	m.Do(func(ctx *actors.Context) { bot, _ = ctx.Player(bot.ID) })
	pawn := m.spawnRunner(bot.Controller)
	m.Tick(2)
	m.server.pilot = forward
	m.Tick(m.rate)
	assert.InDelta(t, runSpeed, m.server.position(pawn).X, 1e-9)
}

func TestT5_ACleanLinkBringsNoCorrections(t *testing.T) {
	setups := []setup{clean(600 * ms), clean(600 * ms).at(60)}
	for _, rate := range []int{10, 30, 60, 128} {
		for _, roundTrip := range []time.Duration{0, 20 * ms, 150 * ms, 300 * ms, 450 * ms} {
			setups = append(setups, clean(roundTrip).at(rate))
		}
	}
	each(t, setups, func(t *testing.T, m *match, ann *player) {
		for range 2 {
			ann.pilot = weave
			m.run(2 * time.Second)
			m.rest()
		}
		assert.InDelta(t, 4*m.rate, ann.Stats().PredictedTicks, 2)
		assert.Zero(t, ann.Stats().Corrections)
		assert.Empty(t, ann.find("Corrected", "Replay"))
		assert.Empty(t, m.Drops())
		assert.Len(t, ann.state(ann.pawn).Trail, 4)
		predicted, actual := ann.path(ann.pawn, "Step"), m.server.path(ann.pawn, "Step")
		for tick, at := range predicted {
			if tick <= m.LastTick() {
				require.Equal(t, actual[tick], at, "tick %d", tick)
			}
		}
	})
}

func TestT5_InputFromTheFirstTickOfPossessionBringsNoCorrections(t *testing.T) {
	for _, s := range cleanLinks() {
		t.Run(s.String(), func(t *testing.T) {
			m := start(t, s)
			ann := m.watch("ann", client.Config{})
			ann.pilot = weave
			m.embody(ann)
			m.rest()
			assert.Greater(t, ann.Stats().PredictedTicks, uint64(m.rate))
			assert.Zero(t, ann.Stats().Corrections)
			assert.Empty(t, m.Drops())
		})
	}
}

func TestT5_At150msWithLossCorrectionsAndLateInputsStayUnderOnePercent(t *testing.T) {
	var setups []setup
	for seed := range uint64(3) {
		jittery := clean(150*ms).losing(0.05, 3+seed)
		jittery.network.Jitter = 15 * ms
		setups = append(setups, clean(150*ms).losing(0.05, seed), clean(300*ms).losing(0.05, seed), clean(150*ms).losing(0.05, seed).at(60), jittery)
	}
	each(t, setups, func(t *testing.T, m *match, ann *player) {
		ann.pilot = weave
		m.Tick(2000)
		m.rest()
		s := ann.Stats()
		t.Logf("%d predicted ticks, %d corrections, %d late inputs", s.PredictedTicks, s.Corrections, m.late())
		assert.InEpsilon(t, 2000, s.PredictedTicks, 0.01)
		assert.Less(t, 100*s.Corrections, s.PredictedTicks)
		assert.Less(t, 100*m.late(), s.PredictedTicks)
	})
}

func TestT5_LostStatesCauseNoCorrections(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	ann.Link.SetConditions(m.network, m.losing(0.4, 0).network)
	ann.pilot = weave
	m.run(10 * time.Second)
	m.rest()
	assert.Zero(t, ann.Stats().Corrections)
}

func TestT5_PredictedFieldsAreSnappedAfterEachStepOnBothSides(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	ann.pilot = weave
	m.frames(2*time.Second, func() {
		for _, s := range []*side{m.server, ann.side} {
			s.on(ann.pawn, func(ctx *actors.Context) {
				state := &self(ctx).State
				for step, values := range map[float64][]float64{
					0.01: {ctx.Position().X, ctx.Position().Y, ctx.Velocity().X}, 360.0 / 4096: {ctx.Rotation().Yaw},
					0.1: {state.Stamina}, 0.05: {float64(state.Charge.GetLevel())}, 0.3: state.Charge.GetCells(), 0.25: state.Trail,
					0.02: {float64(state.Wear[0])}, 1.5: {float64(state.Spin)}, 0.2: {pb.EngineOf(ctx, 0).State.Heat},
				} {
					for _, v := range values {
						assert.InDelta(t, math.Round(v/step), v/step, 1e-4, "%v is off its step of %v", v, step)
					}
				}
				assert.Less(t, state.Spin, float32(360))
			})
		}
	})
	odometer := ann.state(ann.pawn).Odometer
	assert.NotEqual(t, math.Round(odometer*100), odometer*100, "a float with no step keeps its bits")
}

func TestT5_OnlyTheOwningClientPredicts(t *testing.T) {
	m := start(t, clean(150*ms))
	ann, bob := m.join("ann"), m.watch("bob", client.Config{})
	ann.pilot = forward
	m.run(2 * time.Second)
	assert.Greater(t, ann.position(ann.pawn).X, m.server.position(ann.pawn).X)
	assert.Less(t, bob.position(ann.pawn).X, m.server.position(ann.pawn).X)
	m.rest()
	assert.Empty(t, bob.find("Step", "Replay"))
}

func TestT5_AFieldThatIsNotPredictedArrivesAsUsualAndCorrectsNothing(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	ann.pilot = weave
	for n := range int32(10) {
		m.On(ann.pawn, func(ctx *actors.Context) { self(ctx).State.Health = n + 1 })
		m.Tick(3)
	}
	m.rest()
	assert.Equal(t, upTo(10), ann.numbers("OnRepHealth"))
	assert.Empty(t, ann.find("Corrected", "Replay"))
}

func TestT5_AStepThatWritesAFieldWhichIsNotPredictedIsReported(t *testing.T) {
	for _, guarded := range []bool{false, true} {
		t.Run(fmt.Sprint("guarded=", guarded), func(t *testing.T) {
			m := start(t, clean(150*ms))
			ann := m.join("ann")
			for _, s := range []*side{m.server, ann.side} {
				s.afterStep = func(ctx *actors.Context, r *runner, input *pb.Stick) {
					if input.X != 0 && (!guarded || ctx.IsServer()) {
						r.State.Health++
					}
				}
			}
			ann.once(&pb.Stick{X: 1})
			m.rest()
			assert.Equal(t, !guarded, ann.Drops()[reasons.NotPredicted] == 1, "%v", ann.Drops())
			assert.Empty(t, m.World.Drops())
		})
	}
}

func TestT5_EveryTickIsSteppedOnceAndInOrder(t *testing.T) {
	each(t, anyLinks(), func(t *testing.T, m *match, ann *player) {
		ann.pilot = weave
		m.run(5 * time.Second)
		for _, s := range []*side{m.server, ann.side} {
			steps := s.find("Step")
			require.Greater(t, len(steps), 4*m.rate)
			assert.True(t, slices.IsSortedFunc(steps, func(a, b event) int { return int(a.tick) - int(b.tick) }))
			assert.EqualValues(t, len(steps)-1, steps[len(steps)-1].tick-steps[0].tick)
		}
	})
}
