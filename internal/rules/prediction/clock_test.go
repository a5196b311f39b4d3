package prediction_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	pb "github.com/troupe-net/troupe/internal/rules/prediction/predictionpb"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

// leads returns the least and the greatest lead of a client, over some time.
func (m *match) leads(p *player, d time.Duration) (least, most int) {
	var leads []int
	m.frames(d, func() { leads = append(leads, m.lead(p)) })
	return slices.Min(leads), slices.Max(leads)
}

// inStep expects that for two seconds a client is just far enough ahead, and predicts rightly.
func inStep(t *testing.T, m *match, p *player) {
	t.Helper()
	late, before := m.late(), p.Stats()
	least, most := m.leads(p, 2*time.Second)
	assert.Positive(t, least)
	assert.LessOrEqual(t, most, m.ticks(m.network.Delay)+4)
	assert.Equal(t, late, m.late(), "late inputs")
	assert.Equal(t, before.Corrections, p.Stats().Corrections, "corrections")
	assert.Greater(t, p.Stats().PredictedTicks, before.PredictedTicks+uint64(m.rate))
}

func TestT3_AClientRunsJustAheadOfTheServer(t *testing.T) {
	each(t, cleanLinks(), func(t *testing.T, m *match, ann *player) {
		ann.pilot = weave
		inStep(t, m, ann)
		m.run(30 * time.Second)
		inStep(t, m, ann)
	})
}

func TestT3_AClientStaysInStepWithAServerThatManagesTwoTicksInThree(t *testing.T) {
	each(t, cleanLinks(), func(t *testing.T, m *match, ann *player) {
		ann.pilot = weave
		m.run(time.Second)
		m.Slow(m.rate * 2 / 3)
		_, most := m.leads(ann, 4*time.Second)
		assert.LessOrEqual(t, most, m.ticks(m.network.Delay+500*ms), "while it finds out")
		for range 10 {
			inStep(t, m, ann)
		}
		assert.Zero(t, m.late())
		assert.Zero(t, ann.Stats().Corrections)
	})
}

func TestT3_AClientKeepsUpWhenASlowServerRecovers(t *testing.T) {
	for phase := range 2 {
		each(t, cleanLinks(), func(t *testing.T, m *match, ann *player) {
			ann.pilot = weave
			m.Slow(m.rate * 2 / 3)
			m.run(4*time.Second + time.Duration(phase)*260*ms)
			m.Slow(m.rate)
			m.run(3 * time.Second)
			assert.Zero(t, m.late())
			inStep(t, m, ann)
		})
	}
}

func TestT3_AClientWaitsAtItsLeadForAServerThatHasFrozen(t *testing.T) {
	for _, freeze := range []time.Duration{300 * ms, time.Second, 5 * time.Second} {
		t.Run(freeze.String(), func(t *testing.T) {
			each(t, cleanLinks(), func(t *testing.T, m *match, ann *player) {
				ann.pilot = weave
				m.run(time.Second)
				m.Slow(0)
				_, most := m.leads(ann, freeze)
				assert.LessOrEqual(t, most, m.rate)
				m.Slow(m.rate)
				m.run(4 * time.Second)
				require.NoError(t, ann.Err())
				assert.Zero(t, m.late())
				assert.Zero(t, ann.Stats().Corrections)
				inStep(t, m, ann)
			})
		})
	}
}

func TestT3_TheLimitLeadBoundsTheClientsLead(t *testing.T) {
	s := clean(50 * ms)
	s.limits.Lead = 300 * ms
	m := start(t, s)
	ann := m.join("ann")
	ann.pilot = weave
	m.run(time.Second)
	m.Slow(0)
	_, most := m.leads(ann, 2*time.Second)
	assert.Equal(t, 9, most)
}

func TestT3_AfterAStallOfAMinuteAClientJumpsToThePresent(t *testing.T) {
	each(t, append(cleanLinks(), clean(150*ms).losing(0.05, 1)), func(t *testing.T, m *match, ann *player) {
		target := m.launch(aTarget, 5)
		ann.pilot = weave
		m.run(time.Second)
		ann.Stalled = true
		m.run(time.Minute)
		m.forget()
		ann.Stalled = false
		m.Tick(1)
		require.NoError(t, ann.Err())
		assert.Positive(t, m.lead(ann))
		assert.LessOrEqual(t, len(ann.find("Tick")), 1, "it runs none of the ticks that it missed")
		assert.LessOrEqual(t, len(ann.find("Step", "Replay")), 2*m.rate+1)
		m.run(time.Second)
		assert.InDelta(t, m.server.position(target).X, ann.display(t, target).X, 5*(m.network.Delay+250*ms).Seconds())
		if m.network.Loss == 0 {
			assert.Zero(t, m.late())
			inStep(t, m, ann)
		}
		m.destroy(target)
		m.rest()
	})
}

