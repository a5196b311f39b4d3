package arena

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

func TestJoinOrCreatePassesOverAnArenaWhileItIsFull(t *testing.T) {
	server, err := Server(&pb.Params{TeamSize: 1}, Unobserved{})
	require.NoError(t, err)
	h, err := host.New(host.Config{Logger: zap.NewNop(), MaxLoad: limits.None, Games: []host.GameType{{Name: "arena", World: server}}})
	require.NoError(t, err)
	defer func() { assert.NoError(t, h.Close()) }()
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	enter := func(name string) (*host.Match, *client.Client) {
		m, ticket, err := h.JoinOrCreate("arena", host.MatchOptions{MaxPlayers: 1}, name)
		require.NoError(t, err)
		config, err := Client(nil, Unobserved{})
		require.NoError(t, err)
		c, err := client.Dial(ctx, ticket.Token, config)
		require.NoError(t, err, name)
		for t.Cleanup(c.Close); c.Player().Controller == 0; time.Sleep(2 * time.Millisecond) {
			require.NoError(t, c.Update())
		}
		return m, c
	}
	first, ann := enter("ann")
	second, _ := enter("bob")
	assert.NotSame(t, first, second)

	ann.Close()
	require.Eventually(t, func() bool {
		players, _ := first.Players()
		return len(players) == 2 && players[0].Bot // Bots have her seat again.
	}, limit, 2*time.Millisecond)
	again, _ := enter("cat")
	assert.Same(t, first, again)
}
