package prediction_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/internal/rules/prediction/predictionpb"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

func TestT6_AReplaySendsAndRunsNoCallAgain(t *testing.T) {
	each(t, slowLinks(), func(t *testing.T, m *match, ann *player) {
		bob := m.watch("bob", client.Config{})
		var said uint64
		sent := 0
		ann.Link.Observe(func(p worldtest.Packet) {
			for _, item := range p.Items {
				if p.Up && item.Kind == worldtest.KindCall {
					sent++
				}
			}
		})
		ann.pilot = chatter(&said)
		m.frames(2*time.Second, func() { m.On(ann.pawn, nudge) })
		m.rest()
		require.GreaterOrEqual(t, len(ann.find("Replay")), int(said))
		eachRanOnce(t, m, ann, said)
		assert.EqualValues(t, said, sent)
		assert.Equal(t, upTo(said), bob.numbers("Multicast"))
		assert.Empty(t, bob.find("Local", "Client", "Server"))
	})
}

func TestT6_NoCallRunsTwiceOnARoughLink(t *testing.T) {
	each(t, roughLinks(), func(t *testing.T, m *match, ann *player) {
		var said uint64
		ann.pilot = chatter(&said)
		m.frames(10*time.Second, func() { m.On(ann.pawn, nudge) })
		m.rest()
		assert.ElementsMatch(t, upTo(said), m.server.numbers("Server"))
		for _, what := range []string{"Local", "Client", "Multicast", "Note", "Timer"} {
			assert.Equal(t, upTo(said), ann.numbers(what), what)
			assert.IsIncreasing(t, m.server.numbers(what), what)
		}
	})
}

func TestT6_NoCallRunsTwiceAfterALongOutageOfEitherDirection(t *testing.T) {
	for name, direction := range map[string]worldtest.Filter{"up": worldtest.Up, "down": worldtest.Down} {
		t.Run(name, func(t *testing.T) {
			m := start(t, clean(150*ms))
			ann := m.join("ann")
			var said uint64
			ann.pilot = chatter(&said)
			m.run(time.Second)
			ann.Link.Lose(direction)
			m.run(5 * time.Second)
			ann.Link.Heal()
			m.run(2 * time.Second)
			m.rest()
			assert.ElementsMatch(t, upTo(said), m.server.numbers("Server"))
			assert.Equal(t, upTo(said), ann.numbers("Multicast"))
		})
	}
}

func TestT6_ACallThatOnlyTheServersStepMakesRunsOnTheClient(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	m.server.beforeStep = func(_ *actors.Context, _ *runner, input *pb.Stick) { input.Say, m.server.beforeStep = 1, nil }
	m.rest()
	assert.Equal(t, []uint64{1}, ann.numbers("Client"))
	assert.Equal(t, []uint64{1}, ann.numbers("Multicast"))
	assert.Equal(t, []uint64{1}, m.server.numbers("Server"))
}

func TestT6_ACallThatOnlyAReplayMakesComesFromTheServerOnce(t *testing.T) {
	m := start(t, clean(300*ms))
	ann := m.join("ann")
	due := m.LastTick() + 3
	for _, s := range []*side{m.server, ann.side} {
		s.beforeStep = func(ctx *actors.Context, _ *runner, input *pb.Stick) {
			if ctx.Tick() == due && ctx.Position().Z > 0 {
				input.Say = 1
			}
		}
	}
	m.On(ann.pawn, nudge)
	m.rest()
	require.Contains(t, ann.numbers("Replay"), uint64(1))
	assert.Equal(t, []uint64{1}, ann.numbers("Multicast"))
	assert.Empty(t, ann.numbers("Local"))
}

func TestT6_ACallThatWasMadeCannotBeWithdrawn(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	for _, s := range []*side{m.server, ann.side} {
		s.beforeStep = func(ctx *actors.Context, _ *runner, input *pb.Stick) {
			if ctx.Position().Z > 0 {
				input.Say = 0
			}
		}
	}
	m.On(ann.pawn, nudge)
	ann.once(&pb.Stick{Say: 1})
	m.rest()
	require.NotContains(t, append(ann.numbers("Replay"), m.server.numbers("Step")...), uint64(1), "in truth it was never made")
	assert.Equal(t, []uint64{1}, m.server.numbers("Server"))
	assert.Equal(t, []uint64{1}, ann.numbers("Multicast"))
	assert.Empty(t, m.server.numbers("Multicast"))
}

