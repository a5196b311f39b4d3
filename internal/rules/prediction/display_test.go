package prediction_test

import (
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
	"github.com/troupe-net/troupe/world/worldtest"
)

// film returns where a client draws an actor in each frame.
func (m *match) film(p *player, actor actors.Ref, d time.Duration) (frames []actors.Vec3) {
	m.t.Helper()
	frames = append(frames, p.display(m.t, actor))
	m.frames(d, func() { frames = append(frames, p.display(m.t, actor)) })
	return frames
}

// steady expects that in each frame an actor is drawn to move along X at a speed, give or take a share.
func (m *match) steady(frames []actors.Vec3, speed, share float64) {
	m.t.Helper()
	for i, at := range frames[1:] {
		require.InEpsilon(m.t, speed, (at.X-frames[i].X)*float64(m.rate), share, "frame %d", i)
	}
}

func TestT7_OthersAreShownBetweenTheStatesThatHaveArrived(t *testing.T) {
	each(t, cleanLinks(), func(t *testing.T, m *match, ann *player) {
		target := m.launch(aTarget, 6)
		m.run(time.Second)
		m.frames(time.Second, func() {
			s, path := ann.Stats(), m.server.path(target, "Drift")
			whole, part := math.Modf(s.ViewTick)
			from, to := path[uint64(whole)].X, path[uint64(whole)+1].X
			require.InDelta(t, from+(to-from)*part, ann.display(t, target).X, 0.01)
			require.InDelta(t, 0.1*float64(m.rate), float64(s.ServerTick)-s.ViewTick, 1.01)
			require.InDelta(t, path[s.ServerTick].X, ann.position(target).X, 0.01, "game code has the newest state")
		})
	})
}

func TestT7_InterpolationBridgesTwoLostStatesInARow(t *testing.T) {
	each(t, []setup{clean(0), clean(150 * ms), clean(150 * ms).at(60)}, func(t *testing.T, m *match, ann *player) {
		target := m.launch(aTarget, 6)
		m.run(time.Second)
		ann.Link.Lose(func(p worldtest.Packet) bool { return !p.Up && m.LastTick()%5 < 2 })
		m.steady(m.film(ann, target, 5*time.Second), 6, 0.02)
	})
}

func TestT7_InterpolationIsSmoothUnderLossAndJitter(t *testing.T) {
	var setups []setup
	for seed := range uint64(3) {
		for _, s := range []setup{clean(150*ms).losing(0.05, seed), clean(150*ms).losing(0.1, seed).at(60)} {
			s.network.Jitter = time.Duration(seed) * 10 * ms
			setups = append(setups, s)
		}
	}
	each(t, setups, func(t *testing.T, m *match, ann *player) {
		target := m.launch(aTarget, 6)
		m.run(time.Second)
		// A frame stands still only if more states are lost in a row than the delay covers.
		frames, rough := m.film(ann, target, 15*time.Second), 0
		for i, at := range frames[1:] {
			if speed := (at.X - frames[i].X) * float64(m.rate); math.Abs(speed-6) > 6*0.15 {
				rough++
			}
		}
		assert.Less(t, 100*rough, len(frames))
	})
}

func TestT7_AnActorWithALowUpdateFrequencyIsShownSmoothly(t *testing.T) {
	each(t, cleanLinks(), func(t *testing.T, m *match, ann *player) {
		target := m.launch(aSlowTarget, 6)
		m.run(time.Second)
		m.steady(m.film(ann, target, 3*time.Second), 6, 0.05)
	})
}

func TestT7_AnActorWhoseUpdateFrequencyWasLoweredAtRunTimeIsShownSmoothly(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	target := m.launch(aTarget, 6)
	m.On(target, func(ctx *actors.Context) { assert.NoError(t, ctx.SetUpdateFrequency(10)) })
	m.run(time.Second)
	m.steady(m.film(ann, target, 3*time.Second), 6, 0.05)
}

