package demo

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
	"github.com/troupe-net/troupe/internal/hidden"
	"github.com/troupe-net/troupe/world/host"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// joined returns a real match whose first round has begun.
func joined(t *testing.T, config Config) *match {
	h, err := host.New(host.Config{Logger: zap.NewNop()})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, h.Close()) })
	m, err := startMatch(h, 1, config, zap.NewNop())
	require.NoError(t, err)
	t.Cleanup(m.close)
	require.True(t, m.join(t.Context()))
	return m
}

// finished returns a real match that has been played and has passed its checks.
func finished(t *testing.T) *match {
	m := joined(t, Config{Duration: 300 * time.Millisecond})
	m.play(t.Context())
	m.verify(t.Context(), patience)
	require.NoError(t, verdict(m).Err())
	return m
}

func verdict(m *match) Result { return summarise(m.config, []*match{m}, host.Stats{}) }

func TestAWrongCallTurnsTheVerdict(t *testing.T) {
	t.Parallel()
	m := finished(t)
	for name, c := range map[string]struct {
		ran        []uint64
		violations int
		passes     bool
	}{
		"in order":               {ran: []uint64{1, 2, 3}, passes: true},
		"skipped":                {ran: []uint64{1, 3}, violations: 1},
		"last one skipped":       {ran: []uint64{1, 2}},
		"repeated":               {ran: []uint64{1, 2, 2, 3}, violations: 1},
		"repeated and skipped":   {ran: []uint64{1, 2, 2}, violations: 1},
		"reordered":              {ran: []uint64{2, 1, 3}, violations: 2},
		"run without being sent": {ran: []uint64{1, 2, 3, 4}},
	} {
		t.Run(name, func(t *testing.T) {
			m.clerk.ledger = newLedger()
			// The calls go through the clerk, made on a real client and run on the real server.
			c0, books := m.seats[0].client, m.clerk
			require.NoError(t, c0.On(c0.Player().Controller, func(ctx *actors.Context) {
				for number := range uint32(3) {
					books.Mark(ctx, &pb.Mark{Number: number + 1})
				}
			}))
			require.NoError(t, m.server.On(c0.Player().PlayerState, func(ctx *actors.Context) {
				for _, number := range c.ran {
					books.Mark(ctx, &pb.Mark{Number: uint32(number)})
				}
			}))
			r := verdict(m)
			assert.Equal(t, []int{3, len(c.ran), c.violations}, []int{r.ReliableSent, r.ReliableRun, r.OrderViolations})
			assert.Equal(t, c.passes, !strings.Contains(r.String(), "FAILED"))
			if c.passes {
				assert.NoError(t, r.Err())
			} else {
				assert.ErrorContains(t, r.Err(), "Point: 3 sent")
			}
		})
	}
}

func TestACallToTheWrongPlayerTurnsTheVerdict(t *testing.T) {
	m := &match{clerk: &clerk{ledger: newLedger()}, findings: findings{quiet: true}}
	require.NoError(t, verdict(m).Err())
	m.clerk.ledger.sent(route{hurt, 1, 7})
	m.clerk.ledger.ran(route{hurt, 2, 7}, 1)
	m.clerk.ledger.turnPage() // A new round forgives nothing.
	assert.ErrorContains(t, verdict(m).Err(), "player 1: Hurt: 1 sent, 0 run")
	assert.Contains(t, verdict(m).String(), "FAILED")
}

func TestADifferingReplicaTurnsTheVerdict(t *testing.T) {
	t.Parallel()
	m := finished(t)
	c := m.seats[2].client
	var mate actors.Ref
	require.NoError(t, c.On(c.Player().Pawn, func(ctx *actors.Context) {
		mate = slices.DeleteFunc(pb.NearbyHero(ctx, ctx.Position(), 100), func(h pb.HeroRef) bool { return h.Ref == ctx.Self() })[0].Ref
	}))
	require.NoError(t, c.On(mate, func(ctx *actors.Context) { ctx.SetPosition(actors.Vec3{X: 7}) }))
	m.verify(t.Context(), 2*quietSpell)
	r := verdict(m)
	require.False(t, r.Converged)
	assert.Regexp(t, `client 3: arena.Hero \d+: \(x\)`, r.Err().Error())
}

func TestARestlessServerTurnsTheVerdict(t *testing.T) {
	t.Parallel()
	m := finished(t)
	require.NoError(t, m.server.On(m.seats[0].client.Player().PlayerState, func(ctx *actors.Context) {
		ctx.EveryTicks(1, func(ctx *actors.Context) { ctx.Send(ctx.Self(), &pb.Tally{Kills: 1}) })
	}))
	m.verify(t.Context(), 2*quietSpell)
	assert.ErrorContains(t, verdict(m).Err(), "still changing")
}

func TestARunThatStopsDuringTravelPasses(t *testing.T) {
	t.Parallel()
	m := joined(t, Config{Duration: time.Millisecond, Latency: 400 * time.Millisecond})
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	m.frames(ctx, func() bool {
		_, err := hidden.Get(m.server).Snapshot(m.seats[0].client.Player().ID)
		return err != nil
	})
	require.NoError(t, ctx.Err())
	m.play(t.Context())
	m.verify(t.Context(), patience)
	assert.NoError(t, verdict(m).Err())
	assert.Positive(t, verdict(m).Replicas)
	assert.Subset(t, m.clerk.commentary.take(), []string{"Round 1 begins.", "Everybody is ready, and travels to round 2."})
}

func TestADisconnectTurnsTheVerdict(t *testing.T) {
	t.Parallel()
	m := finished(t)
	id := m.seats[1].client.Player().ID
	require.NoError(t, m.server.Do(func(ctx *actors.Context) { _ = ctx.Kick(id, "go away") }))
	m.verify(t.Context(), patience)
	r := verdict(m)
	assert.Equal(t, 1, r.Disconnects)
	assert.False(t, r.Converged)
	assert.ErrorContains(t, r.Err(), "match 1: client 2: ")
}

func TestAnInterruptBeforePlayClaimsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r, err := Run(ctx, Config{Matches: 2, Duration: time.Hour}, &bytes.Buffer{})
	require.NoError(t, err)
	assert.False(t, r.Converged)
	assert.Zero(t, r.Disconnects)
	assert.ErrorContains(t, r.Err(), "interrupted")
}
