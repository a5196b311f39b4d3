package world_test

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/internal/wirepb"
	"github.com/troupe-net/troupe/world"
)

// restamper is a client's end of a connection, which gives its packets a tick of its own choice.
type restamper struct {
	transport.Conn
	t *testing.T
	// tick is 0 while packets keep theirs.
	tick atomic.Uint64
}

func (r *restamper) Send(data []byte) {
	if tick := r.tick.Load(); tick != 0 {
		var p wirepb.Packet
		assert.NoError(r.t, proto.Unmarshal(data, &p))
		p.Tick = tick
		data, _ = proto.Marshal(&p) // It was just parsed.
	}
	r.Conn.Send(data)
}

func TestT2_AnEarlyCallIsHeldWithWhatFollowsItOnItsChannelUpToTheLead(t *testing.T) {
	perform(t, world.Batched, func(t *testing.T, s *stage) {
		m := s.start(world.Config{})
		near, far := transport.Pipe()
		conn := &restamper{Conn: far, t: t}
		g, other := m.joinOn(near, conn, "ann"), m.thing()
		m.on(other, func(ctx *actors.Context, _ *delivery.Puppet) { assert.NoError(t, ctx.SetOwner(g.pawn)) })
		s.tick(2)
		// call sends a call stamped some ticks after the one in which the server reads it.
		call := func(thing actors.Ref, label string, ahead uint64) (stamp uint64) {
			stamp = m.driver.Wait() + 2 + ahead
			require.NoError(t, g.On(thing, func(ctx *actors.Context) {
				assert.NoError(t, delivery.Self(ctx).Up(ctx, &delivery.Note{Label: label}))
			}))
			s.pulse()
			conn.tick.Store(stamp)
			s.update()
			conn.tick.Store(0)
			return stamp
		}
		m.Forget()
		early := call(g.pawn, "early", rate)
		call(g.pawn, "stamped before it", 1)
		elsewhere := call(other, "on another channel", 1)
		s.tick(2 * rate)
		require.NoError(t, g.Err())
		assert.Equal(t, []delivery.Event{{Actor: g.pawn, Tick: early, What: "early"}, {Actor: g.pawn, Tick: early, What: "stamped before it"}}, m.Events(g.pawn))
		assert.Equal(t, []delivery.Event{{Actor: other, Tick: elsewhere, What: "on another channel"}}, m.Events(other))

		call(g.pawn, "past the lead", rate+1)
		s.tick(2 * rate)
		assert.ErrorIs(t, g.Err(), reasons.ProtocolViolation)
		assert.Empty(t, m.Ran(g.pawn, "past the lead"))
	})
}