func TestT7_OthersAreShownSmoothlyWhileTheServerIsSlow(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	target := m.launch(aTarget, 6)
	m.Slow(20)
	m.run(4 * time.Second)
	m.steady(m.film(ann, target, 5*time.Second), 4, 0.25)
}

func TestT7_OthersAreInterpolatedAgainSoonAfterTheServerHasFrozen(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	target := m.launch(aTarget, 6)
	m.run(time.Second)
	m.Slow(0)
	m.run(8 * time.Second)
	m.Slow(m.rate)
	m.run(2 * time.Second)
	assert.InDelta(t, 3, float64(ann.Stats().ServerTick)-ann.Stats().ViewTick, 1.01)
	m.steady(m.film(ann, target, time.Second), 6, 0.05)
}

func TestT7_AnActorIsNeverShownBeyondItsNewestStateOrGoingBack(t *testing.T) {
	each(t, roughLinks(), func(t *testing.T, m *match, ann *player) {
		target, last := m.launch(aTarget, 6), 0.0
		m.run(2 * time.Second)
		m.frames(10*time.Second, func() {
			x := ann.display(t, target).X
			require.GreaterOrEqual(t, x, last)
			require.LessOrEqual(t, x, ann.position(target).X)
			last = x
		})
	})
}

func TestT7_AnActorThatStartsToMoveIsNotShownMovingEarly(t *testing.T) {
	for _, pause := range []int{6, 30} {
		m := start(t, clean(150*ms))
		ann := m.join("ann")
		target := m.launch(aTarget, 6)
		m.run(time.Second)
		m.On(target, func(ctx *actors.Context) {
			ctx.SetVelocity(actors.Vec3{})
			ctx.AfterTicks(pause+1, func(ctx *actors.Context) { ctx.SetVelocity(actors.Vec3{X: 6}) })
		})
		m.frames(2*time.Second, func() {
			path := m.server.path(target, "Drift")
			whole, part := math.Modf(ann.Stats().ViewTick)
			from, to := path[uint64(whole)].X, path[uint64(whole)+1].X
			require.InDelta(t, from+(to-from)*part, ann.display(t, target).X, 0.01, "with a pause of %d ticks", pause)
		})
	}
}

func TestT7_RotationIsInterpolatedTheShortWayRound(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	target := m.launch(aSlowTarget, 0)
	m.On(target, func(ctx *actors.Context) {
		ctx.EveryTicks(1, func(ctx *actors.Context) { ctx.SetRotation(actors.Rotation{Yaw: float64(ctx.Tick() * 10)}) })
	})
	m.run(time.Second)
	last, _ := ann.Display(target)
	m.frames(3*time.Second, func() {
		now, _ := ann.Display(target)
		require.InDelta(t, 10, math.Mod(now.Rotation.Yaw-last.Rotation.Yaw+720, 360), 0.5)
		last = now
	})
}

func TestT7_AnAttachedActorIsShownWithItsParent(t *testing.T) {
	each(t, []setup{clean(150 * ms), rough(1)}, func(t *testing.T, m *match, ann *player) {
		ann.pilot = weave
		offset := actors.Vec3{Z: 2}
		for _, parent := range []actors.Ref{m.launch(aTarget, 6), m.launch(aSlowTarget, 6), ann.pawn} {
			child := m.launch(func(ctx *actors.Context) actors.Ref {
				return pb.SpawnTarget(ctx, nil, actors.AttachedTo(parent), actors.At(offset)).Ref
			}, 0)
			m.run(2 * time.Second)
			m.frames(time.Second, func() {
				require.InDelta(t, 0, ann.display(t, parent).Add(offset).Sub(ann.display(t, child)).Length(), 1e-9)
			})
		}
	})
}

func TestT7_ANewActorIsShownWhenTheTimelineReachesItsSpawn(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	target, born := m.launch(aTarget, 6), float64(m.LastTick()+1)
	m.frames(time.Second, func() {
		_, shown := ann.Display(target)
		require.Equal(t, ann.Stats().ViewTick >= born, shown)
	})
}

