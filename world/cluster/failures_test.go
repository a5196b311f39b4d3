//go:build etcd && unix

package cluster_test

import (
	"maps"
	"net/http"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors/reasons"
)

// awaitListed waits until each node lists just these matches.
func awaitListed(t *testing.T, limit time.Duration, want map[string]string, nodes ...*node) {
	t.Helper()
	eventually(t, limit, "the directory", func() bool {
		for _, n := range nodes {
			if got := n.listed(); got == nil || !maps.Equal(want, got) {
				return false
			}
		}
		return true
	})
}

func without(listed map[string]string, id string) map[string]string {
	listed = maps.Clone(listed)
	delete(listed, id)
	return listed
}

func TestAKilledNodesMatchesAreLostAndNoOthers(t *testing.T) {
	e, nodes := startFleet(t)
	players := playOnEach(nodes)
	before, lost := nodes[0].listed(), players[2].match

	check := pace(t, players[:2]...)
	nodes[2].send(t, syscall.SIGKILL)
	killed := time.Now()
	<-nodes[2].exited
	assert.Contains(t, []string{"node_unreachable", "match_lost"}, nodes[0].do("GET /v1/matches/"+lost, "").Reason)
	for _, m := range nodes[1].must(http.StatusOK, "GET /v1/matches", "").Matches {
		assert.Equal(t, m.ID == lost, m.Unreachable)
	}
	meanwhile := nodes[0].must(http.StatusCreated, "POST /v1/matches", "{}")
	before[meanwhile.ID] = meanwhile.Node
	awaitListed(t, 10*time.Second-time.Since(killed), without(before, lost), nodes[:2]...)
	for _, route := range []string{"GET /v1/matches/" + lost, "POST /v1/matches/" + lost + "/tokens"} {
		a := nodes[1].must(http.StatusGone, route, "")
		assert.Equal(t, "match_lost", a.Reason)
		assert.Contains(t, a.Error, nodes[2].name)
	}
	check()

	// A node that is back within its lease waits for its address, and has still lost them.
	nodes[1].send(t, syscall.SIGKILL)
	<-nodes[1].exited
	reborn := startNodes(t, e, 1, "--cluster", nodes[1].name)[0]
	assert.Equal(t, "match_lost", reborn.must(http.StatusGone, "GET /v1/matches/"+players[1].match, "").Reason)
	awaitFleet(t, nodes[0], reborn)
	nodes[0].join(nodes[0].createOn(reborn, "{}"), "bob")
}

func TestMatchesPlayOnWithoutEtcdAndTheFleetHeals(t *testing.T) {
	e, nodes := startFleet(t)
	players := playOnEach(nodes)
	ending := nodes[0].createOn(nodes[0], "{}")
	before := nodes[0].listed()

	check := pace(t, players...)
	e.send(t, syscall.SIGKILL)
	stopped := time.Now()
	<-e.exited
	refusals := func(limit time.Duration) {
		var asking sync.WaitGroup
		defer asking.Wait()
		for _, route := range []string{"POST /v1/matches", "POST /v1/join-or-create", "GET /v1/matches", "GET /v1/matches/" + players[1].match} {
			asking.Go(func() {
				began := time.Now()
				a := nodes[0].do(route, "")
				assert.Less(t, time.Since(began), limit, route)
				assert.Equal(t, [2]any{http.StatusServiceUnavailable, "directory_unavailable"}, [2]any{a.status, a.Reason}, a.text)
				assert.Contains(t, a.Error, "etcd")
			})
		}
	}
	refusals(4 * time.Second)
	late := spawn(t, troupe, serveArgs(e)...)
	assert.Equal(t, 1, late.exitCode(t))
	assert.Contains(t, late.logged(), "cannot join through etcd at "+e.url)
	time.Sleep(6*time.Second - time.Since(stopped)) // Every lease has run out.
	refusals(time.Second)
	assert.Regexp(t, `troupe_cluster_listed{.*} 0\n`, nodes[0].do("GET /metrics", "").text)
	nodes[0].join(players[0].match, "bob") // A node needs no directory for its own matches.
	nodes[0].must(http.StatusNoContent, "DELETE /v1/matches/"+ending, "")

	e.start(t)
	awaitListed(t, patience, without(before, ending), nodes...)
	time.Sleep(5 * time.Second) // The old leases, which etcd has restored, run out.
	awaitFleet(t, nodes...)
	awaitListed(t, 0, without(before, ending), nodes...)
	assert.Equal(t, "no_match", nodes[1].must(http.StatusNotFound, "GET /v1/matches/"+ending, "").Reason)
	assert.Equal(t, players[0].match, nodes[2].must(http.StatusOK, "POST /v1/join-or-create", `{"player": "bob"}`).ID)
	nodes[1].createOn(nodes[2], "{}")
	check()
}