func TestT3_AStallOfAnyLengthLeavesAClientInStep(t *testing.T) {
	m := start(t, clean(150*ms))
	ann := m.join("ann")
	ann.pilot = weave
	for _, ticks := range []int{1, 2, 3, 5, 7, 8, 9, 12, 20, 31, 45, 70, 200} {
		ann.Stalled = true
		m.Tick(ticks)
		ann.Stalled = false
		m.run(5 * time.Second)
		inStep(t, m, ann)
		require.False(t, t.Failed(), "after a stall of %d ticks", ticks)
	}
	m.rest()
}

func TestT3_AClientWhoseFramesAreLongerThanATickLosesNoInput(t *testing.T) {
	for _, every := range []int{2, 3} {
		m := start(t, clean(150*ms))
		ann := m.join("ann")
		frame := 0
		skip := func() {
			frame++
			ann.Stalled = frame%every != 0
		}
		m.frames(2*time.Second, skip)
		ann.pilot = weave
		m.frames(10*time.Second, skip)
		assert.InDelta(t, 10*m.rate, ann.Stats().PredictedTicks, 3)
		assert.Zero(t, m.late())
		assert.Zero(t, ann.Stats().Corrections)
	}
}

func TestT3_AClientFollowsTheLatencyUpAndDown(t *testing.T) {
	m := start(t, clean(0))
	ann := m.join("ann")
	ann.pilot = weave
	for _, delay := range []time.Duration{200 * ms, 20 * ms, 100 * ms, 0} {
		m.network = emulate.Conditions{Delay: delay}
		ann.Link.SetConditions(m.network, m.network)
		m.run(4 * time.Second)
		inStep(t, m, ann)
	}
}

func TestT3_InputIsInTimeOnALinkThatIsSlowInOneDirection(t *testing.T) {
	slow := emulate.Conditions{Delay: 150 * ms}
	for _, network := range [][2]emulate.Conditions{{slow, {}}, {{}, slow}} {
		m := start(t, clean(0))
		ann := m.join("ann")
		ann.Link.SetConditions(network[0], network[1])
		m.run(10 * time.Second)
		ann.pilot = weave
		m.run(5 * time.Second)
		assert.Zero(t, m.late())
		assert.Zero(t, ann.Stats().Corrections)
	}
}

func TestT3_ASpectatorFollowsASlowServerToo(t *testing.T) {
	m := start(t, clean(150*ms))
	bob := m.watch("bob", client.Config{})
	m.launch(aTarget, 5)
	m.Slow(20)
	m.run(4 * time.Second)
	_, most := m.leads(bob, 20*time.Second)
	assert.LessOrEqual(t, most, 7)
}

func TestT2_StampsNeverDecreaseWhateverTheClockDoes(t *testing.T) {
	m := start(t, clean(400*ms))
	ann := m.join("ann")
	ann.pilot = func(ctx *actors.Context) *pb.Stick {
		assert.NoError(t, self(ctx).Server(ctx, &pb.Note{Number: ctx.Tick()}))
		return weave(ctx)
	}
	for _, upset := range []func(){
		func() { ann.Link.SetConditions(emulate.Conditions{}, emulate.Conditions{}) },
		func() { m.Slow(0) },
		func() { m.Slow(10) },
		func() { ann.Stalled = true },
		func() { ann.Stalled = false },
		func() { m.Slow(m.rate) },
		func() { ann.Link.Delay(worldtest.Down) },
		ann.Link.HealReversed,
	} {
		upset()
		m.run(2 * time.Second)
	}
	m.rest()
	require.NoError(t, ann.Err())
	assert.IsIncreasing(t, m.server.numbers("Server"))
	for _, e := range m.server.find("Server") {
		require.GreaterOrEqual(t, e.tick, e.number)
	}
}
