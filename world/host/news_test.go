package host_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/rules/racepb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

func TestTheHooksHearOfEveryJoinAndLeaveInOrder(t *testing.T) {
	t.Parallel()
	v := openVenue(t, host.Config{})
	m := v.create(host.MatchOptions{})
	ann, bob := enter(t, m, "ann"), enter(t, m, "bob", world.WithGuests("cy"))
	require.NoError(t, m.Do(func(ctx *actors.Context) {
		_, err := ctx.AddBot("bot", nil)
		assert.NoError(t, err)
	}))
	v.hear(m, "join bot")
	ann.Close()
	v.hear(m, "leave ann left")
	require.NoError(t, m.Kick(bob.Player().ID, "rude"))
	v.hear(m, "leave bob kicked")
	enter(t, m, "cy") // A reconnect is neither.
	m.End("")
	v.outcome(m)
	assert.Equal(t, []string{
		"join ann", "join bob", "join cy", "join bot", "leave ann left", "leave bob kicked",
		"leave cy match_ended", "leave bot match_ended", "outcome match_ended",
	}, v.told(m))
}

func TestEveryEndGivesExactlyOneOutcomeWithTheLastResult(t *testing.T) {
	t.Parallel()
	type scene struct {
		*venue
		match *host.Match
		hang  *atomic.Bool
	}
	for name, c := range map[string]struct {
		reason actors.Reason
		text   string
		end    func(scene) error
	}{
		"End":      {reasons.MatchEnded, "time", func(s scene) error { s.match.End("time"); s.match.End("again"); return nil }},
		"EndMatch": {reasons.MatchEnded, "won", func(s scene) error { return s.match.Do(func(ctx *actors.Context) { _ = ctx.EndMatch("won") }) }},
		"panic":    {reasons.ActorPanicked, "Referee", func(s scene) error { return s.match.Send(s.t.Context(), &racepb.Progress{}) }},
		"stall":    {reasons.MatchStalled, "Stall", func(s scene) error { s.hang.Store(true); return nil }},
		"Close":    {reasons.HostStopped, "stopped", func(s scene) error { return s.Close() }},
		"Drain": {reasons.HostStopped, "stopped", func(s scene) error {
			ctx, cancel := context.WithTimeout(s.t.Context(), 50*time.Millisecond)
			defer cancel()
			return s.Drain(ctx)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			race, hang := raceType(t, script{}), new(atomic.Bool)
			gate, _ := barrier(t)
			if c.reason == reasons.MatchStalled {
				race.World.Limits.Stall = 2 * time.Second
			}
			race.World.OnTick = func(world.TickReport) {
				if hang.Load() {
					<-gate
				}
			}
			v := openVenue(t, host.Config{Games: []host.GameType{race}})
			m := v.create(host.MatchOptions{})
			ann := enter(t, m, "ann")
			require.NoError(t, m.Do(func(ctx *actors.Context) { ctx.EveryTicks(1, func(*actors.Context) {}) }))
			require.NoError(t, m.Send(t.Context(), &racepb.Announcement{Text: "ann"}))
			rulesOf(t, m)

			require.NoError(t, c.end(scene{v, m, hang}))
			assert.ErrorIs(t, ann.end(), c.reason)
			o := v.outcome(m)
			assert.Equal(t, c.reason, o.Reason)
			assert.Contains(t, o.Text, c.text)
			assert.Equal(t, "ann", o.Result.(*racepb.Standings).Winner)
			assert.Positive(t, o.LastTick)
			assert.NoError(t, o.SaveErr)
			require.NoError(t, v.Close())
			assert.Equal(t, []string{"join ann", "leave ann " + string(c.reason), "outcome " + string(c.reason)}, v.told(m))
		})
	}
}

func TestAnEmptyMatchEndsByItselfAfterItsOwnTimeout(t *testing.T) {
	t.Parallel()
	v := openVenue(t, host.Config{})
	endless, brief := v.create(host.MatchOptions{EmptyTimeout: limits.None}), v.create(host.MatchOptions{EmptyTimeout: time.Millisecond})
	assert.Equal(t, reasons.MatchEmpty, v.outcome(brief).Reason)
	assert.Equal(t, []*host.Match{endless}, v.Matches())
	require.NoError(t, v.Close())
	assert.Equal(t, []string{"outcome match_empty"}, v.told(brief))
}

func TestAMatchWaitsForAnUnusedTokenButNotForAUsedOne(t *testing.T) {
	t.Parallel()
	v := openVenue(t, host.Config{TokenLifetime: time.Hour})
	m, ticket, err := v.JoinOrCreate("race", host.MatchOptions{EmptyTimeout: 500 * time.Millisecond}, "ann")
	require.NoError(t, err)
	v.outcome(v.create(host.MatchOptions{EmptyTimeout: 600 * time.Millisecond}))
	enterWith(t, ticket.Token).Close()
	assert.Equal(t, reasons.MatchEmpty, v.outcome(m).Reason)
}

