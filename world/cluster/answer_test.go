package cluster

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/client/v3/concurrency"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/examples/arena"
	pb "github.com/troupe-net/troupe/internal/clusterpb"
	"github.com/troupe-net/troupe/internal/hidden"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

func TestAnAbandonedMatchStaysOnlyForOthersWhoHaveTickets(t *testing.T) {
	game, err := arena.Server(nil, arena.Unobserved{})
	require.NoError(t, err)
	h, err := host.New(host.Config{Logger: zap.NewNop(), MaxLoad: limits.None, Games: []host.GameType{{Name: "arena", World: game}}})
	require.NoError(t, err)
	defer func() { assert.NoError(t, h.Close()) }()
	c := &core{host: hidden.Get(h), directory: &directory{}, lister: &lister{wake: make(chan struct{}, 1)}}
	c.directory.session.Store(&concurrency.Session{})

	// abandon gives up on a new match while it waits to be listed, and returns why it then takes nobody.
	abandon := func(party *pb.Party, others ...string) error {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		started := make(chan error, 1)
		go func() { started <- c.start(ctx, &pb.Create{Game: "arena", Party: party}, &pb.Reply{}) }()
		<-c.lister.wake
		matches := h.Matches()
		m := matches[len(matches)-1]
		for _, name := range others {
			_, err := m.Token(name)
			require.NoError(t, err)
		}
		cancel()
		require.ErrorIs(t, <-started, context.Canceled)
		_, err := m.Token("late")
		return err
	}
	for _, party := range []*pb.Party{nil, {Names: []string{"ann"}}} {
		assert.ErrorIs(t, abandon(party), reasons.MatchEnded)
		assert.NoError(t, abandon(party, "bob"))
	}
}