func TestT7_AClientsOwnPawnIsShownSmoothlyWithinATickOfItsPrediction(t *testing.T) {
	each(t, cleanLinks(), func(t *testing.T, m *match, ann *player) {
		ann.pilot = forward
		m.Tick(3)
		m.steady(m.film(ann, ann.pawn, 2*time.Second), runSpeed, 0.05)
		assert.InDelta(t, ann.position(ann.pawn).X, ann.display(t, ann.pawn).X, runSpeed/float64(m.rate)+1e-9)
	})
}

func TestT5_ACorrectionIsSmoothedForDisplay(t *testing.T) {
	for smoothing, length := range map[time.Duration]time.Duration{0: 150 * ms, 500 * ms: 500 * ms} {
		m := start(t, clean(150*ms))
		ann := m.embody(m.watch("ann", client.Config{Smoothing: smoothing}))
		ann.pilot = forward
		m.Tick(3)
		m.On(ann.pawn, nudge)
		frames := m.film(ann, ann.pawn, 500*ms+length)
		m.steady(frames, runSpeed, 0.05)
		for i, at := range frames[1:] {
			assert.GreaterOrEqual(t, at.Z, frames[i].Z)
			assert.LessOrEqual(t, at.Z-frames[i].Z, 1.01/(length.Seconds()*float64(m.rate)))
		}
		assert.EqualValues(t, 1, frames[len(frames)-1].Z)
	}
}

func TestT5_CorrectionsThatOverlapAreSmoothedTogether(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	m.On(ann.pawn, func(ctx *actors.Context) { ctx.EveryTicks(2, nudge) })
	frames := m.film(ann, ann.pawn, 2*time.Second)
	for i, at := range frames[1:] {
		assert.InDelta(t, 0.3, at.Z-frames[i].Z, 0.301)
	}
	assert.InDelta(t, ann.position(ann.pawn).Z, ann.display(t, ann.pawn).Z, 3)
}

func TestA8_TeleportSuppressesInterpolation(t *testing.T) {
	each(t, anyLinks(), func(t *testing.T, m *match, ann *player) {
		bob := m.join("bob")
		ann.pilot, bob.pilot = forward, forward
		cast := map[string]actors.Ref{
			"a target": m.launch(aTarget, 6), "a still target": m.launch(aTarget, 0), "a slow target": m.launch(aSlowTarget, 6),
			"its own pawn": ann.pawn, "another's pawn": bob.pawn,
		}
		m.run(2 * time.Second)
		for _, actor := range cast {
			m.On(actor, func(ctx *actors.Context) { ctx.Teleport(ctx.Position().Add(actors.Vec3{Y: 100})) })
		}
		m.frames(2*time.Second, func() {
			for name, actor := range cast {
				require.Contains(t, []float64{0, 100}, ann.display(t, actor).Y, name)
			}
		})
		for name, actor := range cast {
			assert.EqualValues(t, 100, ann.display(t, actor).Y, name)
		}
	})
}

func TestA8_AMoveThatIsNoTeleportIsInterpolated(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	for _, actor := range []actors.Ref{m.launch(aTarget, 6), m.launch(aSlowTarget, 6), ann.pawn} {
		m.run(time.Second)
		m.On(actor, nudge)
		assert.True(t, slices.ContainsFunc(m.film(ann, actor, time.Second), func(at actors.Vec3) bool { return at.Z != math.Round(at.Z) }))
	}
}

func TestA8_AServersTeleportIsToldToThePawnAndNotCountedAsACorrection(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	ann.pilot = forward
	m.On(ann.pawn, func(ctx *actors.Context) { ctx.Teleport(actors.Vec3{Y: 100}) })
	m.run(time.Second)
	require.Len(t, ann.find("Corrected"), 1)
	assert.True(t, ann.find("Corrected")[0].correction.Teleported)
	assert.Zero(t, ann.Stats().Corrections)
}

