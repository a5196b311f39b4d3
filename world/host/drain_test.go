package host_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
)

func TestADrainRefusesNewMatchesAndLetsTheRunningOnesFinish(t *testing.T) {
	t.Parallel()
	warnings := make(chan int, 3)
	v := openVenue(t, host.Config{Games: []host.GameType{raceType(t, script{draining: func(_ *actors.Context, left int) { warnings <- left }})}})
	played, awaited, vacant := v.create(host.MatchOptions{}), v.create(host.MatchOptions{}), v.create(host.MatchOptions{})
	ann := enter(t, played, "ann")
	token, err := awaited.Token("bob")
	require.NoError(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	drained := make(chan error, 1)
	go func() { drained <- v.Drain(ctx) }()
	for range 3 {
		assert.InDelta(t, 30*3600, receive(t, warnings), 30*patience.Seconds())
	}
	assert.Equal(t, reasons.HostStopped, v.outcome(vacant).Reason)
	assert.ErrorIs(t, v.Ready(), reasons.Draining)
	assert.Zero(t, v.Headroom())
	_, err = v.Create("", host.MatchOptions{})
	assert.ErrorIs(t, err, reasons.Draining)
	_, _, err = v.JoinOrCreate("", host.MatchOptions{}, "newcomer")
	assert.ErrorIs(t, err, reasons.Draining)

	own, again, err := v.JoinOrCreate("", host.MatchOptions{}, "ann")
	require.NoError(t, err)
	assert.Same(t, played, own)
	back := enterWith(t, again.Token)
	assert.ErrorIs(t, ann.end(), reasons.Replaced)
	enterWith(t, token).Close()
	assert.Equal(t, reasons.HostStopped, v.outcome(awaited).Reason)
	assert.Empty(t, drained)

	played.End("finished in time")
	assert.ErrorContains(t, back.end(), "finished in time")
	require.NoError(t, receive(t, drained))
	receive(t, v.Done())
	assert.Equal(t, []string{"join ann", "leave ann match_ended", "outcome match_ended"}, v.told(played))
	assert.Empty(t, warnings, "each match is told once")
}

func TestTheGameModeOfALaterLevelIsToldOfTheDrainToo(t *testing.T) {
	t.Parallel()
	levels := make(chan string, 2)
	v := openVenue(t, host.Config{Games: []host.GameType{raceType(t, script{draining: func(ctx *actors.Context, _ int) {
		if levels <- ctx.Level(); ctx.Level() == "heat" {
			_ = ctx.Travel("final", nil)
		} else {
			_ = ctx.EndMatch("")
		}
	}}, actors.Level{Name: "heat"}, actors.Level{Name: "final"})}})
	m := seatIn(v, host.MatchOptions{}, "ann")
	require.NoError(t, v.Drain(t.Context()))
	assert.Equal(t, []string{"heat", "final"}, []string{receive(t, levels), receive(t, levels)})
	assert.Equal(t, reasons.MatchEnded, v.outcome(m).Reason)
}

func TestCloseCutsADrainShort(t *testing.T) {
	t.Parallel()
	v := openVenue(t, host.Config{})
	ann, drained := enter(t, v.create(host.MatchOptions{}), "ann"), make(chan error, 1)
	go func() { drained <- v.Drain(t.Context()) }()
	eventually(t, "the drain", func() bool { return v.Ready() != nil })
	require.NoError(t, v.Close())
	assert.NoError(t, receive(t, drained))
	assert.ErrorIs(t, ann.end(), reasons.HostStopped)
	assert.NoError(t, v.Drain(t.Context()))
}

type tenantKey struct{}

func TestTheCallersContextLendsItsValuesAndItsEndDrainsTheHost(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(context.WithValue(t.Context(), tenantKey{}, "acme"))
	defer cancel()
	seen := make(chan string, 4)
	see := func(ctx context.Context, who string) error {
		assert.Equal(t, "acme", ctx.Value(tenantKey{}), who)
		assert.NoError(t, ctx.Err(), who)
		seen <- who
		return nil
	}
	v := openVenue(t, host.Config{
		Context: ctx, Drain: 50 * time.Millisecond,
		Games:     []host.GameType{raceType(t, saveAtTheEnd(func(ctx context.Context) error { return see(ctx, "Save") }))},
		OnJoin:    func(ctx context.Context, _ *host.Match, _ actors.Player) { _ = see(ctx, "OnJoin") },
		OnLeave:   func(ctx context.Context, _ *host.Match, _ actors.Player, _ error) { _ = see(ctx, "OnLeave") },
		OnOutcome: func(ctx context.Context, _ *host.Match, _ world.Outcome) { _ = see(ctx, "OnOutcome") },
	})
	ann := enter(t, v.create(host.MatchOptions{}), "ann")
	cancel()
	assert.ErrorIs(t, ann.end(), reasons.HostStopped)
	receive(t, v.Done())
	assert.Len(t, seen, 4)
}

func TestAHostWhoseContextHasEndedAlreadyClosesAtOnce(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	v := openVenue(t, host.Config{Context: ctx, Drain: time.Hour})
	receive(t, v.Done())
	assert.ErrorIs(t, v.Ready(), reasons.HostStopped)
}

func TestTheCallersLoggerGetsTheGamesLinesWithTheirMatch(t *testing.T) {
	t.Parallel()
	core, logs := observer.New(zap.InfoLevel)
	m := openVenue(t, host.Config{Logger: zap.New(core).With(zap.String("service", "shop"))}).create(host.MatchOptions{})
	require.NoError(t, m.Do(func(ctx *actors.Context) { ctx.Logger().Info("hello") }))
	lines := logs.FilterMessage("hello").All()
	require.Len(t, lines, 1)
	assert.Subset(t, lines[0].ContextMap(), map[string]any{"service": "shop", "match": m.ID()})
}

func TestMaxMatchesRefusesUntilAMatchHasEnded(t *testing.T) {
	t.Parallel()
	v := openVenue(t, host.Config{MaxMatches: 2})
	first := v.create(host.MatchOptions{Pool: "eu"})
	assert.LessOrEqual(t, v.Headroom(), 0.5)
	v.create(host.MatchOptions{Pool: "eu"})
	_, err := v.Create("", host.MatchOptions{})
	assert.ErrorIs(t, err, reasons.Overloaded)
	assert.ErrorContains(t, err, "MaxMatches")
	_, _, err = v.JoinOrCreate("", host.MatchOptions{}, "ann")
	assert.ErrorIs(t, err, reasons.Overloaded)
	assert.Zero(t, v.Headroom())
	assert.EqualValues(t, 2, v.Stats().Drops[reasons.Overloaded])
	assert.Same(t, first, seatIn(v, host.MatchOptions{Pool: "eu"}, "ann"), "running matches still take players")

	first.End("")
	receive(t, first.Done())
	v.create(host.MatchOptions{})
}
