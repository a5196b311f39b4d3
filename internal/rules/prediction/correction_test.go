package prediction_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/internal/rules/prediction/predictionpb"
	"github.com/troupe-net/troupe/world/worldtest"
)

// roundTrips returns clean links whose round trips end at every part of a tick.
func roundTrips() []setup {
	return append(cleanLinks(), clean(10*ms), clean(70*ms), clean(100*ms), clean(135*ms), clean(200*ms))
}

// chatter is weave, with a round of calls in each tick. It counts them.
func chatter(said *uint64) func(*actors.Context) *pb.Stick {
	return func(ctx *actors.Context) *pb.Stick {
		*said++
		input := weave(ctx)
		input.Say = *said
		return input
	}
}

// eachRanOnce expects that every round of calls has run once, wherever it is to run.
func eachRanOnce(t *testing.T, m *match, p *player, said uint64) {
	t.Helper()
	for _, what := range []string{"Local", "Server", "Multicast", "Note", "Timer"} {
		assert.Equal(t, upTo(said), m.server.numbers(what), "%s on the server", what)
	}
	for _, what := range []string{"Local", "Client", "Multicast", "Note", "Timer"} {
		assert.Equal(t, upTo(said), p.numbers(what), "%s on the client", what)
	}
}

// correctedInTime expects one correction, soon enough after the mistake, from
// which on the client's steps are the server's.
func correctedInTime(t *testing.T, m *match, p *player, mistake time.Time) actors.Correction {
	t.Helper()
	corrections := p.find("Corrected")
	require.Len(t, corrections, 1)
	assert.EqualValues(t, 1, p.Stats().Corrections)
	assert.LessOrEqual(t, corrections[0].time.Sub(mistake), m.deadline())
	c := corrections[0].correction
	predicted := p.path(p.pawn, "Step", "Replay")
	for tick, at := range m.server.path(p.pawn, "Step") {
		if tick > c.Tick {
			require.Equal(t, at, predicted[tick], "tick %d", tick)
		}
	}
	return c
}

func TestT5_AChangeOnTheServerIsCorrectedWithinARoundTripAndTwoTicks(t *testing.T) {
	each(t, roundTrips(), func(t *testing.T, m *match, ann *player) {
		var said uint64
		ann.pilot = chatter(&said)
		m.run(time.Second)
		m.On(ann.pawn, nudge)
		mistake, tick := m.Now(), m.LastTick()+1
		m.run(time.Second)
		m.rest()
		c := correctedInTime(t, m, ann, mistake)
		assert.Equal(t, actors.Correction{Tick: tick, Property: "(z)", Offset: actors.Vec3{Z: 1}}, c)
		eachRanOnce(t, m, ann, said)
	})
}

func TestT5_AMistakeInTheClientsStepIsCorrectedWithinARoundTripAndTwoTicks(t *testing.T) {
	for name, moving := range map[string]bool{"moving": true, "still": false} {
		t.Run(name, func(t *testing.T) {
			each(t, roundTrips(), func(t *testing.T, m *match, ann *player) {
				var said uint64
				if moving {
					ann.pilot = chatter(&said)
				}
				m.run(time.Second)
				var mistake time.Time
				ann.afterStep = func(ctx *actors.Context, _ *runner, _ *pb.Stick) {
					mistake, ann.afterStep = m.Now(), nil
					nudge(ctx)
				}
				m.run(time.Second)
				m.rest()
				assert.Equal(t, actors.Vec3{Z: -1}, correctedInTime(t, m, ann, mistake).Offset)
				eachRanOnce(t, m, ann, said)
			})
		})
	}
}

func TestT5_AStrayWriteOnTheClientIsUndoneWithinARoundTripAndTwoTicks(t *testing.T) {
	for name, moving := range map[string]bool{"moving": true, "still": false} {
		t.Run(name, func(t *testing.T) {
			each(t, roundTrips(), func(t *testing.T, m *match, ann *player) {
				var said uint64
				if moving {
					ann.pilot = chatter(&said)
				}
				m.run(time.Second)
				ann.on(ann.pawn, func(ctx *actors.Context) {
					ctx.AfterTicks(1, func(ctx *actors.Context) {
						nudge(ctx)
						self(ctx).State.Ammo = 5
					})
				})
				require.True(t, m.Until(time.Second, func() bool { return ann.position(ann.pawn).Z != 0 }))
				mistake := m.Now()
				require.True(t, m.Until(time.Second, func() bool { return ann.position(ann.pawn).Z == 0 }))
				assert.LessOrEqual(t, m.Now().Sub(mistake), m.deadline())
				m.frames(time.Second, func() {
					require.Zero(t, ann.position(ann.pawn).Z)
					require.EqualValues(t, 1000, ann.state(ann.pawn).Ammo)
				})
				m.rest()
				eachRanOnce(t, m, ann, said)
			})
		})
	}
}

func TestT5_InputThatIsLostWhileTheServersPawnStandsStillIsCorrectedWithinARoundTripAndTwoTicks(t *testing.T) {
	each(t, roundTrips(), func(t *testing.T, m *match, ann *player) {
		ann.Link.Lose(worldtest.Up)
		ann.once(&pb.Stick{X: 1, Say: 1})
		m.Tick(8) // By then no packet repeats it.
		require.NotZero(t, ann.position(ann.pawn))
		ann.Link.Heal()
		m.Tick(1) // The server can know of nothing before this frame's packet.
		healed := m.Now()
		m.rest()
		assert.Zero(t, m.server.position(ann.pawn))
		assert.Equal(t, "(x)", correctedInTime(t, m, ann, healed).Property)
		assert.Equal(t, []uint64{1}, m.server.numbers("Server"))
		assert.Equal(t, []uint64{1}, ann.numbers("Multicast"))
	})
}

