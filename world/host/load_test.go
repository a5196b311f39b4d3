package host

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/world"
)

// gauged is a host with no clock and no socket, whose samples a test makes up.
type gauged struct {
	*Host
	now time.Time
	cpu time.Duration
}

const gaugedCores = 4

func newGauged(maxLoad float64, matches int) *gauged {
	g := &gauged{Host: &Host{config: Config{MaxLoad: maxLoad}, matches: map[matchID]*Match{}}, now: time.Unix(0, 0)}
	g.load.at = g.now
	for range matches {
		g.matches[newMatchID()] = &Match{}
	}
	return g
}

// second lets one pass, in which the process and its ticks used shares of the cores.
func (g *gauged) second(process, ticking float64, ticks, late int64) {
	share := func(x float64) time.Duration { return time.Duration(x * gaugedCores * float64(time.Second)) }
	g.now, g.cpu = g.now.Add(time.Second), g.cpu+share(process)
	g.load.took.Add(int64(share(ticking)))
	g.load.ticks.Add(ticks)
	g.load.late.Add(late)
	g.load.take(g.now, g.cpu, gaugedCores, len(g.matches))
}

func TestHeadroomFallsWithTheLoadAndAtMaxLoadMatchesAreRefused(t *testing.T) {
	g := newGauged(0.8, 10)
	assert.InDelta(t, 1, g.Headroom(), 1e-6)
	g.second(0.4, 0.3, 300, 0)
	g.second(0.4, 0.3, 300, 0)
	assert.InDelta(t, 0.5, g.Headroom(), 1e-6)
	g.second(0.9, 0.3, 300, 0)
	assert.NoError(t, g.Ready(), "one busy second is a burst")
	g.second(0.9, 0.3, 300, 0)
	assert.ErrorIs(t, g.Ready(), reasons.Overloaded)
	assert.ErrorContains(t, g.Ready(), "0.90 of its cores")
	assert.Zero(t, g.Headroom())
	g.second(0.2, 0.1, 300, 0)
	assert.NoError(t, g.Ready())
}

func TestLateTicksRefuseMatchesHoweverIdleTheProcessLooks(t *testing.T) {
	for name, c := range map[string]struct {
		ticks, late [2]int64
		refused     bool
	}{
		"late twice":    {[2]int64{100, 100}, [2]int64{26, 26}, true},
		"late once":     {[2]int64{100, 100}, [2]int64{0, 100}, false},
		"a few late":    {[2]int64{100, 100}, [2]int64{25, 25}, false},
		"too few ticks": {[2]int64{fewTicks - 1, fewTicks - 1}, [2]int64{10, 10}, false},
	} {
		g := newGauged(0.8, 4)
		for i := range 2 {
			g.second(0.1, 0.1, c.ticks[i], c.late[i])
		}
		assert.Equal(t, c.refused, g.Ready() != nil, name)
	}
}

func TestABurstOfNewMatchesCountsBeforeItsCostShows(t *testing.T) {
	g := newGauged(0.8, 10)
	g.second(0.5, 0.4, 300, 0)
	g.second(0.5, 0.4, 300, 0)
	admitted := 0
	for ; g.Ready() == nil && admitted < 100; admitted++ {
		g.matches[newMatchID()] = &Match{}
		g.load.admit()
	}
	assert.Equal(t, 8, admitted, "each is taken to cost 0.04")
	for range rampSamples {
		g.second(0.5, 0.4, 300, 0)
	}
	assert.InDelta(t, 1-0.5/0.8, g.Headroom(), 1e-6, "they have turned out to cost nothing")
}

func TestTheEmbeddersOwnWorkIsNotChargedToNewMatches(t *testing.T) {
	g := newGauged(0.8, 1)
	g.second(0.6, 0.001, 30, 0)
	g.second(0.6, 0.001, 30, 0)
	for range 100 {
		g.matches[newMatchID()] = &Match{}
		g.load.admit()
	}
	assert.NoError(t, g.Ready())
}

func TestANegativeMaxLoadNeverRefuses(t *testing.T) {
	g := newGauged(-1, 10)
	g.second(0.95, 0.9, 300, 300)
	g.second(0.95, 0.9, 300, 300)
	assert.NoError(t, g.Ready())
	assert.InDelta(t, 0.05, g.Headroom(), 1e-6)
}

func TestAMatchThatIsLateByItsOwnFaultDoesNotCountAgainstTheHost(t *testing.T) {
	game, err := actors.NewGame()
	require.NoError(t, err)
	h, err := New(Config{Logger: zap.NewNop(), MaxLoad: -1})
	require.NoError(t, err)
	m, err := h.Start(world.Config{Game: game, TickRate: 25})
	require.NoError(t, err)
	require.NoError(t, h.Close())

	g := newGauged(0.8, 0)
	vector := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "ticks"}, []string{"game"})
	g.metrics = &metrics{took: vector, late: vector}
	tick := (&Match{driver: m.driver, host: g.Host}).timeTicks(nil)
	const long = 30 * time.Millisecond
	tick(world.TickReport{Took: long})
	tick(world.TickReport{Late: long})
	tick(world.TickReport{Late: long})
	assert.Zero(t, g.load.late.Load(), "it is still catching up")
	tick(world.TickReport{})
	tick(world.TickReport{Late: long})
	assert.EqualValues(t, 1, g.load.late.Load())
	assert.EqualValues(t, 5, g.load.ticks.Load())
}
