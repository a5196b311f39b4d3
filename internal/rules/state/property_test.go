package state_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/state/statepb"
	"github.com/troupe-net/troupe/world/worldtest"
)

func TestP1_AnyWriteReplicatesWithNoMarking(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.server.spawn(func(s *pb.Thing) { s.Pair, s.Bulk = &pb.Pair{}, []byte("abc") })
	m.quiesce()
	pair, bulk := m.server.thing(r).State.Pair, m.server.thing(r).State.Bulk
	m.server.during("Note", func(*actors.Context) { pair.Y, bulk[1] = 2, 'X' })
	m.Do(func(ctx *actors.Context) { ctx.Send(r.Ref, note("")) })
	m.Tick(1)
	assert.EqualValues(t, 2, ann.thing(r).State.Pair.Y)
	assert.Equal(t, "aXc", string(ann.thing(r).State.Bulk))
}

func TestP1_DefaultsHoldOnEverySideAndCanBeOverwrittenWithZero(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	defaults := &pb.Preset{
		Count: 100, Name: "Zoë", On: true, List: []int32{1, 2}, Pair: &pb.Pair{X: 3}, Stock: map[string]int32{"gold": 5},
		Scale: proto.Float32(1.5), Choice: &pb.Preset_Number{Number: 7},
	}
	changed := &pb.Preset{List: []int32{9}, Pair: &pb.Pair{Y: 1}, Stock: map[string]int32{"iron": 1}, Choice: &pb.Preset_Word{Word: "w"}}
	want := map[actors.Ref]*pb.Preset{}
	m.Do(func(ctx *actors.Context) {
		want[pb.SpawnPreset(ctx, func(s *pb.Preset) { s.List[0], s.Pair.X = 8, 8; s.Reset() }).Ref] = &pb.Preset{}
		want[pb.SpawnPreset(ctx, func(s *pb.Preset) { s.Reset(); proto.Merge(s, changed) }).Ref] = changed
		want[pb.SpawnPreset(ctx, nil).Ref] = defaults
	})
	m.Converge()
	for actor, state := range want {
		for _, s := range []*side{m.server, ann.side} {
			got := &behaviour[*pb.PresetActor](s, actor).State
			assert.True(t, proto.Equal(state, got), "%s has %v, not %v", s.name, got, state)
		}
	}
}

func TestP2_AClientNeverGoesBackAndEndsWithTheServersValue(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		r := m.server.spawn(nil)
		var seen []int64
		ann.during("OnRepA", func(ctx *actors.Context) { seen = append(seen, self(ctx).State.A) })
		for i := range int64(100) {
			m.server.write(r, func(s *pb.Thing) { s.A = i + 1 })
			m.Tick(1)
		}
		m.Converge()
		assert.IsIncreasing(t, seen)
		assert.EqualValues(t, 100, ann.thing(r).State.A)
	})
}

func TestP2_TheNewestWins(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.server.spawn(nil)
	m.quiesce()
	ann.Link.Delay(worldtest.Down)
	for i := range int64(5) {
		m.server.write(r, func(s *pb.Thing) { s.A = i + 1 })
		m.Tick(1)
	}
	ann.Link.HealReversed()
	m.Converge()
	assert.Equal(t, []string{"OnRepA 0 5"}, ann.story(r.Ref))
}

func TestP2_AValueThatReturnsToItsAcknowledgedOneIsStillSent(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.server.spawn(nil)
	m.quiesce()
	ann.Link.Lose(worldtest.Up)
	m.server.write(r, func(s *pb.Thing) { s.A = 1 })
	m.Tick(1)
	ann.Link.Lose(worldtest.Down)
	m.server.write(r, func(s *pb.Thing) { s.A = 0 })
	m.Tick(100)
	ann.Link.Heal()
	m.Converge()
	assert.Equal(t, []string{"OnRepA 0 1", "OnRepA 1 0"}, ann.story(r.Ref))
}

func TestP3_AnUpdateIsAppliedWhole(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		r := m.server.spawn(nil)
		m.addGear(r, 0, 0)
		m.quiesce()
		bulk := func(n int64) []byte {
			data := make([]byte, n%3*1500) // Some updates take several packets.
			_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(data)
			return data
		}
		ann.during("OnRepA", func(ctx *actors.Context) {
			s := &self(ctx).State
			assert.Equal(t, []int64{s.A, s.A, s.A, s.A}, []int64{s.Quiet, s.Pair.X, pb.GearOf(ctx, 0).State.Level, int64(ctx.Position().X)})
			assert.True(t, bytes.Equal(bulk(s.A), s.Bulk))
		})
		for n := int64(1); n <= 60; n++ {
			m.On(r.Ref, func(ctx *actors.Context) {
				s := &self(ctx).State
				s.A, s.Quiet, s.Pair, s.Bulk, pb.GearOf(ctx, 0).State.Level = n, n, &pb.Pair{X: n}, bulk(n), n
				ctx.SetPosition(actors.Vec3{X: float64(n)})
			})
			m.Tick(1)
		}
		m.Converge()
		assert.Greater(t, len(ann.find("OnRepA")), 1)
	})
}

