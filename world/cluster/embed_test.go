//go:build etcd && unix

package cluster_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/examples/arena"
	"github.com/troupe-net/troupe/examples/arena/arenapb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/cluster"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

func TestAnEmbedderUsesTheFleetFromGo(t *testing.T) {
	ctx, e := t.Context(), startEtcd(t, "http")
	running := goleak.IgnoreCurrent()
	game, err := arena.Server(nil, arena.Unobserved{})
	require.NoError(t, err)
	var joined sync.Map
	embed := func(name string, mostMatches int) (*host.Host, *cluster.Node) {
		h, err := host.New(host.Config{
			Logger: zap.NewNop(), MaxLoad: limits.None, MaxMatches: mostMatches,
			Games:  []host.GameType{{Name: "arena", World: game, CheckParams: func(p actors.Message) error { return arena.CheckParams(p.(*arenapb.Params)) }}},
			OnJoin: func(_ context.Context, _ *host.Match, p actors.Player) { joined.Store(p.Name, p) },
		})
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, h.Close()) })
		if mostMatches > 0 {
			_, err = h.Start(game)
			require.NoError(t, err)
		}
		n, err := cluster.Join(ctx, h, cluster.Config{Etcd: []string{e.url}, Addr: "127.0.0.1:0", Name: name})
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, n.Close()) })
		return h, n
	}
	owner, back := embed("game", 0)
	full, front := embed("game", 1)
	third, apart := embed("game2", 0)
	_, err = cluster.Join(ctx, third, cluster.Config{Etcd: []string{e.url}, Addr: back.Addr()})
	assert.ErrorContains(t, err, "cannot listen on "+back.Addr())
	_, err = cluster.Join(ctx, owner, cluster.Config{Etcd: []string{e.url}, Addr: "127.0.0.1:0"})
	assert.ErrorContains(t, err, "already the node "+back.Addr())

	m, err := front.Create(ctx, "", host.MatchOptions{Pool: "eu", MaxPlayers: 2, Params: &arenapb.Params{TeamSize: 2}})
	require.NoError(t, err)
	assert.Equal(t, cluster.Match{ID: m.ID, Node: back.Addr(), Game: "arena", Pool: "eu", Started: m.Started, TickRate: 30, MaxPlayers: 2, Joinable: true, Actors: m.Actors}, m)
	eventually(t, patience, "the bots that the parameters ask for", func() bool { bots, _ := owner.Match(m.ID).Players(); return len(bots) == 4 })
	_, err = front.Create(ctx, "chess", host.MatchOptions{})
	assert.ErrorContains(t, err, "no game type")
	_, err = front.Create(ctx, "", host.MatchOptions{Pool: "\xff"})
	assert.ErrorContains(t, err, "make it UTF-8")

	ticket, err := front.JoinOrCreate(ctx, "arena", host.MatchOptions{Pool: "eu"}, "ann", world.WithGuests("amy"))
	require.NoError(t, err)
	assert.Equal(t, [2]string{m.ID, "ann"}, [2]string{ticket.ID, ticket.Player})
	_, err = front.Ticket(ctx, m.ID, "bob")
	assert.ErrorIs(t, err, reasons.MatchFull)
	ticket, err = front.Ticket(ctx, m.ID, "bob", world.AsSpectator(), world.WithJoinData(&arenapb.Record{Nickname: "Bob"}))
	require.NoError(t, err)
	bob := play(t, m.ID, ticket.Token, nil)
	eventually(t, patience, "a spectator", func() bool { p, ok := joined.Load("bob"); return ok && p.(actors.Player).Spectator })
	recorded := httptest.NewRecorder()
	front.Handler("").ServeHTTP(recorded, httptest.NewRequest(http.MethodGet, "/v1/matches/"+m.ID, nil))
	assert.Contains(t, recorded.Body.String(), `"player":"bob"`)

	own, err := owner.Start(game)
	require.NoError(t, err)
	ids := func(n *cluster.Node) (ids []string) {
		matches, err := n.Matches(ctx)
		require.NoError(t, err)
		for _, m := range matches {
			ids = append(ids, m.ID)
		}
		return ids
	}
	eventually(t, patience, "a match that the host started", func() bool { return len(ids(front)) == 3 })
	assert.Equal(t, []string{full.Matches()[0].ID(), m.ID, own.ID()}, ids(front))
	assert.Empty(t, ids(apart))

	require.NoError(t, front.End(ctx, m.ID, "100% over & out"))
	assert.ErrorContains(t, bob.awaitEnd(t), "100% over & out")
	_, err = front.Match(ctx, m.ID)
	assert.ErrorIs(t, err, cluster.NoMatch)
	assert.ErrorIs(t, front.End(ctx, m.ID, ""), cluster.NoMatch)
	found, err := front.Match(ctx, own.ID())
	require.NoError(t, err)
	assert.Equal(t, back.Addr(), found.Node)

	require.NoError(t, back.Close())
	assert.NoError(t, own.Err(), "the host goes on alone")
	assert.Len(t, ids(front), 1)
	_, err = back.Matches(ctx)
	assert.ErrorIs(t, err, reasons.HostStopped)

	for _, open := range []interface{ Close() error }{front, apart, owner, full, third} {
		require.NoError(t, open.Close())
	}
	for deadline := time.Now().Add(patience); goleak.Find(running) != nil && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond) // The provider and a failed dial each sleep before they look.
	}
	goleak.VerifyNone(t, running)
}
