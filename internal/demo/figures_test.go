package demo

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/examples/arena"
	"github.com/troupe-net/troupe/internal/hidden"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/worldtest"
)

const tickRate = 30

// rehearsal is a match of a default run, with its rules, pilots and counting, in virtual time.
type rehearsal struct {
	*worldtest.Match
	demo  *match
	links []*worldtest.Link
}

// rehearse returns one whose first round has begun.
func rehearse(t *testing.T, seed uint64, eachWay emulate.Conditions) rehearsal {
	m := &match{clerk: &clerk{ledger: newLedger()}}
	game, err := arena.Server(rules(10*time.Second), m.clerk)
	require.NoError(t, err)
	game.Limits.Handler = time.Minute // A busy machine is not the game's fault.
	r := rehearsal{Match: worldtest.New(t, worldtest.Config{World: game, Seed: seed}), demo: m}
	m.server = new(host.Match)
	hidden.Set(m.server, r.World)
	for i, name := range [playersPerMatch]string{"a", "b", "c", "d"} {
		config, err := arena.Client(m.pilot(&m.seats[i]), m.clerk)
		require.NoError(t, err)
		config.Network = emulate.Config{Up: eachWay, Down: eachWay}
		c := r.Connect(name, config)
		m.seats[i].client, r.links = c.Client, append(r.links, c.Link)
	}
	require.True(t, r.Until(patience, func() bool { return m.seats[0].started }))
	m.phase.Store(playing)
	return r
}

func (r rehearsal) result() Result {
	r.demo.takeStock()
	return verdict(r.demo)
}

func TestADefaultRunReachesItsSecondRoundWithNoCorrection(t *testing.T) {
	r := rehearse(t, 1, emulate.Conditions{})
	r.Tick(10 * tickRate)
	got := r.result()
	assert.Equal(t, 2, got.Rounds)
	assert.Positive(t, got.Kills)
	assert.Greater(t, got.PredictedTicks, uint64(playersPerMatch*5*tickRate))
	assert.Zero(t, got.Corrections)
	assert.Zero(t, got.InputsLate)
}

func TestADefaultRunAt150MsAnd5PercentLossStaysUnder1Percent(t *testing.T) {
	var predicted, corrections, late uint64
	for seed := range uint64(4) {
		r := rehearse(t, seed, emulate.Conditions{Delay: 75 * time.Millisecond, Loss: 0.05})
		r.Tick(10 * tickRate)
		got := r.result()
		predicted, corrections, late = predicted+got.PredictedTicks, corrections+got.Corrections, late+got.InputsLate
	}
	t.Logf("%d predicted ticks, %d corrections, %d inputs late", predicted, corrections, late)
	assert.Less(t, 100*corrections, predicted)
	assert.Less(t, 100*late, predicted)
}

func TestLateInputsAndTheirCorrectionsAreCounted(t *testing.T) {
	r := rehearse(t, 1, emulate.Conditions{})
	r.Tick(10)
	r.links[0].Delay(worldtest.Up)
	r.Tick(6)
	r.links[0].Heal()
	r.Tick(10)
	got := r.result()
	assert.Positive(t, got.InputsLate)
	assert.Positive(t, got.Corrections)
}