func TestT5_ACorrectionRestoresAFieldOfAnyShapeAndNamesIt(t *testing.T) {
	for property, spoil := range map[string]func(*actors.Context, *pb.Runner){
		"stamina":  func(_ *actors.Context, s *pb.Runner) { s.Stamina += 7.77 },
		"ammo":     func(_ *actors.Context, s *pb.Runner) { s.Ammo = 0 },
		"charge":   func(_ *actors.Context, s *pb.Runner) { s.Charge.Level += 1.01 },
		"trail":    func(_ *actors.Context, s *pb.Runner) { s.Trail[3] += 9.1 },
		"wear":     func(_ *actors.Context, s *pb.Runner) { s.Wear[9] = 0.333 },
		"odometer": func(_ *actors.Context, s *pb.Runner) { s.Odometer += 1e-9 },
		"heat":     func(ctx *actors.Context, _ *pb.Runner) { pb.EngineOf(ctx, 0).State.Heat = 0.07 },
		"(yaw)":    func(ctx *actors.Context, _ *pb.Runner) { ctx.SetRotation(actors.Rotation{Yaw: 270}) },
	} {
		for _, where := range []string{"server", "client"} {
			t.Run(property+" on the "+where, func(t *testing.T) {
				m := start(t, clean(150*ms))
				ann := m.join("ann")
				ann.pilot = weave
				m.run(time.Second)
				s := map[string]*side{"server": m.server, "client": ann.side}[where]
				s.afterStep = func(ctx *actors.Context, r *runner, _ *pb.Stick) {
					s.afterStep = nil
					spoil(ctx, &r.State)
				}
				m.run(time.Second)
				m.rest()
				require.Len(t, ann.find("Corrected"), 1)
				assert.Equal(t, property, ann.find("Corrected")[0].correction.Property)
			})
		}
	}
}

func TestT5_AServersWriteOffItsStepCausesOneCorrection(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	ann.pilot = weave
	m.run(time.Second)
	m.On(ann.pawn, func(ctx *actors.Context) {
		ctx.SetPosition(actors.Vec3{X: 1.2345, Y: 6.7891})
		self(ctx).State.Stamina, self(ctx).State.Charge.Cells[0] = 33.349, 0.44
	})
	m.run(time.Second)
	m.rest()
	assert.Len(t, ann.find("Corrected"), 1)
}

func TestT5_AReplayRunsJustTheLaterTicksWithTheirInputs(t *testing.T) {
	m := start(t, clean(300*ms))
	ann := m.join("ann")
	var said uint64
	ann.pilot = chatter(&said)
	m.run(time.Second)
	m.On(ann.pawn, nudge)
	m.run(time.Second)
	inputs, last := map[uint64]uint64{}, uint64(0)
	for _, e := range ann.find("Step", "Corrected") {
		if e.what == "Corrected" {
			break
		}
		inputs[e.tick], last = e.number, e.tick
	}
	first, replayed := ann.find("Corrected")[0].correction.Tick+1, ann.find("Replay")
	require.Len(t, replayed, int(last-first+1))
	for i, e := range replayed {
		assert.Equal(t, first+uint64(i), e.tick)
		assert.Equal(t, inputs[e.tick], e.number)
	}
}

func TestT5_AMistakeIsCorrectedThoughTheServersAnswersAreLost(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	ann.Link.Lose(worldtest.Down)
	ann.on(ann.pawn, nudge)
	m.run(3 * time.Second)
	ann.Link.Heal()
	m.run(time.Second)
	assert.Zero(t, ann.position(ann.pawn))
}

func TestT5_ALowUpdateFrequencyBringsNoCorrections(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	m.On(ann.pawn, func(ctx *actors.Context) { assert.NoError(t, ctx.SetUpdateFrequency(4)) })
	for range 3 {
		ann.pilot = weave
		m.run(1100 * ms)
		m.rest()
	}
	assert.Zero(t, ann.Stats().Corrections)
}

func TestT5_AComponentMayComeAndGoWhileThePawnIsPredicted(t *testing.T) {
	each(t, anyLinks(), func(t *testing.T, m *match, ann *player) {
		ann.pilot = weave
		m.run(500 * ms)
		m.On(ann.pawn, func(ctx *actors.Context) { assert.NoError(t, pb.EngineOf(ctx, 0).Remove(ctx)) })
		m.run(500 * ms)
		m.On(ann.pawn, func(ctx *actors.Context) {
			_, err := pb.AddEngine(ctx, 0, func(e *pb.Engine) { e.Heat = 50 })
			assert.NoError(t, err)
		})
		m.run(time.Second)
		m.rest()
		if m.network.Loss == 0 {
			assert.LessOrEqual(t, ann.Stats().Corrections, uint64(1))
		}
	})
}

func TestT5_APredictionThatWasRightGoesQuiet(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	ann.pilot = weave
	m.run(time.Second)
	m.rest()
	blocks := 0
	ann.Link.Observe(func(p worldtest.Packet) { blocks += len(p.Items) })
	m.run(3 * time.Second)
	assert.Zero(t, blocks)
}

func TestT5_ClientAndServerAgreeInTheEndWhateverWentWrong(t *testing.T) {
	each(t, roughLinks(), func(t *testing.T, m *match, ann *player) {
		for round := range 20 {
			if ann.pilot = nil; round%3 != 0 {
				ann.pilot = weave
			}
			[]*side{m.server, ann.side}[round%2].on(ann.pawn, nudge)
			m.Tick(round)
		}
		m.rest()
		assert.EqualValues(t, 10, ann.position(ann.pawn).Z)
	})
}
