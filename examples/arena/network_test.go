package arena

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/worldtest"
)

// brawl lets four autopilots, two bots and a spectator play three rounds, and checks that all agree on what happened.
func brawl(t *testing.T, seed uint64, link emulate.Conditions) (m *match, players []*player) {
	m = newMatch(t, seed, &pb.Params{TeamSize: 3, RoundSeconds: 10, CountdownSeconds: 2})
	m.link = link
	watcher := m.join("watcher", world.AsSpectator())
	for _, name := range []string{"ann", "bob", "cat", "dan"} {
		players = append(players, m.join(name))
	}
	for _, p := range players {
		p.pilot = Autopilot(p.Name)
	}
	require.True(t, m.Until(2*time.Minute, func() bool { return m.standing().GetRound() == 3 && m.standing().GetPhase() == pb.Phase_BREAK }))
	m.Do(func(ctx *actors.Context) { assert.True(t, Halt(ctx)) })
	m.Tick(ticks(restockTime))
	m.Converge()

	require.NotEmpty(t, m.kills)
	assert.NotEmpty(t, m.blasts)
	for _, p := range append(players, watcher) {
		require.NoError(t, p.Err())
		var kills, deaths int
		for _, row := range p.rows() {
			kills, deaths = kills+int(row.GetTotal().GetKills()), deaths+int(row.GetTotal().GetDeaths())
		}
		assert.Equal(t, [2]int{len(m.kills), len(m.kills)}, [2]int{kills, deaths}, "%s's totals", p.Name)
	}
	for _, p := range players {
		assert.Equal(t, fmt.Sprint(m.kills), fmt.Sprint(p.kills), "%s's kill feed", p.Name)
	}
	return m, players
}

func TestASoundLinkNeedsNoCorrection(t *testing.T) {
	for name, link := range map[string]emulate.Conditions{"no delay": {}, "150 ms": lagging(0)} {
		t.Run(name, func(t *testing.T) {
			m, players := brawl(t, 1, link)
			var all uint64
			for _, p := range players {
				assert.Greater(t, p.Stats().PredictedTicks, uint64(15*tickRate))
				assert.Empty(t, p.mispredictions, p.Name)
				all += p.Stats().Corrections
			}
			assert.Positive(t, all, "pickups were won, and told apart")
			assert.Zero(t, m.World.Drops()[reasons.InputLate])
		})
	}
}

func TestUnder1PercentIsCorrectedOrLateAt150MsAnd5PercentLoss(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m, players := brawl(t, seed, lagging(0.05))
			var predicted, corrections uint64
			for _, p := range players {
				predicted, corrections = predicted+p.Stats().PredictedTicks, corrections+uint64(len(p.mispredictions))
			}
			late := m.World.Drops()[reasons.InputLate]
			t.Logf("%d predicted ticks, %d corrections, %d inputs late", predicted, corrections, late)
			assert.Less(t, 100*corrections, predicted)
			assert.Less(t, 100*late, predicted)
		})
	}
}

func TestAllAgreeOnAVeryBadNetwork(t *testing.T) {
	brawl(t, 1, emulate.Conditions{Loss: 0.3, Delay: 75 * time.Millisecond, Duplicate: 0.1, Reorder: 0.1})
}

func TestLosingEveryTracerChangesNothing(t *testing.T) {
	m, ann, bob := duel(t, emulate.Conditions{})
	bob.Link.Split(true)
	bob.Link.Lose(worldtest.Call("Tracer"))
	m.kill(ann, bob)
	assert.Empty(t, bob.tracers)
	assert.Equal(t, fullHealth/rifleDamage, bob.wounds)
}

// cutOff silences a player until the server has found it gone.
func (m *match) cutOff(p, witness *player) {
	p.Link.Lose(worldtest.Up, worldtest.Down)
	p.Stalled = true
	m.await(func() bool { return witness.row(p).GetAway() })
}

func (m *match) bringBack(p *player) {
	p.Redial()
	p.Stalled = false
	p.AwaitLevel()
}

func TestAPlayerWhoReconnectsMidRoundHasTheSameHeroAndScore(t *testing.T) {
	m, ann, bob := duel(t, lagging(0.05))
	ann.controls.Nickname = "Ann"
	m.kill(ann, bob)
	hero, bullets := ann.hero(), ann.self().GetBullets()
	m.cutOff(ann, bob)
	m.bringBack(ann)
	m.Converge()

	assert.Equal(t, hero, ann.hero())
	assert.Equal(t, bullets, ann.self().GetBullets())
	assert.False(t, bob.row(ann).GetAway())
	assertTally(t, ann.row(ann).GetRound(), 1, 0)
	m.kill(ann, bob)
	assertTally(t, bob.row(ann).GetRound(), 2, 0)
}

func TestAPlayerWhoIsAwayDuringTravelKeepsTeamAndTotals(t *testing.T) {
	m := newMatch(t, 1, &pb.Params{TeamSize: 1, ScoreLimit: 1})
	ann, bob := m.join("ann"), m.join("bob")
	m.start(ann, bob)
	m.kill(bob, ann)
	m.cutOff(bob, ann)
	m.start(ann)
	assert.Len(t, ann.rows(), 1, "no bot takes the place while it is kept")
	m.bringBack(bob)
	m.await(bob.alive)
	m.Converge()
	assert.Equal(t, pb.Team_BLUE, bob.self().GetTeam())
	assertTally(t, ann.row(bob).GetTotal(), 1, 0)
}
