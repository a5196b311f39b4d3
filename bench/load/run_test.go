package load

import (
	"context"
	"errors"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/proto/troupepb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/gameplay"
	"github.com/troupe-net/troupe/world/gameplay/gameplaypb"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	secret   = "open-sesame"
	tickRate = 20
	// forEver is the duration of a test that something else must end.
	forEver = time.Hour
)

type counts = map[actors.Reason]int

// walker is a character that plays by itself.
type walker struct{ gameplay.DefaultCharacter }

func (w *walker) Tick(ctx *actors.Context) {
	if ctx.IsLocallyControlled() {
		_ = w.SendInput(ctx, &troupepb.CharacterInput{X: 1})
	}
}

// rig is a host on loopback with matches of four, and the start of a test of it.
type rig struct {
	*host.Host
	config Config
	// left counts the players who said goodbye.
	left atomic.Int64
}

func newRig(t *testing.T, maxMatches int) *rig {
	game, err := actors.NewGame(gameplay.Defaults(), gameplaypb.CharacterClass(actors.New[walker]))
	require.NoError(t, err)
	r := &rig{}
	r.Host, err = host.New(host.Config{
		Games:  []host.GameType{{Name: "walk", World: world.Config{Game: game, MaxPlayers: 4, TickRate: tickRate}}},
		Logger: zap.NewNop(), MaxMatches: maxMatches, MaxLoad: limits.None,
		OnLeave: func(_ context.Context, _ *host.Match, _ actors.Player, why error) {
			if errors.Is(why, reasons.Left) {
				r.left.Add(1)
			}
		},
	})
	require.NoError(t, err)
	admin := httptest.NewServer(r.Handler(secret))
	t.Cleanup(func() {
		admin.Close()
		assert.NoError(t, r.Close())
	})
	r.config = Config{Game: game, Join: client.JoinOrCreate{URL: admin.URL, AdminToken: secret}, Clients: 8, Duration: 100 * time.Millisecond}
	return r
}

func (r *rig) run(ctx context.Context, t *testing.T) Report {
	report, err := Run(ctx, r.config)
	require.NoError(t, err)
	return report
}

func TestClientsPlayAreMeasuredAndLeave(t *testing.T) {
	r := newRig(t, 0)
	r.config.Duration, r.config.Ramp = 1500*time.Millisecond, 100*time.Millisecond
	report := r.run(t.Context(), t)

	require.NoError(t, report.Err())
	assert.Equal(t, 8, report.Joins)
	assert.Empty(t, report.Disconnects)
	assert.False(t, report.Interrupted)
	assert.GreaterOrEqual(t, report.Seconds, 1.5)
	assert.Equal(t, 8, report.Connected)
	assert.InEpsilon(t, tickRate, report.TicksPerS, 0.4, "the match's rate, and not the frames'")
	assert.Positive(t, report.PredictedTicks)
	assert.Positive(t, report.DownBytesPerClientS)
	assert.Positive(t, report.UpBytesPerClientS)
	assert.Eventually(t, func() bool { return r.left.Load() == 8 }, 5*time.Second, time.Millisecond)
}

func TestABadNetworkShows(t *testing.T) {
	r := newRig(t, 0)
	r.config.Duration = time.Second
	r.config.Network = emulate.Config{Up: emulate.Conditions{Delay: 80 * time.Millisecond, Loss: 0.2}}
	report := r.run(t.Context(), t)

	require.NoError(t, report.Err())
	assert.GreaterOrEqual(t, report.JoinMs.P50, 80.0)
	assert.GreaterOrEqual(t, report.RoundTripMs.P90, 70.0)
	assert.Greater(t, report.LossPct.Max, 1.0)
}