func TestMatchesThatRaceWithCloseEachGetOneOutcome(t *testing.T) {
	t.Parallel()
	v := openVenue(t, host.Config{})
	var wg sync.WaitGroup
	started := make([][]*host.Match, 4)
	for i := range started {
		wg.Go(func() {
			for range 200 {
				m, err := v.Create("", host.MatchOptions{})
				if err != nil {
					assert.ErrorIs(t, err, reasons.HostStopped)
					return
				}
				if started[i] = append(started[i], m); i%2 == 0 {
					m.End("")
				}
			}
		})
	}
	eventually(t, "some matches", func() bool { return len(v.Matches()) > 10 })
	wg.Go(func() { assert.NoError(t, v.Close()) })
	require.NoError(t, v.Close())
	wg.Wait()
	for _, matches := range started {
		for _, m := range matches {
			assert.Len(t, v.told(m), 1)
		}
	}
}

func TestAHookThatPanicsIsLoggedAndTheLaterOnesStillRun(t *testing.T) {
	t.Parallel()
	core, logs := observer.New(zap.ErrorLevel)
	v := openVenue(t, host.Config{
		Logger:    zap.New(core),
		OnJoin:    func(context.Context, *host.Match, actors.Player) { panic("join") },
		OnLeave:   func(context.Context, *host.Match, actors.Player, error) { panic("leave") },
		OnOutcome: func(context.Context, *host.Match, world.Outcome) { panic("outcome") },
	})
	m := v.create(host.MatchOptions{})
	enter(t, m, "ann")
	require.NoError(t, v.Close())
	assert.Equal(t, []string{"join ann", "leave ann host_stopped", "outcome host_stopped"}, v.told(m))
	require.Equal(t, 3, logs.FilterField(zap.String("match", m.ID())).Len())
	assert.Contains(t, logs.All()[0].ContextMap()["stack"], "news_test.go")
	assert.EqualValues(t, 3, v.Stats().Drops[reasons.ActorPanicked])
}

func TestASlowHookHoldsUpOnlyTheLaterNewsOfItsMatch(t *testing.T) {
	t.Parallel()
	var database chan struct{}
	v := openVenue(t, host.Config{OnJoin: func(ctx context.Context, m *host.Match, p actors.Player) {
		if p.Name == "ann" {
			_, err := m.Players() // A hook may wait for its match.
			assert.NoError(t, err)
			<-database
			assert.NoError(t, ctx.Err())
		}
	}})
	database, answer := barrier(t)
	m, other := v.create(host.MatchOptions{}), v.create(host.MatchOptions{})
	enter(t, m, "ann")
	enter(t, m, "bob")
	enter(t, other, "cy")
	m.End("")
	receive(t, m.Done())
	other.End("")
	v.outcome(other)
	assert.Equal(t, []string{"join ann"}, v.told(m))
	answer()
	v.outcome(m)
	assert.Equal(t, []string{"join ann", "join bob", "leave ann match_ended", "leave bob match_ended", "outcome match_ended"}, v.told(m))
}

func briefSaves(game host.GameType) []host.GameType {
	game.World.Limits.Save = 300 * time.Millisecond
	return []host.GameType{game}
}

func TestHooksThatNeverReturnHoldUpNeitherTheOutcomeNorClose(t *testing.T) {
	t.Parallel()
	gate, _ := barrier(t)
	v := openVenue(t, host.Config{
		Games:     briefSaves(raceType(t, script{})),
		OnJoin:    func(context.Context, *host.Match, actors.Player) { <-gate },
		OnOutcome: func(context.Context, *host.Match, world.Outcome) { <-gate },
	})
	m := v.create(host.MatchOptions{})
	enter(t, m, "ann")
	require.NoError(t, v.Close())
	assert.Equal(t, reasons.HostStopped, v.outcome(m).Reason)
	assert.EqualValues(t, 2, v.Stats().Drops[reasons.Timeout])
}

func TestTheOutcomeStillComesLastWhenAHookReturnsOnlyAtItsDeadline(t *testing.T) {
	t.Parallel()
	v := openVenue(t, host.Config{
		Games: briefSaves(raceType(t, script{})),
		OnJoin: func(ctx context.Context, _ *host.Match, _ actors.Player) {
			<-ctx.Done()
			time.Sleep(10 * time.Millisecond) // A database takes a moment to notice.
		},
	})
	m := v.create(host.MatchOptions{})
	enter(t, m, "ann")
	require.NoError(t, v.Close())
	assert.Equal(t, []string{"join ann", "leave ann host_stopped", "outcome host_stopped"}, v.told(m))
}

