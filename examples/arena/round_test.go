package arena

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
	"github.com/troupe-net/troupe/world"
)

func TestAKillIsAnnouncedScoredAndFollowedByARespawn(t *testing.T) {
	m, ann, bob := duel(t, lagging(0))
	m.kill(ann, bob)
	for _, p := range []*player{ann, bob} {
		require.Len(t, p.kills, 1)
		assert.EqualValues(t, ann.ID, p.kills[0].Killer.Player)
		assert.Equal(t, p.row(bob).GetNickname(), p.kills[0].Victim.Nickname)
		assertTally(t, p.row(ann).GetRound(), 1, 0)
		assertTally(t, p.row(bob).GetRound(), 0, 1)
	}
	m.Tick(ticks(respawnTime))
	assert.EqualValues(t, fullHealth, bob.self().GetHealth())
	assert.Greater(t, bob.self().Position.X, 20.0, "at a start of its team")
	assert.Empty(t, bob.mispredictions)

	late := m.join("late")
	m.Converge()
	assert.True(t, late.alive())
	assert.Empty(t, late.kills)
	assert.EqualValues(t, 1, late.standing().RedKills)
	assertTally(t, late.row(ann).GetRound(), 1, 0)
}

func TestTwoFatalShotsInOneTickAreOneKill(t *testing.T) {
	m, ann, bob := duel(t, emulate.Conditions{})
	target := bob.hero()
	m.Do(func(ctx *actors.Context) {
		for range 2 {
			ctx.Send(target, &pb.Damage{Amount: fullHealth, Player: ann.ID, Team: pb.Team_RED})
		}
	})
	m.Converge()
	assert.Len(t, bob.kills, 1)
	assertTally(t, bob.row(ann).GetRound(), 1, 0)
}

func TestTheScoreLimitEndsARoundAndTotalsTravel(t *testing.T) {
	m := newMatch(t, 1, &pb.Params{ScoreLimit: 2, Rounds: 2})
	m.link = lagging(0.05)
	ann, bob := m.join("ann"), m.join("bob")
	m.start(ann, bob)
	m.kill(bob, ann)
	for _, p := range []*player{ann, bob} {
		m.await(p.alive)
		m.kill(ann, bob)
		m.Tick(2 * tickRate)
	}
	assert.Equal(t, pb.Phase_BREAK, bob.standing().Phase)
	assert.False(t, bob.alive(), "nobody respawns in the break")

	m.start(ann, bob)
	m.Converge()
	s := bob.standing()
	assert.Equal(t, []uint32{2, 0, 0, 1, 0}, []uint32{s.Round, s.RedKills, s.BlueKills, s.RedWins, s.BlueWins})
	assert.Equal(t, []pb.Team{pb.Team_RED, pb.Team_BLUE}, []pb.Team{ann.self().GetTeam(), bob.self().GetTeam()})
	m.kill(ann, bob)
	assertTally(t, bob.row(ann).GetRound(), 1, 0)
	assertTally(t, bob.row(ann).GetTotal(), 3, 1)

	m.await(bob.alive)
	m.kill(ann, bob)
	ann.controls.Ready, bob.controls.Ready = true, true
	m.await(func() bool { return bob.Err() != nil })
	assert.ErrorIs(t, bob.Err(), reasons.MatchEnded)
	assert.ErrorContains(t, bob.Err(), "last round")
}

func TestTheClockEndsARoundAndPatienceABreak(t *testing.T) {
	m := newMatch(t, 1, &pb.Params{RoundSeconds: 2, PatienceSeconds: 4, CountdownSeconds: 1})
	ann := m.join("ann")
	m.start(ann)
	until := ann.standing().Until
	assert.InDelta(t, m.LastTick()+2*tickRate, until, 3)
	m.awaitPhase(pb.Phase_BREAK)
	assert.Equal(t, until, m.LastTick())
	m.awaitPhase(pb.Phase_LOADING)
	assert.InDelta(t, until+5*tickRate, m.LastTick(), 2)
	s := m.standing()
	assert.Zero(t, s.RedWins+s.BlueWins, "a draw")
}

func TestARoundWaitsForASlowLoaderButNotForEver(t *testing.T) {
	m := newMatch(t, 1, &pb.Params{PatienceSeconds: 4})
	ann, bob := m.join("ann"), m.join("bob")
	ann.controls.Ready, bob.controls.Ready = true, true
	m.await(func() bool { return m.standing().Until != 0 })
	bob.Stalled = true
	m.awaitPhase(pb.Phase_LOADING)
	m.Tick(3 * tickRate)
	assert.False(t, ann.alive())
	m.Tick(2 * tickRate)
	assert.True(t, ann.alive())
	bob.Stalled = false
	m.await(bob.alive)
	assert.Equal(t, pb.Team_BLUE, bob.self().GetTeam())
}