func TestTheFleetHealsAfterEtcdHasLostItsData(t *testing.T) {
	e, nodes := startFleet(t)
	burst(t, nodes, 6, http.StatusCreated, "POST /v1/matches", func(int) string { return "{}" })
	before := nodes[0].listed()
	e.send(t, syscall.SIGKILL)
	<-e.exited
	e.args = append(e.args, "--data-dir", t.TempDir())
	e.start(t)
	awaitListed(t, patience, before, nodes...)
	nodes = append(nodes, startNodes(t, e, 1)...)
	awaitFleet(t, nodes...)
}

func TestANodePausedPastItsLeaseRejoinsWithItsMatches(t *testing.T) {
	_, nodes := startFleet(t)
	players := playOnEach(nodes)
	before, paused := nodes[0].listed(), players[2]

	check := pace(t, players[:2]...)
	nodes[2].send(t, syscall.SIGSTOP)
	began := time.Now()
	assert.Contains(t, []string{"node_unreachable", "match_lost"}, nodes[0].do("GET /v1/matches/"+paused.match, "").Reason)
	awaitListed(t, patience, without(before, paused.match), nodes[:2]...)
	awaitFleet(t, nodes[:2]...)
	nodes[1].must(http.StatusGone, "GET /v1/matches/"+paused.match, "")
	time.Sleep(5*time.Second - time.Since(began))
	logged := len(nodes[0].logged())
	nodes[2].send(t, syscall.SIGCONT)

	awaitListed(t, patience, before, nodes...)
	awaitFleet(t, nodes...)
	pace(t, paused)()
	nodes[0].join(paused.match, "bob")
	nodes[1].createOn(nodes[2], "{}")
	nodes[2].createOn(nodes[0], "{}")
	assert.NotContains(t, nodes[0].logged()[logged:], "missed a change", "the member list itself takes the node back")
	check()
}

func TestARollingRestartLosesNoMatch(t *testing.T) {
	e, nodes := startFleet(t, "--drain", "25s")
	for i, old := range nodes {
		other := nodes[(i+1)%3]
		id := other.createOn(old, `{"params": {"rounds": 1, "round_seconds": 1.5, "countdown_seconds": 0.1}}`)
		ann := play(t, id, other.must(http.StatusCreated, "POST /v1/matches/"+id+"/tokens", `{"spectator": true}`).Token, nil)

		old.send(t, syscall.SIGTERM)
		eventually(t, patience, "the drain", func() bool { return old.do("GET /readyz", "").Reason == "draining" })
		for _, m := range burst(t, nodes, 6, http.StatusCreated, "POST /v1/matches", func(int) string { return "{}" }) {
			assert.NotEqual(t, old.name, m.Node)
			other.must(http.StatusNoContent, "DELETE /v1/matches/"+m.ID, "")
		}
		bob := other.join(id, "bob") // The round starts with him, and is played out during the drain.
		for _, p := range []*player{ann, bob} {
			err := p.awaitEnd(t)
			require.ErrorIs(t, err, reasons.MatchEnded)
			assert.ErrorContains(t, err, "the last round has been played")
		}
		assert.Zero(t, old.exitCode(t))
		assert.NotRegexp(t, `"level":"(warn|error)"[^\n]*"node":`, old.logged())
		eventually(t, time.Second, "it to leave before its lease runs out", func() bool { return len(other.do("GET /v1/nodes", "").Nodes) == 2 })
		assert.Equal(t, "no_match", other.must(http.StatusNotFound, "GET /v1/matches/"+id, "").Reason)

		nodes[i] = startNodes(t, e, 1, "--drain", "25s", "--cluster", old.name)[0]
		awaitFleet(t, nodes...)
	}
}
