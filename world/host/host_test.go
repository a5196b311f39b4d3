package host_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/internal/sched"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
)

func TestMatchesShareOnePortAndNothingElse(t *testing.T) {
	for _, portable := range []bool{false, true} {
		t.Run(fmt.Sprint("portable=", portable), func(t *testing.T) {
			t.Parallel()
			h := listen(t, host.Config{PortableSocket: portable})
			var guests []*guest
			var started []*host.Match
			for i, config := range []world.Config{{}, {TickRate: 60}, {Scheduler: world.Parallel}} {
				m := start(t, h, config)
				started, guests = append(started, m.Match), append(guests, m.joinWith(m.token(fmt.Sprint("player ", i)), client.Config{Manual: i == 2}))
				assert.Same(t, m.Match, h.Match(m.ID()))
			}
			for i, g := range guests {
				g.exchange(fmt.Sprint("in match ", i))
			}
			for i, g := range guests {
				assert.Equal(t, []string{"begin", fmt.Sprint("in match ", i)}, g.Ran(g.pawn))
				require.NoError(t, g.match.Do(func(ctx *actors.Context) {
					if players := ctx.Players(); assert.Len(t, players, 1) {
						assert.Equal(t, fmt.Sprint("player ", i), players[0].Name)
					}
				}))
			}
			assert.Equal(t, started, h.Matches())
			stats := h.Stats()
			assert.Equal(t, [2]int{3, 3}, [2]int{stats.Matches, stats.Connections})
			assert.Greater(t, stats.WireBytesSent, stats.PayloadBytesSent)

			started[0].End("first to finish")
			assert.ErrorContains(t, guests[0].whyEnded(), "first to finish")
			<-started[0].Done()
			assert.Nil(t, h.Match(started[0].ID()))
			assert.Equal(t, started[1:], h.Matches())
			guests[1].exchange("afterwards")
		})
	}
}

func TestD3_AFullMatchSaysSoAndAdmitsAgainOnceAPlayerLeaves(t *testing.T) {
	t.Parallel()
	h := listen(t, host.Config{})
	m := start(t, h, world.Config{Limits: world.Limits{Connections: 1}})
	ann := m.join("ann")
	_, err := dial(t.Context(), m.token("bob"), client.Config{})
	assert.ErrorIs(t, err, reasons.MatchFull)
	assert.EqualValues(t, 1, h.Stats().Drops[reasons.MatchFull])
	ann.exchange("undisturbed")
	ann.Close()
	assert.ErrorIs(t, m.whyLeft("ann"), reasons.Left)
	m.join("bob").exchange("admitted")
}

func TestD4_TheHostsWatchdogKeepsEveryMatchGoingPastABlockedActor(t *testing.T) {
	t.Parallel()
	h := listen(t, host.Config{})
	m := start(t, h, world.Config{Limits: world.Limits{Handler: 500 * time.Millisecond}})
	ann, bob := m.join("ann"), start(t, h, world.Config{}).join("bob")
	gate := make(chan struct{})
	defer close(gate)
	require.NoError(t, m.On(ann.Player().Controller, func(ctx *actors.Context) { ctx.AfterTicks(1, func(*actors.Context) { <-gate }) }))
	eventually(t, "the overrun", func() bool { return h.Stats().Drops[reasons.Overrun] > 0 })
	ann.exchange("in the same match")
	bob.exchange("in another")
	require.NoError(t, h.Close())
	assert.ErrorIs(t, ann.whyEnded(), reasons.HostStopped)
}

func TestD4_AStalledMatchEndsAloneAndDoesNotHoldUpClose(t *testing.T) {
	t.Parallel()
	h := listen(t, host.Config{})
	var hang atomic.Bool
	gate := make(chan struct{})
	defer close(gate)
	m := start(t, h, world.Config{Limits: world.Limits{Stall: 2 * time.Second}, OnTick: func(world.TickReport) {
		if hang.Load() {
			<-gate
		}
	}})
	ann, bob := m.join("ann"), start(t, h, world.Config{}).join("bob")
	hang.Store(true)
	require.NoError(t, ann.On(ann.pawn, func(ctx *actors.Context) { assert.NoError(t, delivery.Self(ctx).UpReliable(ctx, &delivery.Note{})) }))
	assert.ErrorIs(t, ann.whyEnded(), reasons.MatchStalled)
	bob.exchange("in another match")
	assert.NoError(t, h.Close())
}