func TestJoinsPastTheBoundAreDroppedWithTheirLeaves(t *testing.T) {
	t.Parallel()
	var gate chan struct{}
	var balance atomic.Int64
	v := openVenue(t, host.Config{
		OnJoin:  func(context.Context, *host.Match, actors.Player) { <-gate; balance.Add(1) },
		OnLeave: func(context.Context, *host.Match, actors.Player, error) { balance.Add(-1) },
	})
	gate, open := barrier(t)
	m := v.create(host.MatchOptions{})
	const batches, bots = 9, 500 // Each joins and leaves.
	for batch := range batches {
		var ids []actors.PlayerID
		require.NoError(t, m.Do(func(ctx *actors.Context) {
			for i := range bots {
				id, _ := ctx.AddBot(fmt.Sprint(batch, " ", i), nil)
				ids = append(ids, id)
			}
		}))
		require.NoError(t, m.Do(func(ctx *actors.Context) {
			for _, id := range ids {
				assert.NoError(t, ctx.Kick(id, ""))
			}
		}))
		eventually(t, "the bots to leave", func() bool {
			players, _ := m.Players()
			return len(players) == 0
		})
	}
	open()
	require.NoError(t, v.Close())
	dropped := int(v.Stats().Drops[reasons.MailboxFull])
	assert.Positive(t, dropped)
	assert.Len(t, v.told(m), 2*(batches*bots-dropped)+1)
	assert.Zero(t, balance.Load())
}

func saveAtTheEnd(work func(context.Context) error) script {
	return script{endPlay: func(ctx *actors.Context, _ actors.Reason) { actors.Save(ctx, work) }}
}

func TestAFinalSaveOutlivesItsMatchAndComesBeforeTheOutcomeAndClose(t *testing.T) {
	t.Parallel()
	var database chan struct{}
	var saved atomic.Bool
	v := openVenue(t, host.Config{
		Games: []host.GameType{raceType(t, saveAtTheEnd(func(ctx context.Context) error {
			<-database
			saved.Store(true)
			return ctx.Err()
		}))},
		OnOutcome: func(context.Context, *host.Match, world.Outcome) { assert.True(t, saved.Load()) },
	})
	database, answer := barrier(t)
	m := v.create(host.MatchOptions{})
	ann, closed := enter(t, m, "ann"), make(chan error, 1)
	go func() { closed <- v.Close() }()
	assert.ErrorIs(t, ann.end(), reasons.HostStopped)
	receive(t, m.Done())
	assert.Empty(t, closed)
	answer()
	require.NoError(t, receive(t, closed))
	assert.NoError(t, v.outcome(m).SaveErr)
}

func TestASaveThatFailsOrPassesItsDeadlineIsInTheOutcome(t *testing.T) {
	t.Parallel()
	gate, _ := barrier(t)
	diskFull := errors.New("the disk is full")
	for name, c := range map[string]struct {
		work func(context.Context) error
		want error
	}{
		"fails":               {func(context.Context) error { return diskFull }, diskFull},
		"panics":              {func(context.Context) error { panic("no table") }, reasons.ActorPanicked},
		"heeds its context":   {func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }, reasons.Timeout},
		"ignores its context": {func(context.Context) error { <-gate; return nil }, reasons.Timeout},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			games := []host.GameType{raceType(t, saveAtTheEnd(c.work))}
			if errors.Is(c.want, reasons.Timeout) {
				games = briefSaves(games[0])
			}
			v := openVenue(t, host.Config{Games: games})
			m := v.create(host.MatchOptions{})
			rulesOf(t, m)
			m.End("")
			o := v.outcome(m)
			assert.Equal(t, reasons.MatchEnded, o.Reason)
			assert.ErrorIs(t, o.SaveErr, reasons.SaveFailed)
			assert.ErrorIs(t, o.SaveErr, c.want)
			assert.EqualValues(t, 1, v.Stats().Drops[reasons.SaveFailed])
		})
	}
}

func TestEachMatchThatEndsBadlyIsLoggedWithItsID(t *testing.T) {
	t.Parallel()
	core, logs := observer.New(zap.WarnLevel)
	v := openVenue(t, host.Config{Logger: zap.New(core), Games: []host.GameType{
		raceType(t, saveAtTheEnd(func(context.Context) error { return errors.New("the disk is full") })), chatType(t),
	}})
	for range 2 {
		m := v.create(host.MatchOptions{})
		rulesOf(t, m)
		m.End("")
		v.outcome(m)
		lines := logs.FilterMessage("a match ended badly").FilterField(zap.String("match", m.ID())).All()
		require.Len(t, lines, 1)
		assert.Contains(t, lines[0].ContextMap()["save"], "the disk is full")
	}
	chat, err := v.Create("chat", host.MatchOptions{})
	require.NoError(t, err)
	require.NoError(t, v.Close())
	assert.Zero(t, logs.FilterField(zap.String("match", chat.ID())).Len())
}
