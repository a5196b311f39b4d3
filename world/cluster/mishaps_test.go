//go:build etcd && unix

package cluster_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/examples/arena"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/cluster"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

// embedNode runs a node in this process, with a match that is its host's only one if full.
func embedNode(t *testing.T, e *etcd, seats int, full bool) (*host.Host, *host.Match, *cluster.Node) {
	game, err := arena.Server(nil, arena.Unobserved{})
	require.NoError(t, err)
	game.MaxPlayers = seats
	config := host.Config{Logger: zap.NewNop(), MaxLoad: limits.None, MaxMatches: 20, Games: []host.GameType{{Name: "arena", World: game}}}
	if full {
		config.MaxMatches = 1
	}
	h, err := host.New(config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, h.Close()) })
	m, err := h.Start(game)
	require.NoError(t, err)
	n, err := cluster.Join(t.Context(), h, cluster.Config{Etcd: []string{e.url}, Addr: "127.0.0.1:0"})
	require.NoError(t, err)
	t.Cleanup(func() { _ = n.Close() }) // etcd may have gone first.
	return h, m, n
}

func TestASecondJoinLeavesTheHostsMatchesListed(t *testing.T) {
	e := startEtcd(t, "http")
	h, m, n := embedNode(t, e, 2, false)
	_, err := cluster.Join(t.Context(), h, cluster.Config{Etcd: []string{e.url}, Addr: "127.0.0.1:0"})
	require.ErrorContains(t, err, "already the node")
	listed, err := n.Matches(t.Context())
	require.NoError(t, err)
	require.Len(t, listed, 1)
	assert.Equal(t, m.ID(), listed[0].ID)
	assert.NoError(t, n.Close())
}

func TestASecondNodeOfOneAddressIsRefused(t *testing.T) {
	e := startEtcd(t, "http")
	first := startNodes(t, e, 1)[0]
	ann := first.must(http.StatusOK, "POST /v1/join-or-create", `{"player": "ann"}`)
	twin := spawn(t, troupe, serveArgs(e, "--cluster-advertise", first.name)...)
	assert.Equal(t, 1, twin.exitCode(t))
	assert.Contains(t, twin.logged(), "cannot join as "+first.name+": another node")
	assert.Equal(t, ann.ID, first.must(http.StatusOK, "POST /v1/join-or-create", `{"player": "bob"}`).ID)
}

// Nodes differ so during a rolling restart that changes the game's seats.
func TestAPartyTooLargeForTheChosenNodeIsRefusedOnce(t *testing.T) {
	e := startEtcd(t, "http")
	small, _, back := embedNode(t, e, 2, false)
	_, _, front := embedNode(t, e, 4, true)
	eventually(t, patience, "a match on the other node", func() bool {
		_, err := front.Create(t.Context(), "", host.MatchOptions{Pool: "other"})
		return err == nil
	})
	_, err := front.JoinOrCreate(t.Context(), "", host.MatchOptions{}, "ann", world.WithGuests("amy", "abe"))
	require.ErrorIs(t, err, reasons.MatchFull)
	eventually(t, 5*time.Second, "the match that nobody can use to end", func() bool { return len(small.Matches()) == 2 })
	assert.NoError(t, front.Close())
	assert.NoError(t, back.Close())
}

const lockKeys = "/troupe/default/locks/"

func (e *etcd) connect(t *testing.T) *clientv3.Client {
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{e.url}, Logger: zap.NewNop()})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, client.Close()) })
	return client
}

func TestCallersThatGiveUpLeaveNoLocks(t *testing.T) {
	e := startEtcd(t, "http")
	_, _, n := embedNode(t, e, 2, true)
	var asking sync.WaitGroup
	for caller := range 8 {
		asking.Go(func() {
			for i := range 100 {
				ctx, cancel := context.WithCancel(t.Context())
				time.AfterFunc(time.Duration(i)*5*time.Microsecond, cancel)
				_, err := n.JoinOrCreate(ctx, "", host.MatchOptions{}, fmt.Sprint(caller, "-", i))
				assert.Error(t, err)
				time.Sleep(time.Millisecond)
			}
		})
	}
	asking.Wait()
	client := e.connect(t)
	eventually(t, 2*time.Second, "the locks to go, sooner than they are swept", func() bool {
		locks, err := client.Get(t.Context(), lockKeys, clientv3.WithPrefix(), clientv3.WithCountOnly())
		require.NoError(t, err)
		return locks.Count == 0
	})
	assert.NoError(t, n.Close())
}

// A write that has timed out may take effect after the delete that was to undo it.
func TestALockThatNoRequestHoldsIsReleased(t *testing.T) {
	e, nodes := startFleet(t)
	client := e.connect(t)
	locks := client.Watch(t.Context(), lockKeys, clientv3.WithPrefix(), clientv3.WithRev(1))
	nodes[0].must(http.StatusOK, "POST /v1/join-or-create", `{"player": "ann", "max_players": 1}`)
	var events []*clientv3.Event
	for len(events) < 4 { // The player's lock and the pool's come and go.
		events = append(events, (<-locks).Events...)
	}
	for _, taken := range events[:2] {
		_, err := client.Put(t.Context(), string(taken.Kv.Key), "", clientv3.WithLease(clientv3.LeaseID(taken.Kv.Lease)))
		require.NoError(t, err)
	}
	nodes[1].must(http.StatusOK, "POST /v1/join-or-create", `{"player": "bob"}`)
	nodes[2].must(http.StatusOK, "POST /v1/join-or-create", `{"player": "ann"}`)
}

// Unlike one that was killed, it refuses no connection and ends no stream.
func TestAFrozenEtcdHoldsUpNoTickAndNoExit(t *testing.T) {
	e, nodes := startFleet(t, "--drain", "none")
	players := playOnEach(nodes)
	before := nodes[0].listed()

	check := pace(t, players[:2]...)
	e.send(t, syscall.SIGSTOP)
	began := time.Now()
	nodes[2].send(t, syscall.SIGTERM)
	assert.Equal(t, "directory_unavailable", nodes[0].must(http.StatusServiceUnavailable, "POST /v1/join-or-create", "").Reason)
	assert.Less(t, time.Since(began), 4*time.Second)
	assert.Zero(t, nodes[2].exitCode(t))
	assert.Less(t, time.Since(began), 10*time.Second)
	e.send(t, syscall.SIGCONT)

	awaitListed(t, patience, without(before, players[2].match), nodes[:2]...)
	awaitFleet(t, nodes[:2]...)
	assert.Equal(t, players[0].match, nodes[1].must(http.StatusOK, "POST /v1/join-or-create", `{"player": "ann"}`).ID)
	check()
}