func TestD5_BothEndsOfARealSocketCanEmulateABadNetwork(t *testing.T) {
	bad := emulate.Conditions{Loss: 0.1, Duplicate: 1, Reorder: 0.1, Delay: 20 * time.Millisecond, Jitter: 5 * time.Millisecond}
	network := emulate.Config{Up: bad, Down: bad, Seed: 5}
	for name, c := range map[string]struct{ host, client emulate.Config }{"host": {host: network}, "client": {client: network}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := start(t, listen(t, host.Config{Network: c.host}), world.Config{})
			g := m.joinWith(m.token("ann"), client.Config{Network: c.client})
			for i := range 3 {
				g.exchange(fmt.Sprint("call ", i))
			}
			assert.Positive(t, g.Drops()[reasons.Duplicate])
			assert.Positive(t, m.Drops()[reasons.Duplicate])
			m.End("over")
			assert.ErrorIs(t, g.whyEnded(), reasons.MatchEnded, "the reason crosses the emulated network too")
		})
	}
}

func TestAHostRunsOnASuppliedActorSystemAndLeavesItRunning(t *testing.T) {
	t.Parallel()
	system := sched.NewSystem(zap.NewNop())
	defer system.Shutdown()
	echo := system.Root.Spawn(actor.PropsFromFunc(func(ctx actor.Context) {
		if text, ok := ctx.Message().(string); ok {
			ctx.Respond(text)
		}
	}))
	processes := func() (n int) {
		for _, shard := range system.ProcessRegistry.LocalPIDs.LocalPIDs {
			n += shard.Count()
		}
		return n
	}
	before := processes()
	h := listen(t, host.Config{System: system})
	start(t, h, world.Config{}).join("ann").exchange("hello")
	assert.GreaterOrEqual(t, processes(), before+5, "the world, its mode, and a connection, controller and pawn")

	require.NoError(t, h.Close())
	eventually(t, "the match's actors to stop", func() bool { return processes() == before })
	assert.False(t, system.IsStopped())
	answer, err := system.Root.RequestFuture(echo, "still here", patience).Result()
	require.NoError(t, err)
	assert.Equal(t, "still here", answer)
}

func TestClosingAHostTellsItsClientsAndLeavesNoGoroutine(t *testing.T) {
	others := goleak.IgnoreCurrent()
	h := listen(t, host.Config{})
	var guests []*guest
	for _, scheduler := range []world.Scheduler{world.Batched, world.Parallel} {
		m := start(t, h, world.Config{Scheduler: scheduler})
		guests = append(guests, m.join("ann"), m.join("bob"))
		require.NoError(t, m.On(guests[len(guests)-1].pawn, func(ctx *actors.Context) { ctx.SetTicking(true) }))
	}
	require.NoError(t, h.Close())
	for _, g := range guests {
		assert.ErrorIs(t, g.whyEnded(), reasons.HostStopped)
		assert.ErrorIs(t, g.match.Err(), reasons.HostStopped)
		assert.ErrorIs(t, g.match.whyLeft("ann"), reasons.HostStopped)
		assert.Len(t, g.match.Ran(g.pawn, "end:host_stopped"), 1)
	}
	_, err := h.Start(world.Config{Game: guests[0].Game()})
	assert.ErrorIs(t, err, reasons.HostStopped)
	_, err = guests[0].match.Token("late")
	assert.ErrorIs(t, err, reasons.HostStopped)
	goleak.VerifyNone(t, others)
}

func TestBadInputIsRefusedWithItsFix(t *testing.T) {
	t.Parallel()
	_, err := host.New(host.Config{TokenLifetime: -1})
	assert.ErrorContains(t, err, "TokenLifetime")
	_, err = host.New(host.Config{Network: emulate.Config{Down: emulate.Conditions{Loss: 5}}})
	assert.ErrorContains(t, err, "from 0 to 1")

	h := listen(t, host.Config{})
	_, err = host.New(host.Config{UDP: h.Addr().String()})
	assert.ErrorContains(t, err, h.Addr().String())
	_, err = h.Start(world.Config{})
	assert.ErrorContains(t, err, "set Game")
	assert.Empty(t, h.Matches())
	assert.Nil(t, h.Match("no id"))

	m := start(t, h, world.Config{})
	for _, name := range []string{strings.Repeat("x", 129), "\xff"} {
		_, err = m.Token(name)
		assert.ErrorContains(t, err, "UTF-8 of at most 128")
	}
	longest := strings.Repeat("é", 64)
	m.join(longest).Close()
	assert.ErrorIs(t, m.whyLeft(longest), reasons.Left)
}
