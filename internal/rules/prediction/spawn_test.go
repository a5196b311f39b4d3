package prediction_test

import (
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

// rockets returns the rockets that a client has, whether it draws them or not.
func (p *player) rockets() map[actors.Ref]*rocket {
	rockets := map[actors.Ref]*rocket{}
	for _, actor := range p.Actors() {
		if r, ok := client.Behaviour[*rocket](p.Client.Client, actor); ok {
			rockets[actor] = r
		}
	}
	return rockets
}

// sky is what a client has drawn of each rocket, by its number.
type sky struct {
	m      *match
	p      *player
	frame  int
	frames map[uint64][]int
	height map[uint64][]float64
	// again holds the rockets that were shown again after they had gone.
	again []uint64
}

func (m *match) sky(p *player) *sky {
	return &sky{m: m, p: p, frames: map[uint64][]int{}, height: map[uint64][]float64{}}
}

// watch lets time pass, and expects that no frame shows a rocket twice.
func (s *sky) watch(d time.Duration) {
	s.m.t.Helper()
	s.m.frames(d, func() {
		s.frame++
		for actor, r := range s.p.rockets() {
			if at, shown := s.p.Display(actor); shown {
				n := r.State.Number
				if before := s.frames[n]; len(before) > 0 {
					require.NotEqual(s.m.t, s.frame, before[len(before)-1], "rocket %d is shown twice in one frame", n)
					if before[len(before)-1] != s.frame-1 {
						s.again = append(s.again, n)
					}
				}
				s.frames[n], s.height[n] = append(s.frames[n], s.frame), append(s.height[n], at.Position.Z)
			}
		}
	})
}

// clear ends all input, watches the last rockets, and expects that none is left
// and that none has come back.
func (s *sky) clear() {
	s.m.t.Helper()
	s.p.pilot = nil
	s.watch(5 * time.Second)
	assert.Empty(s.m.t, s.p.rockets())
	assert.Empty(s.m.t, s.again, "rockets that were shown again")
	s.m.rest()
}

// endings returns why the stand-ins of a client have ended, by number.
func (p *player) endings() map[uint64][]actors.Reason {
	endings := map[uint64][]actors.Reason{}
	for _, e := range p.find("Burst") {
		if e.standIn {
			endings[e.number] = append(endings[e.number], e.why)
		}
	}
	return endings
}

// salvo is weave, with a rocket in every few ticks. It counts them.
func salvo(fired *uint64, every uint64) func(*actors.Context) *pb.Stick {
	return func(ctx *actors.Context) *pb.Stick {
		input := weave(ctx)
		if ctx.Tick()%every == 0 {
			*fired++
			input.Fire = *fired
		}
		return input
	}
}

// jam makes a side's steps fire none of some rockets.
func (s *side) jam(jammed func(number uint64) bool) {
	s.beforeStep = func(_ *actors.Context, _ *runner, input *pb.Stick) {
		if jammed(input.Fire) {
			input.Fire = 0
		}
	}
}

func TestT8_APredictedActorShowsAtOnceAndTheServersReplacesIt(t *testing.T) {
	each(t, cleanLinks(), func(t *testing.T, m *match, ann *player) {
		sky := m.sky(ann)
		ann.once(&pb.Stick{Fire: 1})
		sky.watch(time.Second)
		require.Equal(t, 1, sky.frames[1][0], "it shows in the frame of its input")
		require.Len(t, sky.frames[1], m.rate)
		launches := ann.find("Launch")
		require.Len(t, launches, 2)
		assert.True(t, launches[0].standIn)
		assert.Equal(t, ann.find("Fire")[0].other, launches[0].actor)
		assert.False(t, launches[1].standIn)
		assert.Equal(t, m.server.find("Fire")[0].other, launches[1].actor)
		assert.Equal(t, ann.pawn, ask(ann.side, launches[1].actor, (*actors.Context).Owner))
		assert.Equal(t, map[uint64][]actors.Reason{1: {reasons.Confirmed}}, ann.endings())
		sky.clear()
		assert.Zero(t, ann.Stats().Corrections)
		assert.Empty(t, m.Drops())
	})
}

func TestT8_TheHandOverIsSmooth(t *testing.T) {
	each(t, cleanLinks(), func(t *testing.T, m *match, ann *player) {
		sky := m.sky(ann)
		ann.once(&pb.Stick{Fire: 1})
		sky.watch(1800 * ms)
		heights := sky.height[1][2:]
		for i, z := range heights[1:] {
			speed := (z - heights[i]) * float64(m.rate)
			require.Greater(t, speed, 0.25*rocketSpeed, "frame %d of %.1f", i, heights)
			require.Less(t, speed, 1.1*rocketSpeed, "frame %d of %.1f", i, heights)
		}
	})
}

func TestT8_OthersSeeOnlyTheServersActor(t *testing.T) {
	m := start(t, clean(150*ms))
	ann, bob := m.join("ann"), m.join("bob")
	var fired uint64
	ann.pilot = salvo(&fired, 3)
	sky := m.sky(bob)
	sky.watch(time.Second)
	ann.pilot = nil
	sky.clear()
	assert.Equal(t, upTo(fired), bob.numbers("Launch"))
	assert.Len(t, sky.frames, int(fired))
	assert.Empty(t, bob.endings())
}

func TestT8_ASpawnThatTheServerRefusesIsRemovedWithinARoundTripAndTwoTicks(t *testing.T) {
	each(t, roundTrips(), func(t *testing.T, m *match, ann *player) {
		m.server.jam(func(uint64) bool { return true })
		sky := m.sky(ann)
		ann.once(&pb.Stick{Fire: 1})
		sky.clear()
		require.Equal(t, map[uint64][]actors.Reason{1: {reasons.Mispredicted}}, ann.endings())
		assert.LessOrEqual(t, ann.find("Burst")[0].time.Sub(ann.find("Launch")[0].time), m.deadline())
		assert.EqualValues(t, 1000, ann.state(ann.pawn).Ammo)
	})
}

func TestT8_ASpawnThatAReplayNoLongerMakesIsRemoved(t *testing.T) {
	m := start(t, clean(300*ms))
	ann := m.join("ann")
	m.On(ann.pawn, func(ctx *actors.Context) { self(ctx).State.Ammo = 0 })
	ann.once(&pb.Stick{Fire: 1})
	m.sky(ann).clear()
	assert.Equal(t, map[uint64][]actors.Reason{1: {reasons.Mispredicted}}, ann.endings())
	assert.Equal(t, ann.find("Corrected")[0].time, ann.find("Burst")[0].time)
}

func TestT8_ASpawnWhoseInputIsLostIsRemoved(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	sky := m.sky(ann)
	ann.Link.Lose(worldtest.Up)
	ann.once(&pb.Stick{Fire: 1})
	sky.watch(500 * ms)
	ann.Link.Heal()
	sky.clear()
	assert.Equal(t, map[uint64][]actors.Reason{1: {reasons.Mispredicted}}, ann.endings())
}

func TestT8_AReplayKeepsItsStandInAndGetsTheSameReference(t *testing.T) {
	m := start(t, clean(300*ms))
	ann := m.join("ann")
	m.On(ann.pawn, func(ctx *actors.Context) { ctx.EveryTicks(1, func(ctx *actors.Context) { self(ctx).State.Odometer++ }) })
	ann.once(&pb.Stick{Fire: 1})
	m.sky(ann).watch(time.Second)
	fires := ann.find("Fire")
	require.Greater(t, len(fires), 2)
	for _, e := range fires {
		assert.Equal(t, fires[0].other, e.other)
	}
	assert.Equal(t, map[uint64][]actors.Reason{1: {reasons.Confirmed}}, ann.endings())
}

func TestT8_ASpawnThatOnlyAReplayMakesIsPredictedFromThen(t *testing.T) {
	m := start(t, clean(300*ms))
	ann := m.join("ann")
	m.On(ann.pawn, func(ctx *actors.Context) { self(ctx).State.Ammo = 0 })
	m.run(time.Second)
	m.On(ann.pawn, func(ctx *actors.Context) { self(ctx).State.Ammo = 1 })
	ann.once(&pb.Stick{Fire: 1})
	m.sky(ann).clear()
	assert.Equal(t, map[uint64][]actors.Reason{1: {reasons.Confirmed}}, ann.endings())
}

func TestT8_ASpawnThatOnlyTheServerMakesArrivesAndRemovesNoOther(t *testing.T) {
	each(t, cleanLinks(), func(t *testing.T, m *match, ann *player) {
		ann.jam(func(n uint64) bool { return n%4 == 1 })
		var fired uint64
		ann.pilot = salvo(&fired, 2)
		sky := m.sky(ann)
		sky.watch(2 * time.Second)
		sky.clear()
		assert.Len(t, sky.frames, int(fired))
		for n, endings := range ann.endings() {
			assert.NotContains(t, endings, reasons.Mispredicted, "rocket %d", n)
		}
	})
}

func TestT8_ARefusedSpawnUpsetsNoneOfThoseAfterIt(t *testing.T) {
	each(t, cleanLinks(), func(t *testing.T, m *match, ann *player) {
		m.server.jam(func(n uint64) bool { return n%4 == 1 })
		var fired uint64
		ann.pilot = salvo(&fired, 1)
		sky := m.sky(ann)
		sky.watch(2 * time.Second)
		sky.clear()
		endings := ann.endings()
		for _, n := range upTo(fired) {
			assert.Equal(t, map[bool][]actors.Reason{true: {reasons.Mispredicted}, false: {reasons.Confirmed}}[n%4 == 1], endings[n], "rocket %d", n)
		}
	})
}

func TestT8_ASpawnThatTheServerMakesAtAnotherTickShowsOnce(t *testing.T) {
	for name, shift := range map[string]int{"earlier": -2, "later": 2} {
		t.Run(name, func(t *testing.T) {
			each(t, cleanLinks(), func(t *testing.T, m *match, ann *player) {
				for _, s := range []*side{m.server, ann.side} {
					s.beforeStep = func(ctx *actors.Context, r *runner, input *pb.Stick) {
						if float64(ctx.Tick()) == r.State.Odometer {
							input.Fire = 1
						}
					}
				}
				due := float64(m.LastTick()) + 2*float64(m.rate)
				m.On(ann.pawn, func(ctx *actors.Context) { self(ctx).State.Odometer = due })
				require.True(t, m.Until(3*time.Second, func() bool { return float64(ann.Stats().Tick) >= due-1 }))
				m.On(ann.pawn, func(ctx *actors.Context) { self(ctx).State.Odometer = max(due+float64(shift), float64(m.LastTick()+2)) })
				sky := m.sky(ann)
				sky.watch(3 * time.Second)
				assert.Empty(t, ann.rockets())
				assert.Len(t, m.server.find("Launch"), 1)
				assert.Len(t, sky.frames, 1)
			})
		})
	}
}

func TestT8_SeveralSpawnsOfOneStepAreEachReplaced(t *testing.T) {
	each(t, cleanLinks(), func(t *testing.T, m *match, ann *player) {
		for _, s := range []*side{m.server, ann.side} {
			s.afterStep = func(ctx *actors.Context, r *runner, input *pb.Stick) {
				for n := input.Fire; n != 0 && n < 8; n++ {
					r.fire(ctx, n+1)
				}
			}
		}
		m.On(ann.pawn, nudge)
		ann.once(&pb.Stick{Fire: 1})
		sky := m.sky(ann)
		sky.clear()
		for _, n := range upTo(8) {
			assert.Equal(t, []actors.Reason{reasons.Confirmed}, ann.endings()[n])
		}
	})
}

func TestT8_AReplayMakesAnewJustTheStandInWhosePlaceWasTaken(t *testing.T) {
	m := start(t, clean(300*ms))
	ann := m.join("ann")
	twoBarrels := func(ctx *actors.Context, r *runner, input *pb.Stick) {
		if input.Fire == 1 {
			r.fire(ctx, 2)
		}
	}
	ann.afterStep = twoBarrels
	m.server.afterStep = func(ctx *actors.Context, r *runner, _ *pb.Stick) {
		r.fire(ctx, 3)
		m.server.afterStep = twoBarrels
	}
	ann.once(&pb.Stick{Fire: 1})
	m.sky(ann).clear()
	assert.Equal(t, map[uint64][]actors.Reason{1: {reasons.Confirmed, reasons.Confirmed}, 2: {reasons.Confirmed}}, ann.endings())
}

func TestT8_AStandInThatEndsBeforeTheServersActorArrivesIsNotShownAgain(t *testing.T) {
	for _, fuse := range []int32{1, 3, 6} {
		each(t, []setup{clean(300 * ms), clean(300 * ms).at(60), rough(1), rough(2)}, func(t *testing.T, m *match, ann *player) {
			ann.fuse, m.server.fuse = fuse, fuse
			var fired uint64
			ann.pilot = salvo(&fired, 5)
			sky := m.sky(ann)
			sky.watch(3 * time.Second)
			sky.clear()
			assert.Contains(t, ann.endings()[2], reasons.Destroyed)
		})
	}
}

func TestT8_AStandInIsRemovedIfTheServersActorEndsAtOnce(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	m.server.afterStep = func(ctx *actors.Context, _ *runner, input *pb.Stick) {
		if input.Fire != 0 {
			assert.NoError(t, ctx.Destroy(m.server.find("Fire")[0].other))
		}
	}
	ann.once(&pb.Stick{Fire: 1})
	m.sky(ann).watch(500 * ms)
	assert.Empty(t, ann.rockets())
}

func TestT8_AStandInIsRemovedIfTheServersActorNeverComes(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	ann.fuse = -1
	ann.Link.Split(true)
	ann.Link.Lose(worldtest.Carrying(func(it worldtest.Item) bool { return it.Kind == worldtest.KindSpawn }))
	ann.once(&pb.Stick{Fire: 1})
	m.sky(ann).watch(3 * time.Second)
	assert.Equal(t, map[uint64][]actors.Reason{1: {reasons.Mispredicted}}, ann.endings())
}

func TestT8_TheServersActorMayArriveBeforeOrAfterThePawnsState(t *testing.T) {
	for _, held := range []worldtest.Kind{worldtest.KindSpawn, worldtest.KindBlock} {
		m := start(t, clean(150*ms))
		ann := m.join("ann")
		ann.Link.Split(true)
		ann.Link.Delay(worldtest.Carrying(func(it worldtest.Item) bool { return it.Kind == held }))
		var fired uint64
		ann.pilot = salvo(&fired, 3)
		sky := m.sky(ann)
		sky.watch(600 * ms)
		m.On(ann.pawn, nudge)
		ann.Link.HealReversed()
		sky.watch(time.Second)
		sky.clear()
		for _, n := range upTo(fired) {
			assert.Equal(t, []actors.Reason{reasons.Confirmed}, ann.endings()[n], "rocket %d, with each %s held", n, held)
		}
	}
}

func TestT8_NoRocketShowsTwiceOrIsLeftBehindOnARoughLink(t *testing.T) {
	for _, split := range []bool{false, true} {
		each(t, roughLinks(), func(t *testing.T, m *match, ann *player) {
			ann.Link.Split(split)
			m.server.jam(func(n uint64) bool { return n%5 == 0 })
			ann.fuse, m.server.fuse = -1, 30
			var fired uint64
			ann.pilot = salvo(&fired, 1+m.seed%3)
			sky := m.sky(ann)
			sky.watch(8 * time.Second)
			sky.clear()
			assert.Len(t, sky.frames, int(fired))
		})
	}
}

func TestT8_NoRocketShowsTwiceOrIsLeftBehindWhenThePawnDies(t *testing.T) {
	each(t, anyLinks(), func(t *testing.T, m *match, ann *player) {
		ann.Link.Split(true)
		ann.fuse = -1
		var fired uint64
		ann.pilot = salvo(&fired, 1)
		sky := m.sky(ann)
		sky.watch(time.Second)
		m.destroy(ann.pawn)
		sky.watch(time.Second)
		sky.clear()
		made, endings := m.server.numbers("Launch"), ann.endings()
		require.Less(t, len(made), int(fired))
		for _, n := range upTo(fired) {
			assert.Equal(t, map[bool][]actors.Reason{false: {reasons.Mispredicted}, true: {reasons.Confirmed}}[slices.Contains(made, n)], endings[n], "rocket %d", n)
		}
	})
}

func TestT8_StandInsEndWithTheConnection(t *testing.T) {
	m := start(t, clean(300*ms))
	ann := m.join("ann")
	ann.fuse = -1
	var fired uint64
	ann.pilot = salvo(&fired, 1)
	m.run(time.Second)
	ann.Redial()
	ann.AwaitLevel()
	m.run(time.Second)
	ann.pilot = nil
	m.sky(ann).clear()
}

func TestT8_ASpawnOutsideAStepIsNotPredicted(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	ann.on(ann.pawn, func(ctx *actors.Context) { pb.SpawnRocket(ctx, nil) })
	m.On(ann.pawn, nudge)
	m.run(5 * time.Second)
	assert.False(t, ann.find("Launch")[0].standIn)
	assert.Len(t, ann.rockets(), 1)
}