func TestFailedJoinsAreCountedByReason(t *testing.T) {
	r := newRig(t, 1)
	var log strings.Builder
	r.config.Log = &log
	r.config.Setup = func(c *Client) {
		switch c.Index {
		case 0:
			c.Config.TokenSource = func(context.Context) ([]byte, error) { return nil, errors.New("the backend is down") }
		case 1:
			c.Config.TokenSource = func(context.Context) ([]byte, error) { return []byte("junk"), nil }
		}
	}
	report := r.run(t.Context(), t)

	assert.Equal(t, 4, report.Joins)
	assert.Equal(t, counts{"no_token": 1, "dial_failed": 1, reasons.Overloaded: 2}, report.Failures)
	assert.ErrorIs(t, report.Err(), reasons.Overloaded)
	assert.ErrorContains(t, report.Err(), "the backend is down")
	assert.Equal(t, 3, strings.Count(log.String(), "a client failed to join"), "once for each reason")
}

func TestItEndsWhenNoClientIsLeft(t *testing.T) {
	r := newRig(t, 0)
	r.config.Clients, r.config.Duration = 2, forEver
	r.config.Setup = func(c *Client) {
		if c.Frame = (*client.Client).Close; c.Index == 1 {
			c.Frame = func(c *client.Client) { _ = r.Matches()[0].Kick(c.Player().ID, "go") }
		}
	}
	report := r.run(t.Context(), t)

	assert.Equal(t, counts{reasons.Left: 1, reasons.Kicked: 1}, report.Disconnects)
	assert.ErrorIs(t, report.Err(), reasons.Kicked)
	assert.NotErrorIs(t, report.Err(), reasons.Left)
}

func TestAClientRejoinsAfterItsMatchUntilTheContextEnds(t *testing.T) {
	r := newRig(t, 0)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	r.config.Clients, r.config.Duration, r.config.Rejoin = 1, forEver, true
	setups := 0
	r.config.Setup = func(c *Client) {
		c.Frame = func(*client.Client) { cancel() }
		if setups++; setups == 1 {
			c.Frame = func(*client.Client) {
				for _, m := range r.Matches() {
					m.End("over")
				}
			}
		}
	}
	report := r.run(ctx, t)

	assert.NoError(t, report.Err())
	assert.Equal(t, 2, report.Joins)
	assert.Equal(t, counts{reasons.MatchEnded: 1}, report.Disconnects)
	assert.True(t, report.Interrupted)
}

func TestAnInterruptedRampCountsNoFailures(t *testing.T) {
	r := newRig(t, 0)
	ctx, cancel := context.WithCancel(t.Context())
	r.config.Ramp = forEver
	r.config.Setup = func(*Client) { cancel() }
	report := r.run(ctx, t)

	assert.True(t, report.Interrupted)
	assert.Zero(t, report.Joins)
	assert.Zero(t, report.Seconds)
	assert.Empty(t, report.Failures)
}

func TestASlowScriptMakesTheDriverTheLimit(t *testing.T) {
	r := newRig(t, 0)
	r.config.Clients, r.config.Duration = 1, 400*time.Millisecond
	r.config.Setup = func(c *Client) { c.Frame = func(*client.Client) { time.Sleep(80 * time.Millisecond) } }
	report := r.run(t.Context(), t)

	assert.True(t, report.DriverLimited)
	assert.Contains(t, report.String(), "WAS THE LIMIT")
}

func TestEachClientGetsWhatSetupLeavesOpen(t *testing.T) {
	own := emulate.Config{Down: emulate.Conditions{Loss: 0.5}}
	config := Config{Clients: 100, Skim: 0.95, Network: emulate.Config{Seed: 7}, Setup: func(c *Client) {
		if c.Index == 1 {
			c.Config = client.Config{Network: own}
		}
	}}
	test := newTest(config.withDefaults())
	decoders := 0
	for i := range config.Clients {
		if !test.describe(i).Config.Skim {
			decoders++
		}
	}
	assert.Equal(t, 5, decoders)
	assert.False(t, test.describe(0).Config.Skim)
	assert.Equal(t, uint64(9), test.describe(2).Config.Network.Seed)
	replaced := test.describe(1).Config
	assert.Equal(t, own, replaced.Network)
	assert.True(t, replaced.Manual)
	assert.NotNil(t, replaced.TokenSource)
}

func TestRunRefusesAConfigWithNoGame(t *testing.T) {
	_, err := Run(t.Context(), Config{Clients: -1})
	assert.ErrorContains(t, err, "has no game")
	assert.ErrorContains(t, err, "--clients")
}