func TestA8_ATeleportWithinAStepIsPredicted(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	for _, s := range []*side{m.server, ann.side} {
		s.afterStep = func(ctx *actors.Context, _ *runner, input *pb.Stick) {
			if input.X != 0 {
				ctx.Teleport(actors.Vec3{Y: 100})
			}
		}
	}
	ann.once(&pb.Stick{X: 1})
	for _, at := range m.film(ann, ann.pawn, time.Second)[1:] {
		require.Equal(t, actors.Vec3{Y: 100}, at)
	}
	assert.Empty(t, ann.find("Corrected"))
}

// blast makes a bomb and a target call and end at known ticks, and returns the first.
func (m *match) blast(fused, plain actors.Ref) uint64 {
	m.On(fused, func(ctx *actors.Context) {
		ctx.AfterTicks(1, func(ctx *actors.Context) {
			assert.NoError(m.t, pb.BombRef{Ref: fused}.Beep(ctx, &pb.Note{Number: ctx.Tick()}))
			assert.NoError(m.t, pb.TargetRef{Ref: plain}.Ping(ctx, &pb.Note{Number: ctx.Tick()}))
		})
		ctx.AfterTicks(6, func(ctx *actors.Context) {
			assert.NoError(m.t, pb.BombRef{Ref: fused}.Beep(ctx, &pb.Note{Number: ctx.Tick()}))
			assert.NoError(m.t, ctx.Destroy(fused))
		})
	})
	require.True(m.t, m.Until(time.Second, func() bool { return len(m.server.find("Beep")) > 0 }))
	return m.LastTick()
}

func TestT7_AClassMayDelayItsCallsAndItsEndToTheInterpolatedTimeline(t *testing.T) {
	each(t, cleanLinks(), func(t *testing.T, m *match, ann *player) {
		fused, plain := m.launch(aBomb, 6), m.launch(aTarget, 6)
		m.run(time.Second)
		tick := m.blast(fused, plain)
		var last actors.Vec3
		m.frames(time.Second, func() {
			s := ann.Stats()
			assert.Equal(t, s.ServerTick >= tick, len(ann.find("Ping")) == 1, "other classes do not wait")
			assert.Equal(t, s.ViewTick >= float64(tick), len(ann.find("Beep")) > 0)
			assert.Equal(t, s.ViewTick >= float64(tick+5), len(ann.find("End")) == 1)
			if at, shown := ann.Display(fused); shown {
				last = at.Position
			}
		})
		assert.Equal(t, []uint64{tick, tick + 5}, ann.numbers("Beep"))
		assert.Equal(t, reasons.Destroyed, ann.find("End")[0].why)
		assert.InDelta(t, m.server.find("End")[0].position.X, last.X, 6/float64(m.rate), "it is seen to fly all the way")
	})
}

func TestT7_DelayedEventsKeepTheirOrderAndNoneIsLost(t *testing.T) {
	each(t, roughLinks(), func(t *testing.T, m *match, ann *player) {
		fused, plain := m.launch(aBomb, 6), m.launch(aTarget, 0)
		tick := m.blast(fused, plain)
		m.rest()
		events := ann.find("Beep", "End")
		require.Len(t, events, 3)
		assert.Equal(t, []uint64{tick, tick + 5, 0}, []uint64{events[0].number, events[1].number, events[2].number})
	})
}

func TestT7_DelayedEventsRunBeforeTheClientEnds(t *testing.T) {
	m := start(t, clean(0))
	ann := m.join("ann")
	fused, plain := m.launch(aBomb, 6), m.launch(aTarget, 0)
	m.run(time.Second)
	m.blast(fused, plain)
	require.Empty(t, ann.find("Beep"))
	ann.Close()
	assert.Len(t, ann.find("Beep"), 1)
}

func TestT7_AnActorThatWasCutOffIsShownWhereItIsSoonAfter(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	target := m.launch(aTarget, 6)
	m.run(time.Second)
	ann.Link.Lose(worldtest.Down)
	m.run(3 * time.Second)
	ann.Link.Heal()
	m.run(time.Second)
	assert.InDelta(t, m.server.position(target).X, ann.display(t, target).X, 6*0.25)
	m.steady(m.film(ann, target, time.Second), 6, 0.1)
}
