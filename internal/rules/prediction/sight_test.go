package prediction_test

import (
	"fmt"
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

// trigger is a way to shoot. It returns the tick's input.
type trigger func(ctx *actors.Context, aim *pb.Aim) *pb.Stick

func byCall(ctx *actors.Context, aim *pb.Aim) *pb.Stick {
	_ = self(ctx).Shoot(ctx, aim) // The test counts the shots that arrive.
	return nil
}

func byStep(_ *actors.Context, aim *pb.Aim) *pb.Stick { return &pb.Stick{Shoot: aim} }

func aimAt(p actors.Vec3) *pb.Aim { return &pb.Aim{X: p.X, Y: p.Y, Z: p.Z} }

// shootAt makes a player shoot in each tick at where its last frame drew an
// actor. It calls between after each frame, and returns the number of shots.
func (m *match) shootAt(p *player, actor actors.Ref, pull trigger, between func()) (shots int) {
	drawn := p.display(m.t, actor)
	p.pilot = func(ctx *actors.Context) *pb.Stick {
		shots++
		return pull(ctx, aimAt(drawn))
	}
	m.frames(2*time.Second, func() {
		if drawn = p.display(m.t, actor); between != nil {
			between()
		}
	})
	p.pilot = nil
	m.run(time.Second)
	return shots
}

func (s *side) hits(actor actors.Ref) (hits int) {
	for _, e := range s.find("Shot") {
		for _, found := range e.found {
			if found == actor {
				hits++
			}
		}
	}
	return hits
}

// eachShot runs a test for each way to shoot, on clean links.
func eachShot(t *testing.T, test func(t *testing.T, m *match, ann *player, pull trigger)) {
	for name, pull := range map[string]trigger{"call": byCall, "step": byStep} {
		t.Run(name, func(t *testing.T) {
			each(t, append(cleanLinks(), clean(300*ms).at(60)), func(t *testing.T, m *match, ann *player) { test(t, m, ann, pull) })
		})
	}
}

// everyShotHits expects that of some shots at an actor none misses on the server.
func everyShotHits(t *testing.T, m *match, ann *player, actor actors.Ref, pull trigger, between func()) {
	t.Helper()
	m.run(time.Second)
	shots := m.shootAt(ann, actor, pull, between)
	require.GreaterOrEqual(t, shots, m.rate)
	assert.Equal(t, shots, m.server.hits(actor), "hits")
	assert.Empty(t, m.Drops())
}

func TestT7_AShotAtWhatTheClientSawHitsAMovingTarget(t *testing.T) {
	eachShot(t, func(t *testing.T, m *match, ann *player, pull trigger) {
		everyShotHits(t, m, ann, m.launch(aTarget, 6), pull, nil)
	})
}

func TestT7_TheSameShotMissesWithoutAsSeen(t *testing.T) {
	eachShot(t, func(t *testing.T, m *match, ann *player, pull trigger) {
		target := m.launch(aTarget, 6)
		m.server.blind = true
		m.run(time.Second)
		shots := m.shootAt(ann, target, pull, nil)
		assert.Len(t, m.server.find("Shot"), shots)
		assert.Zero(t, m.server.hits(target))
	})
}

func TestT7_AShotHitsAnotherPlayerWhoDodges(t *testing.T) {
	eachShot(t, func(t *testing.T, m *match, ann *player, pull trigger) {
		bob := m.join("bob")
		bob.pilot = func(ctx *actors.Context) *pb.Stick { return &pb.Stick{X: 1, Y: float64(ctx.Tick()/3%2)*2 - 1} }
		everyShotHits(t, m, ann, bob.pawn, pull, nil)
	})
}

func TestT7_AShotHitsWhatIsAttachedToATargetThatMovesAndTurns(t *testing.T) {
	eachShot(t, func(t *testing.T, m *match, ann *player, pull trigger) {
		parent := m.launch(aTarget, 6)
		child := m.launch(func(ctx *actors.Context) actors.Ref {
			return pb.SpawnTarget(ctx, nil, actors.AttachedTo(parent), actors.At(actors.Vec3{Y: 2})).Ref
		}, 0.6)
		m.On(parent, func(ctx *actors.Context) {
			ctx.EveryTicks(1, func(ctx *actors.Context) {
				ctx.SetRotation(actors.Rotation{Yaw: float64(ctx.Tick()) * 90 * ctx.DeltaTime()})
			})
		})
		everyShotHits(t, m, ann, child, pull, nil)
	})
}

func TestT7_AShotHitsATargetWhereItWasSeenThoughItHasTeleported(t *testing.T) {
	eachShot(t, func(t *testing.T, m *match, ann *player, pull trigger) {
		target := m.launch(aTarget, 6)
		m.On(target, func(ctx *actors.Context) {
			ctx.EveryTicks(7, func(ctx *actors.Context) { ctx.Teleport(ctx.Position().Add(actors.Vec3{Y: 500})) })
		})
		everyShotHits(t, m, ann, target, pull, nil)
	})
}

func TestT7_AShotHitsATargetWithALowUpdateFrequency(t *testing.T) {
	eachShot(t, func(t *testing.T, m *match, ann *player, pull trigger) {
		everyShotHits(t, m, ann, m.launch(aSlowTarget, 6), pull, nil)
	})
}

func TestT7_AShotHitsATargetWhoseUpdateFrequencyWasLoweredAtRunTime(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	target := m.launch(aTarget, 6)
	m.On(target, func(ctx *actors.Context) { assert.NoError(t, ctx.SetUpdateFrequency(10)) })
	everyShotHits(t, m, ann, target, byStep, nil)
}

func TestT7_AShotHitsATargetThatStartsAndStops(t *testing.T) {
	eachShot(t, func(t *testing.T, m *match, ann *player, pull trigger) {
		target := m.launch(aTarget, 6)
		m.On(target, func(ctx *actors.Context) {
			ctx.EveryTicks(11, func(ctx *actors.Context) { ctx.SetVelocity(actors.Vec3{X: 6 - ctx.Velocity().X}) })
		})
		everyShotHits(t, m, ann, target, pull, nil)
	})
}

func TestT7_AShotHitsWithAnyInterpolationDelay(t *testing.T) {
	for _, delay := range []time.Duration{50 * ms, 250 * ms} {
		m := start(t, clean(150*ms))
		ann := m.embody(m.watch("ann", client.Config{InterpolationDelay: delay}))
		everyShotHits(t, m, ann, m.launch(aTarget, 6), byStep, nil)
	}
}

func TestT7_ShotsHitThoughPacketsAreLost(t *testing.T) {
	each(t, []setup{clean(150*ms).losing(0.05, 1), clean(150*ms).losing(0.05, 2).at(60)}, func(t *testing.T, m *match, ann *player) {
		target := m.launch(aTarget, 6)
		m.run(time.Second)
		for range 5 {
			m.shootAt(ann, target, byStep, nil)
		}
		assert.Equal(t, len(m.server.find("Shot")), m.server.hits(target))
	})
}

func TestT7_AShotThatIsResentIsStillJudgedByWhatWasSeen(t *testing.T) {
	m := start(t, clean(50*ms))
	ann := m.join("ann")
	target := m.launch(aTarget, 6)
	m.run(time.Second)
	ann.Link.Lose(worldtest.Call("Shoot"))
	ann.on(ann.pawn, func(ctx *actors.Context) { byCall(ctx, aimAt(ann.display(t, target))) })
	m.Tick(3)
	ann.Link.Heal()
	m.run(time.Second)
	assert.Equal(t, 1, m.server.hits(target))
}

func TestT7_AClientsStepFindsWhatTheServersDoesAlsoInAReplay(t *testing.T) {
	each(t, slowLinks(), func(t *testing.T, m *match, ann *player) {
		target := m.launch(aTarget, 6)
		everyShotHits(t, m, ann, target, byStep, func() { m.On(ann.pawn, nudge) })
		require.Greater(t, len(ann.find("Shot")), len(m.server.find("Shot")))
		assert.Equal(t, len(ann.find("Shot")), ann.hits(target))
	})
}

func TestT7_AClientThatClaimsAnOlderViewThanTheBoundGetsTheBound(t *testing.T) {
	for _, bound := range []time.Duration{0, 200 * ms} {
		t.Run(fmt.Sprint("Rewind=", bound), func(t *testing.T) {
			s := clean(150 * ms)
			s.limits.Rewind = bound
			m := start(t, s)
			ann := m.embody(m.watch("ann", client.Config{InterpolationDelay: 2 * time.Second}))
			target := m.launch(aTarget, 6)
			m.run(3 * time.Second)
			seen := map[uint64]actors.Vec3{}
			m.server.afterStep = func(ctx *actors.Context, _ *runner, input *pb.Stick) {
				if input.Shoot != nil {
					ctx.AsSeen(func(ctx *actors.Context) {
						view, _ := ctx.Read(target)
						seen[ctx.Tick()] = view.Position
					})
				}
			}
			shots := m.shootAt(ann, target, byStep, nil)
			assert.Zero(t, m.server.hits(target))
			assert.GreaterOrEqual(t, m.World.Drops()[reasons.ViewTooOld], uint64(shots))
			require.Len(t, seen, shots)
			path, age := m.server.path(target, "Drift"), map[time.Duration]uint64{0: 18, 200 * ms: 6}[bound]
			for tick, at := range seen {
				require.InDelta(t, path[tick-age].X, at.X, 0.01)
			}
		})
	}
}

func TestT7_AsSeenRewindsNumbersAndHidesWhatWasNotYetShown(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	old := pb.TargetRef{Ref: m.launch(aTarget, 6)}
	m.On(old.Ref, func(ctx *actors.Context) {
		ctx.EveryTicks(1, func(ctx *actors.Context) {
			self, _ := actors.Behaviour[*target](ctx)
			self.State.WrittenAt = ctx.Tick()
		})
	})
	m.run(time.Second)
	shown, looked := ann.Stats().ViewTick, false
	ann.once(&pb.Stick{X: 1})
	young := m.launch(aTarget, 0)
	m.server.afterStep = func(ctx *actors.Context, _ *runner, input *pb.Stick) {
		if input.X == 0 {
			return
		}
		ctx.AsSeen(func(ctx *actors.Context) {
			view, _ := old.Read(ctx)
			assert.InDelta(t, shown, view.GetWrittenAt(), 1)
			_, found := ctx.Read(young)
			assert.False(t, found)
			assert.NotContains(t, ctx.Nearby(actors.Vec3{}, 100), young)
		})
		view, _ := old.Read(ctx)
		assert.Equal(t, ctx.Tick()-1, view.GetWrittenAt(), "after AsSeen, reads are of the present")
		assert.Contains(t, ctx.Nearby(actors.Vec3{}, 100), young)
		looked = true
	}
	m.run(time.Second)
	assert.True(t, looked)
}

func TestT7_AsSeenChangesNothingWithNoCaller(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	target := m.launch(aTarget, 6)
	m.run(time.Second)
	at := m.server.position(target)
	m.On(ann.pawn, func(ctx *actors.Context) { byCall(ctx, aimAt(at)) })
	assert.Equal(t, 1, m.server.hits(target))
}

func TestT7_AsSeenLeavesTheShootersOwnPawnInThePresent(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	ann.pilot = func(ctx *actors.Context) *pb.Stick { return &pb.Stick{X: 1, Shoot: aimAt(ctx.Position())} }
	m.run(time.Second)
	m.rest()
	require.NotEmpty(t, ann.find("Shot"))
	assert.Equal(t, len(ann.find("Shot")), m.server.hits(ann.pawn))
}