func TestALeaverTakesHeroAndRowAlong(t *testing.T) {
	m, ann, bob := duel(t, emulate.Conditions{})
	cat := m.join("cat")
	m.kill(ann, bob)
	bob.Close() // Dead, with a respawn to come.
	cat.Close()
	m.Tick(2 * ticks(respawnTime))
	assert.Len(t, ann.rows(), 1)
	m.Do(func(ctx *actors.Context) { assert.Len(t, pb.NearbyHero(ctx, actors.Vec3{}, 100), 1) })
}

func TestOnlyItsTeamIsSentAMark(t *testing.T) {
	m, ann, bob := duel(t, emulate.Conditions{})
	mate, watcher := m.join("cat"), m.join("watcher", world.AsSpectator())
	m.press(ann, Controls{Mark: &actors.Vec3{X: 3}})
	m.Converge()
	assert.InDelta(t, 3, mate.row(ann).GetMark().GetAt().GetX(), 0.01)
	assert.Nil(t, bob.row(ann).GetMark())
	assert.Nil(t, watcher.row(ann).GetMark())
	assert.Equal(t, []int{1, 1}, []int{ann.marks, m.marks})
}

func TestASpectatorSeesAllAndChangesNothing(t *testing.T) {
	m := newMatch(t, 1, &pb.Params{ScoreLimit: 1}, maxPlayers(2))
	ann, bob := m.join("ann"), m.join("bob")
	watcher := m.join("watcher", world.AsSpectator())
	watcher.controls = Controls{Nickname: "Wat", Move: at(1, 0), Shoot: true, Mark: &actors.Vec3{}}
	config, err := Client(nil, Unobserved{})
	require.NoError(t, err)
	idle := m.Connect("idle", config, world.AsSpectator())
	m.start(ann, bob)
	m.Tick(tickRate)
	watcher.controls.Mark = nil
	for _, p := range []*player{ann, bob} {
		_, seen := watcher.sees(p)
		assert.True(t, seen, p.Name)
	}
	m.kill(ann, bob)
	m.start(ann, bob)
	m.Converge()
	assert.False(t, watcher.alive())
	assert.Len(t, watcher.kills, 1)
	assert.Len(t, watcher.rows(), 2)
	assert.NoError(t, idle.Err())
}

func TestBotsFightAndTravelWithTheirTotals(t *testing.T) {
	m := newMatch(t, 1, &pb.Params{TeamSize: 3, ScoreLimit: 5})
	ann := m.join("ann")
	m.start(ann)
	require.True(t, m.Until(2*time.Minute, func() bool { return m.standing().Phase == pb.Phase_BREAK }))
	m.Converge()
	before := ann.roster()
	m.start(ann)
	assert.ElementsMatch(t, before[pb.Team_BLUE], ann.roster()[pb.Team_BLUE])
	kills := 0
	for _, row := range ann.rows() {
		assert.Equal(t, row.GetPlayer() != ann.ID, row.GetBot())
		kills += int(row.GetTotal().GetKills())
	}
	assert.Len(t, m.kills, kills)
	assert.GreaterOrEqual(t, kills, 5)

	bob := m.join("bob")
	m.await(bob.alive)
	m.Tick(tickRate)
	assert.Len(t, bob.rows(), 6, "a bot has made way in mid-round")
}

func TestHaltStopsPlayForGood(t *testing.T) {
	m := newMatch(t, 1, &pb.Params{TeamSize: 2, RoundSeconds: 3, PatienceSeconds: 1})
	ann := m.join("ann")
	ann.controls.Ready = true
	m.await(func() bool { return m.standing() == nil })
	m.Do(func(ctx *actors.Context) { assert.False(t, Halt(ctx), "between levels") })
	m.start(ann)
	m.Do(func(ctx *actors.Context) { assert.True(t, Halt(ctx)) })
	m.Converge()
	was, hero := ann.self().Position, ann.hero()
	ann.controls = Controls{Move: at(1, 0), Ready: true}
	m.Do(func(ctx *actors.Context) { ctx.Send(hero, &pb.Damage{Amount: 1}) })
	m.Tick(10 * tickRate)
	m.Converge()
	assert.Equal(t, pb.Phase_HALTED, ann.standing().Phase)
	assert.Equal(t, was, ann.self().Position)
	assert.Zero(t, ann.wounds)
}
