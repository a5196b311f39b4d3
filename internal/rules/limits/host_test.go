package limits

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
	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/hidden"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
)

// hostedRate is a tick rate at which a test in real time is soon over, and its players keep within the limits.
const hostedRate = 120

// hosted returns a stage whose matches share a host on a loopback port. All clients need tokens.
func hosted(t *testing.T, limits world.Limits) *stage {
	// A busy machine must look like neither overload nor a blocked actor.
	limits.Handler, limits.Stall = time.Minute, time.Minute
	core, logs := observer.New(zap.InfoLevel)
	h, err := host.New(host.Config{Logger: zap.New(core), MaxLoad: -1})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, h.Close()) })
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)

	game := newGame(t)
	token := func(m *host.Match, name string) []byte {
		token, err := m.Token(name)
		require.NoError(t, err)
		return token
	}
	start := func(name string) (*host.Match, *player) {
		m, err := h.Start(world.Config{Game: game, TickRate: hostedRate, Limits: limits})
		require.NoError(t, err)
		c, err := client.Dial(ctx, token(m, name), client.Config{Game: game, Logger: zap.NewNop()})
		require.NoError(t, err)
		t.Cleanup(c.Close)
		return m, &player{Client: c, world: hidden.Get(m)}
	}
	home, ann := start("ann")
	_, neighbour := start("nell")
	s := &stage{t: t, World: hidden.Get(home), logs: logs}
	s.advance = func() {
		time.Sleep(time.Second / hostedRate)
		require.NoError(t, ann.Update())
		require.NoError(t, neighbour.Update())
	}
	s.dial = func(name string) transport.Conn {
		conn, err := netcode.Dial(ctx, token(home, name), netcode.DialConfig{})
		require.NoError(t, err)
		return conn
	}
	s.begin(ann, neighbour)
	return s
}

func TestAHostClosesARogueWithAValidTokenAndKeepsNothingOfIt(t *testing.T) {
	for name, c := range map[string]struct {
		limits world.Limits
		abuse  abuse
		reason actors.Reason
		text   string
	}{
		"it floods calls":       {world.Limits{}, floodCalls(4, 60, true, nil), reasons.RateLimited, "UpCallsPerSecond"},
		"it floods bytes":       {world.Limits{}, floodCalls(30, 1, true, note(1000)), reasons.RateLimited, "UpBytesPerSecond"},
		"it never acknowledges": {world.Limits{}, ignoreCalls(500, note(300)), reasons.ReliableOverflow, "4097 reliable calls"},
		"its pieces never complete": {
			unpaced(), hoard{item: unfinished(2, 0), perPacket: 80, spread: true}.at(4000), reasons.ProtocolViolation, "HeldBytes",
		},
		"it never fills a gap": {unpaced(), hoard{item: early([]byte{0x10, 2}), perPacket: 60}.at(4000), reasons.ProtocolViolation, "HeldBytes"},
	} {
		t.Run(name, func(t *testing.T) {
			s := hosted(t, c.limits)
			rounds := s.flat(2, func() {
				r := s.intrude("eve")
				r.persist(c.reason, c.text, c.abuse(r))
				s.converge(s.ann, s.neighbour)
			})
			assert.EqualValues(t, rounds, s.Drops()[c.reason])
		})
	}
}
