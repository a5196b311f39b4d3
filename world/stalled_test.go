package world_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/world"
)

func TestV5_WhileAFrameLoopHangsTheBackgroundKeepsTheConnection(t *testing.T) {
	perform(t, world.Batched, func(t *testing.T, s *stage) {
		// With no acknowledgements, this limit would be passed in a second.
		m := s.start(world.Config{Limits: world.Limits{ReliableCalls: rate}})
		g := m.join("ann")
		g.stalled = true
		var labels []string
		const ticks = 30 * rate
		for n := range int64(ticks) {
			labels = append(labels, fmt.Sprint("call ", n))
			m.on(g.pawn, func(ctx *actors.Context, p *delivery.Puppet) {
				p.State.N = n + 1
				assert.NoError(t, p.DownReliable(ctx, &delivery.Note{Label: labels[n]}))
				assert.NoError(t, p.Down(ctx, &delivery.Note{Label: "effect"}))
			})
			s.tick(1)
		}
		assert.Equal(t, []string{"begin"}, g.Ran(g.pawn), "callbacks run only in Update")
		g.stalled = false
		s.tick(1)
		require.NoError(t, g.Err())
		assert.Equal(t, labels, g.Ran(g.pawn, labels...))
		assert.EqualValues(t, ticks, g.state(g.pawn).N)
		assert.Less(t, len(g.Ran(g.pawn)), ticks+rate, "state coalesces, and unreliable calls are dropped")
		assert.EqualValues(t, ticks, len(g.Ran(g.pawn, "effect"))+int(g.Drops()[reasons.ClientStalled]))

		require.NoError(t, g.On(g.pawn, func(ctx *actors.Context) {
			assert.NoError(t, delivery.Self(ctx).SendInput(ctx, &delivery.Stick{}))
		}))
		s.tick(10)
		assert.Len(t, m.Ran(g.pawn, "input"), 1, "its clock has jumped to the present")
	})
}

func TestV5_AHungFrameLoopPausesReliableCallsInsteadOfFillingMemory(t *testing.T) {
	perform(t, world.Batched, func(t *testing.T, s *stage) {
		const held, calls = 64 << 10, 300
		m := s.start(world.Config{Limits: world.Limits{HeldBytes: held, StateBytes: held / 2, CallBytes: held / 2}})
		g := m.join("ann")
		g.stalled = true
		for range calls {
			m.on(g.pawn, func(ctx *actors.Context, p *delivery.Puppet) {
				assert.NoError(t, p.DownReliable(ctx, &delivery.Note{Label: "call", Padding: make([]byte, 1000)}))
			})
			s.tick(1)
		}
		assert.Less(t, g.Stats().BytesReceived, uint64(held))
		g.stalled = false
		s.tick(5 * rate)
		assert.Len(t, g.Ran(g.pawn, "call"), calls)
	})
}

func TestD3_AHungFrameLoopLearnsWhyItsConnectionEnded(t *testing.T) {
	perform(t, world.Batched, func(t *testing.T, s *stage) {
		m := s.start(world.Config{})
		g := m.join("ann")
		g.stalled = true
		m.on(g.pawn, func(ctx *actors.Context, p *delivery.Puppet) {
			assert.NoError(t, p.DownReliable(ctx, &delivery.Note{Label: "last words"}))
			assert.NoError(t, ctx.Kick(g.Player().ID, "idle"))
		})
		s.tick(20 * rate)
		assert.ErrorIs(t, g.Update(), reasons.Kicked)
		assert.Equal(t, []string{"begin", "last words", "end:kicked"}, g.Ran(g.pawn))
	})
}

func TestD3_AHandshakeThatNeverEndsTimesOutAndFreesItsPlace(t *testing.T) {
	perform(t, world.Batched, func(t *testing.T, s *stage) {
		left := make(chan error, 2)
		s.onLeave = func(_ actors.Player, why error) { left <- why }
		m := s.start(world.Config{Limits: world.Limits{Connections: 1}})
		near, far := transport.Pipe()
		_, err := m.Connect(near, "mute")
		require.NoError(t, err)
		s.tick(11 * rate)
		require.Len(t, left, 1)
		assert.ErrorIs(t, <-left, reasons.Timeout)
		assert.ErrorIs(t, far.Err(), transport.ErrPeerClosed)
		assert.NoError(t, m.join("ann").Err())
	})
}