func TestT6_TwoCallsOfAKindInOneStepBothRunOnce(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	for _, s := range []*side{m.server, ann.side} {
		s.afterStep = func(ctx *actors.Context, r *runner, input *pb.Stick) {
			if input.Say != 0 {
				r.say(ctx, &pb.Note{Number: 2})
			}
		}
	}
	ann.once(&pb.Stick{Say: 1})
	m.rest()
	eachRanOnce(t, m, ann, 2)
}

func TestT6_ARequestThatBothStepsMakeRunsOnceAndEachGetsOneAnswer(t *testing.T) {
	for _, late := range []bool{false, true} {
		m := start(t, clean(150*ms))
		ann := m.join("ann")
		for _, s := range []*side{m.server, ann.side} {
			s.afterStep = func(ctx *actors.Context, r *runner, input *pb.Stick) {
				if input.X != 0 {
					r.Request(ctx, &pb.Note{Number: 1}, func(ctx *actors.Context, _ *pb.Note, _ error) { s.record(ctx, "Answer", 1) })
				}
			}
		}
		if late {
			ann.Link.Split(true)
			ann.Link.Delay(worldtest.Call("Request"))
		}
		ann.once(&pb.Stick{X: 1})
		m.run(time.Second)
		ann.Link.Heal()
		m.rest()
		assert.Len(t, m.server.find("Request"), 1)
		assert.Len(t, m.server.find("Answer"), 1)
		assert.Len(t, ann.find("Answer"), 1)
	}
}

func TestT6_ACallFromOutsideAStepIsNeverTakenForItsTwin(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	ann.pilot = func(ctx *actors.Context) *pb.Stick {
		assert.NoError(t, self(ctx).Server(ctx, &pb.Note{Number: 1}))
		ann.pilot = nil
		return &pb.Stick{Say: 2}
	}
	m.Tick(2)
	m.rest()
	assert.Equal(t, upTo(2), m.server.numbers("Server"))
}

func TestT6_AReplayDestroysNothingAgain(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	var local actors.Ref
	ann.Do(func(ctx *actors.Context) { local = aTarget(ctx) })
	ann.afterStep = func(ctx *actors.Context, _ *runner, _ *pb.Stick) {
		if ctx.IsReplaying() {
			assert.NoError(t, ctx.Destroy(local))
		}
	}
	m.On(ann.pawn, nudge)
	m.rest()
	require.NotEmpty(t, ann.find("Replay"))
	assert.Contains(t, ann.Actors(), local)
}

func TestT6_OnRepRunsInThePredictedTickAndNotAgainIfTheServerAgrees(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	ann.fuse, m.server.fuse = 1, 1
	ann.once(&pb.Stick{Fire: 1})
	m.rest()
	require.Equal(t, []uint64{999}, ann.numbers("OnRepAmmo"))
	assert.Equal(t, ann.find("Fire")[0].tick, ann.find("OnRepAmmo")[0].tick)
}

func TestT6_OnRepRunsAgainWhenACorrectionChangesAPredictedField(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	m.On(ann.pawn, func(ctx *actors.Context) { self(ctx).State.Ammo = 500 })
	ann.once(&pb.Stick{Fire: 1})
	m.rest()
	assert.Equal(t, []uint64{999, 499}, ann.numbers("OnRepAmmo"), "it never sees the restored value that the replay passes through")
}

func TestT6_OnRepDoesNotRunForAFieldThatAReplayLeavesAsItWas(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	m.On(ann.pawn, nudge)
	ann.once(&pb.Stick{Fire: 1})
	m.rest()
	require.True(t, slices.ContainsFunc(ann.find("Replay"), func(e event) bool { return e.tick == ann.find("Fire")[0].tick }))
	assert.Equal(t, []uint64{999}, ann.numbers("OnRepAmmo"))
}
