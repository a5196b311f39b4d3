package state_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/state/statepb"
	"github.com/troupe-net/troupe/world/worldtest"
)

// gauge is an actor with its state on the server and on a client.
type gauge struct {
	*match
	ref            pb.GaugeRef
	state, replica *pb.Gauge
}

func newGauge(t testingT, init func(*pb.Gauge)) gauge {
	g := gauge{match: start(t)}
	ann := g.join("ann")
	g.Do(func(ctx *actors.Context) { g.ref = pb.SpawnGauge(ctx, init) })
	g.Settle()
	g.state, g.replica = &behaviour[*pb.GaugeActor](g.server, g.ref.Ref).State, &behaviour[*pb.GaugeActor](ann.side, g.ref.Ref).State
	return g
}

func (g gauge) set(change func(*pb.Gauge)) {
	g.On(g.ref.Ref, func(*actors.Context) { change(g.state) })
	g.Settle()
}

// setLevels writes one value to each kind of field with a step of 0.01.
func (g gauge) setLevels(v float64) {
	g.set(func(s *pb.Gauge) {
		s.Level, s.Samples, s.Readings, s.Spare = v, []float64{v}, map[int32]float64{1: v}, &v
	})
}

func (g gauge) levels() []float64 {
	return []float64{g.replica.Level, g.replica.Samples[0], g.replica.Readings[1], *g.replica.Spare}
}

func TestP10_TheErrorIsAtMostHalfAStep(t *testing.T) {
	g := newGauge(t, nil)
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.Float64Range(-100, 100).Draw(t, "value")
		g.setLevels(v)
		assert.InDeltaSlice(t, []float64{v, v, v, v}, g.levels(), 0.005+1e-12)
		assert.Equal(t, v, g.state.Level, "the server keeps what it wrote")
	})
	for written, want := range map[float64]float64{0: 0, 0.004: 0, 0.07: 0.07, 1.236: 1.24, 100: 100, -100: -100} {
		g.setLevels(written)
		assert.Equal(t, []float64{want, want, want, want}, g.levels())
	}
	assert.Empty(t, g.Drops())
}

func TestP10_AChangeWithinAStepSendsNothing(t *testing.T) {
	g := newGauge(t, nil)
	g.setLevels(1)
	sent := downstream(g.players[0], worldtest.Carrying(func(worldtest.Item) bool { return true }))
	g.setLevels(1.004)
	assert.Zero(t, *sent)
}

func TestP10_AnglesWrap(t *testing.T) {
	g := newGauge(t, nil)
	for _, c := range [][2]float32{{359.4, 359.5}, {359.9, 0}, {1, 1}, {360, 0}, {-90, 270}, {725.2, 5}, {-0.1, 0}, {-3600.5, 359.5}} {
		g.set(func(s *pb.Gauge) { s.Heading = c[0] })
		assert.Equal(t, c[1], g.replica.Heading, "%v", c[0])
	}
}

func badValues() []float64 { return []float64{math.NaN(), math.Inf(1), math.Inf(-1), 100.5, -1e300} }

func TestP10_ABadValueIsReportedAndLeavesTheLastGoodOne(t *testing.T) {
	for _, bad := range badValues() {
		g := newGauge(t, nil)
		g.setLevels(5)
		g.setLevels(bad)
		g.set(func(s *pb.Gauge) { s.Exact = 1 })
		assert.Equal(t, []float64{5, 5, 5, 5}, g.levels(), "%v", bad)
		assert.Equal(t, 1.0, g.replica.Exact, "other fields go on")
		assert.GreaterOrEqual(t, g.Drops()[reasons.BadValue], uint64(4))
		g.setLevels(6)
		assert.Equal(t, []float64{6, 6, 6, 6}, g.levels())
	}
}

func TestP10_ABadFirstValueLeavesTheDefault(t *testing.T) {
	g := newGauge(t, func(s *pb.Gauge) { s.Fuel = math.NaN() })
	assert.Equal(t, 50.0, g.replica.Fuel)
	assert.Positive(t, g.Drops()[reasons.BadValue])
}

func TestP10_ABadPositionIsReportedAndChangesNothing(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.server.spawn(nil, at(1))
	m.On(r.Ref, func(ctx *actors.Context) {
		ctx.SetPosition(actors.Vec3{X: 2, Z: math.NaN()})
		ctx.SetRotation(actors.Rotation{Yaw: 5, Roll: math.Inf(1)})
	})
	m.Converge()
	assert.Equal(t, actors.Transform{Position: actors.Vec3{X: 1}}, ask(ann.side, r.Ref, (*actors.Context).Transform))
	assert.EqualValues(t, 2, m.Drops()[reasons.BadValue])
}

func TestP10_ArgumentsAreQuantisedInBothDirections(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.server.spawn(nil, ann.owns())
	m.quiesce()
	for _, c := range []struct {
		from, to *side
		call     stub
	}{{ann.side, m.server, r.Server}, {m.server, ann.side, r.Client}} {
		args := &pb.Note{Amount: 1.3, Exact: 1.3}
		assert.NoError(t, c.from.try(r.Ref, func(ctx *actors.Context) error { return c.call(ctx, args) }))
		for _, bad := range badValues() {
			assert.ErrorIs(t, c.from.try(r.Ref, func(ctx *actors.Context) error { return c.call(ctx, &pb.Note{Amount: bad}) }), reasons.BadValue)
		}
		m.Converge()
		assert.Len(t, c.to.story(r.Ref), 1)
		heard := c.to.thing(r).heard
		assert.Equal(t, []float64{1.25, 1.3, 1.3}, []float64{heard.Amount, heard.Exact, args.Amount})
	}
}

func TestP10_OtherFloatsArriveBitForBit(t *testing.T) {
	for _, bits := range []uint64{1 << 63, 1, 0x7ff8_0000_dead_beef, 0xfff0 << 48, math.Float64bits(0.1)} {
		set := func(s *pb.Gauge) {
			s.Exact, s.Note = math.Float64frombits(bits), &pb.Note{Exact: math.Float64frombits(bits)}
		}
		spawned, written := newGauge(t, set), newGauge(t, nil)
		written.set(set)
		for how, g := range map[string]gauge{"spawned": spawned, "written": written} {
			assert.Equal(t, []uint64{bits, bits}, []uint64{math.Float64bits(g.replica.Exact), math.Float64bits(g.replica.Note.Exact)}, how)
		}
	}
}

func TestP10_NegativeZeroSurvivesACallOnAnotherActor(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.server.spawn(nil)
	m.quiesce()
	m.Do(func(ctx *actors.Context) { assert.NoError(t, r.Players(ctx, &pb.Note{Exact: math.Copysign(0, -1)})) })
	m.Converge()
	assert.True(t, math.Signbit(ann.thing(r).heard.Exact))
}