func TestP3_AMessageChangesAsAUnitAndNotifiesOnce(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.server.spawn(func(s *pb.Thing) { s.Pair = &pb.Pair{X: 1, Y: 2} })
	m.quiesce()
	for _, pair := range []*pb.Pair{{X: 3, Y: 4}, {X: 3, Y: 4}, {X: 5}, {}, nil} {
		m.server.write(r, func(s *pb.Thing) { s.Pair = pair })
		m.Converge()
		assert.Equal(t, pair == nil, ann.thing(r).State.Pair == nil)
	}
	assert.Equal(t, []string{"OnRepPair 1 2 3 4", "OnRepPair 3 4 5 0", "OnRepPair 5 0 0 0", "OnRepPair 0 0 0 0"}, ann.story(r.Ref))
}

func TestP4_AllValuesAreSetAndThenOnRepRunsByFieldNumber(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.server.spawn(func(s *pb.Thing) { s.A, s.Label = 1, "old" })
	m.quiesce()
	ann.during("OnRepA", func(ctx *actors.Context) {
		assert.Equal(t, []int64{4, 5}, []int64{self(ctx).State.C, self(ctx).State.Quiet})
	})
	m.server.write(r, func(s *pb.Thing) { s.Quiet, s.C, s.Pair, s.Label, s.A = 5, 4, &pb.Pair{X: 3}, "new", 2 })
	m.Converge()
	assert.Equal(t, []string{"OnRepA 1 2", "OnRepLabel old>new", "OnRepPair 0 0 3 0", "OnRepC 0 4", "PostRepNotifies"}, ann.texts(""))

	m.quiesce()
	m.server.write(r, func(s *pb.Thing) { s.Quiet++ })
	m.Converge()
	assert.Equal(t, []string{"PostRepNotifies"}, ann.texts(""))
}

func TestP4_NotifyAlwaysRunsOnceForEachChangeEvenIfTheClientHeldIt(t *testing.T) {
	onAnyNetwork(t, func(t *testing.T, m *match) {
		ann := m.join("ann")
		r := m.server.spawn(nil)
		m.quiesce()
		for _, s := range []*side{ann.side, m.server} {
			s.write(r, func(s *pb.Thing) { s.A, s.Always = 1, 1 })
		}
		for range 20 { // Blocks repeat the value until it is acknowledged.
			m.server.write(r, func(s *pb.Thing) { s.Quiet++ })
			m.Tick(1)
		}
		m.Converge()
		assert.Equal(t, []string{"OnRepAlways 1 1"}, ann.story(r.Ref))
	})
}

func TestP4_OnArrivalBeginPlayRunsAndThenOnRepForWhatIsNotAtItsDefault(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	plain := m.server.spawn(nil)
	m.Converge()
	assert.Equal(t, []string{"BeginPlay"}, ann.story(plain.Ref))
	m.quiesce()
	m.server.spawn(func(s *pb.Thing) { s.Health, s.C, s.Label = 0, 4, "x" })
	m.Converge()
	assert.Equal(t, []string{"BeginPlay", "OnRepLabel >x", "OnRepC 0 4", "OnRepHealth 100 0", "PostRepNotifies"}, ann.texts(""))
}

func TestP5_OnRepRunsOnTheServerOnlyIfAskedAndOnceATick(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.server.spawn(func(s *pb.Thing) { s.Both = 1 })
	m.addGear(r, 0, 0)
	m.Converge()
	assert.Empty(t, m.server.find("OnRep"), "the first state is no change")
	m.quiesce()
	m.server.during("Note", func(ctx *actors.Context) {
		s, g := &self(ctx).State, &pb.GearOf(ctx, 0).State
		s.A, s.Both, g.Level, g.Both = s.A+1, s.Both+1, g.Level+1, g.Both+1
		if s.A == 1 {
			ctx.Send(r.Ref, note("again"))
		}
	})
	m.Do(func(ctx *actors.Context) {
		ctx.AfterTicks(1, func(ctx *actors.Context) { ctx.Send(r.Ref, note("first")) })
	})
	m.Tick(5)
	require.Equal(t, []string{"Note first", "Note again", "OnRepBoth 1 3", "OnRepGear 0 2"}, m.server.texts(""))
	assert.Equal(t, m.server.entries[0].tick, m.server.entries[3].tick)
	assert.Equal(t, []string{"OnRepBoth 1 3"}, ann.texts("OnRepBoth"))
}

func TestP5_AHandlerThatWritesItsOwnFieldRunsAgainNextTick(t *testing.T) {
	m := start(t)
	r := m.server.spawn(nil)
	m.quiesce()
	m.server.during("OnRepBoth", func(ctx *actors.Context) { s := &self(ctx).State; s.Both = min(s.Both+1, 3) })
	m.server.write(r, func(s *pb.Thing) { s.Both = 1 })
	m.Tick(10)
	require.Equal(t, []string{"OnRepBoth 0 1", "OnRepBoth 1 2", "OnRepBoth 2 3"}, m.server.texts(""))
	assert.IsIncreasing(t, []uint64{m.server.entries[0].tick, m.server.entries[1].tick, m.server.entries[2].tick})
}

func TestP8_AClientsWriteLastsUntilThatFieldIsUpdated(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.server.spawn(func(s *pb.Thing) { s.A, s.Pair, s.Bulk = 1, &pb.Pair{X: 1}, []byte("a long enough value, 1") }, ann.owns())
	m.quiesce()
	ann.write(r, func(s *pb.Thing) { s.A, s.Pair.Y, s.Bulk[0] = 50, 50, '!' })
	m.server.write(r, func(s *pb.Thing) { s.Quiet = 1 })
	m.Settle()
	mine := &ann.thing(r).State
	assert.Equal(t, []int64{50, 50, 1}, []int64{mine.A, mine.Pair.Y, mine.Quiet})

	m.server.write(r, func(s *pb.Thing) { s.A, s.Pair.X, s.Bulk = 2, 2, []byte("a long enough value, 2") })
	m.Converge()
	assert.Equal(t, []string{"OnRepA 50 2", "OnRepPair 1 50 2 0"}, ann.story(r.Ref))
	assert.Equal(t, "a long enough value, 2", string(mine.Bulk))
}

func TestP11_UpdateFrequencyLimitsUpdatesAndLosesNoLastValue(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	var rock pb.RockRef
	m.Do(func(ctx *actors.Context) { rock = pb.SpawnRock(ctx, nil) })
	m.quiesce()
	server, copied := &behaviour[*pb.RockActor](m.server, rock.Ref).State, &behaviour[*pb.RockActor](ann.side, rock.Ref).State
	updatesInThreeSeconds := func() (n int) {
		for range 90 {
			before := copied.N
			m.On(rock.Ref, func(*actors.Context) { server.N++ })
			if m.Tick(1); copied.N != before {
				n++
			}
		}
		m.Converge()
		assert.Equal(t, server.N, copied.N)
		return n
	}
	assert.InDelta(t, 6, updatesInThreeSeconds(), 1, "the class says two a second")
	for frequency, want := range map[float64]int{10: 30, 0: 90, 1000: 90} {
		m.succeed(rock.Ref, func(ctx *actors.Context) error { return ctx.SetUpdateFrequency(frequency) })
		assert.InDelta(t, want, updatesInThreeSeconds(), 1, "at %v a second", frequency)
	}
	assert.ErrorIs(t, m.server.try(rock.Ref, func(ctx *actors.Context) error { return ctx.SetUpdateFrequency(math.NaN()) }), reasons.BadValue)
}

func TestP11_ForceNetUpdateSendsAtTheNextTick(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.server.spawn(nil)
	m.succeed(r.Ref, func(ctx *actors.Context) error { return ctx.SetUpdateFrequency(0.1) })
	m.quiesce()
	m.server.write(r, func(s *pb.Thing) { s.A = 1 })
	m.Tick(10)
	assert.Empty(t, ann.story(r.Ref))
	m.succeed(r.Ref, (*actors.Context).ForceNetUpdate)
	m.Tick(1)
	assert.Equal(t, []string{"OnRepA 0 1"}, ann.story(r.Ref))

	ann.Link.Lose(worldtest.Down)
	m.succeed(r.Ref, func(ctx *actors.Context) error { self(ctx).State.A = 2; return ctx.ForceNetUpdate() })
	m.Tick(1)
	ann.Link.Heal()
	m.Tick(60)
	assert.EqualValues(t, 2, ann.thing(r).State.A, "a lost update is repeated without waiting ten seconds")
}
