//go:build etcd && unix

package cluster_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/websocket"
	"github.com/troupe-net/troupe/connection/webtransport"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/cluster"
)

// burst makes requests at once, through each node in turn.
func burst(t *testing.T, nodes []*node, count, status int, route string, body func(i int) string) []answer {
	t.Helper()
	answers := make([]answer, count)
	var asking sync.WaitGroup
	for i := range answers {
		asking.Go(func() { answers[i] = nodes[i%len(nodes)].do(route, "%s", body(i)) })
	}
	asking.Wait()
	for _, a := range answers {
		require.Equal(t, status, a.status, a.text)
	}
	return answers
}

func TestABurstSpreadsAndAJoiningNodeMovesNothing(t *testing.T) {
	e, nodes := startFleet(t)
	placed, counts := map[string]string{}, map[string]int{}
	var players []*player
	for i, m := range burst(t, nodes, 30, http.StatusCreated, "POST /v1/matches", func(int) string { return lively }) {
		placed[m.ID] = m.Node
		counts[m.Node]++
		players = append(players, nodes[i%3].join(m.ID, "ann"))
	}
	t.Log("matches by node:", counts)
	for _, n := range nodes {
		assert.InDelta(t, 10, counts[n.name], 7, "the matches of %s", n.name) // Each 1% between their loads moves a match.
	}

	check := pace(t, players...)
	nodes = append(nodes, startNodes(t, e, 1)...)
	awaitFleet(t, nodes...)
	check()
	for _, n := range nodes {
		assert.Equal(t, placed, n.listed())
	}
	for _, m := range nodes[3].must(http.StatusOK, "GET /v1/matches", "").Matches {
		assert.Equal(t, 1, m.Connections)
	}
	assert.Equal(t, nodes[3].name, nodes[0].must(http.StatusCreated, "POST /v1/matches", "{}").Node, "the idle node has the most headroom")
}

func TestJoinOrCreateIsAtomicAcrossNodes(t *testing.T) {
	_, nodes := startFleet(t)
	seats := func(answers []answer) map[string]int {
		taken := map[string]int{}
		for _, a := range answers {
			taken[a.ID]++
		}
		return taken
	}
	everybody := func(i int) string { return fmt.Sprintf(`{"player": "p%d", "max_players": 4, "pool": "eu/west"}`, i) }
	first := burst(t, nodes, 100, http.StatusOK, "POST /v1/join-or-create", everybody)
	taken, hosts := seats(first), map[string]bool{}
	assert.Len(t, taken, 25, "no more matches start than are needed")
	for _, m := range nodes[0].must(http.StatusOK, "GET /v1/matches", "").Matches {
		assert.Equal(t, [2]int{4, 4}, [2]int{taken[m.ID], m.SeatsTaken})
		hosts[m.Node] = true
	}
	assert.Len(t, hosts, 3)

	for i, again := range burst(t, slices.Concat(nodes[1:], nodes[:1]), 100, http.StatusOK, "POST /v1/join-or-create", everybody) {
		assert.Equal(t, first[i].ID, again.ID, "a player gets its own match back through another node")
	}
	alone := burst(t, nodes, 30, http.StatusOK, "POST /v1/join-or-create", func(int) string { return `{"player": "p0", "max_players": 1, "pool": "eu"}` })
	assert.Len(t, seats(alone), 1, "one player is seated once")
	assert.Len(t, nodes[2].listed(), 26)
	assert.Equal(t, "match_full", nodes[1].must(http.StatusConflict, "POST /v1/join-or-create", `{"guests": ["a", "b"], "max_players": 2}`).Reason)
}

func TestAnyNodeAnswersForAnyMatch(t *testing.T) {
	_, nodes := startFleet(t, "--open-join")
	front, owner := nodes[0], nodes[1]
	id := front.createOn(owner, `{"max_players": 3, "pool": "guest:p", "params": {"team_size": 1}}`)
	match := "/v1/matches/" + id
	ticket := func(player string) answer {
		return front.must(http.StatusCreated, "POST "+match+"/tokens", `{"player": %q}`, player)
	}

	ann, bob, cat := ticket("ann"), ticket("bob"), ticket("cat")
	assert.Equal(t, strings.Replace(owner.url, "http", "ws", 1)+"/v1/websocket", bob.WebSocketURL)
	players := []*player{
		play(t, id, ann.Token, nil),
		play(t, id, bob.Token, func(c *client.Config) { c.Dial = websocket.Dialer{URL: bob.WebSocketURL}.Dial }),
		play(t, id, cat.Token, func(c *client.Config) {
			c.Dial = webtransport.Dialer{URL: cat.WebTransportURL, CertificateHashes: cat.CertificateHashes}.Dial
		}),
	}
	for _, transport := range []string{"udp", "websocket", "webtransport"} {
		assert.Contains(t, owner.do("GET /metrics", "").text, `transport="`+transport+`"} 1`)
		assert.Contains(t, front.do("GET /metrics", "").text, `transport="`+transport+`"} 0`)
	}
	assert.Regexp(t, `troupe_cluster_nodes{.*} 3\n`, front.do("GET /metrics", "").text)

	described := front.must(http.StatusOK, "GET "+match, "")
	assert.Equal(t, owner.name, described.Node)
	assert.Contains(t, described.Players, struct{ Player string }{"cat"})
	assert.Equal(t, "match_full", front.must(http.StatusConflict, "POST "+match+"/tokens", `{"player": "dan"}`).Reason)
	assert.Contains(t, front.must(http.StatusBadRequest, "POST "+match+"/tokens", `{"playr": "dan"}`).Error, "playr")
	front.must(http.StatusRequestEntityTooLarge, "POST "+match+"/tokens", "%s", strings.Repeat(" ", 1<<20+1))
	assert.Contains(t, front.must(http.StatusBadRequest, "POST /v1/matches", `{"params": {"team_size": 1000}}`).Error, "team_size is 1000")
	assert.Equal(t, "no_player", front.must(http.StatusNotFound, "GET "+match+"/explain?actor=1&player=dan", "").Reason)
	assert.Contains(t, front.must(http.StatusOK, "GET /inspect/api/matches/"+id, "").text, `"samples"`)
	front.must(http.StatusNoContent, "POST "+match+"/kick", `{"player": "bob"}`)
	assert.ErrorIs(t, players[1].awaitEnd(t), reasons.Kicked)

	guest := front.must(http.StatusOK, "POST /v1/join", `{"pool": "p"}`)
	assert.Equal(t, [2]string{id, bob.WebSocketURL}, [2]string{guest.ID, guest.WebSocketURL}, "the open join route leads to the match's node")

	front.must(http.StatusNoContent, "DELETE "+match+"?text=closing+time", "")
	assert.ErrorContains(t, players[0].awaitEnd(t), "closing time")
	for _, gone := range []string{id, strings.Repeat("0", 32), "no%2Fid"} {
		assert.Equal(t, "no_match", front.must(http.StatusNotFound, "GET /v1/matches/"+gone, "").Reason)
	}
}

func TestPagesListEachMatchOnceWhileOthersEnd(t *testing.T) {
	_, nodes := startFleet(t)
	burst(t, nodes, 150, http.StatusCreated, "POST /v1/matches", func(int) string { return "{}" })
	all := nodes[0].must(http.StatusOK, "GET /v1/matches?limit=150", "")
	require.Len(t, all.Matches, 150)
	assert.Empty(t, all.Next)
	assert.True(t, slices.IsSortedFunc(all.Matches, func(a, b cluster.Match) int { return a.Started.Compare(b.Started) }))

	seen := 0
	for i, after := 0, ""; i == 0 || after != ""; i++ {
		page := nodes[i%3].must(http.StatusOK, "GET /v1/matches?limit=40&game=arena&after="+after, "")
		for _, m := range page.Matches {
			require.Equal(t, all.Matches[seen].ID, m.ID)
			seen++
		}
		nodes[0].must(http.StatusNoContent, "DELETE /v1/matches/"+all.Matches[seen-1].ID, "")
		after = page.Next
	}
	assert.Equal(t, 150, seen)
	assert.Empty(t, nodes[0].must(http.StatusOK, "GET /v1/matches?game=chess", "").Matches)
	assert.Contains(t, nodes[0].must(http.StatusBadRequest, "GET /v1/matches?after=7", "").Error, "the next of an earlier page")
}

func TestAFullNodeIsPassedOverUntilAllAre(t *testing.T) {
	_, nodes := startFleet(t, "--max-matches", "2")
	burst(t, nodes, 6, http.StatusCreated, "POST /v1/matches", func(int) string { return "{}" })
	refused := nodes[0].must(http.StatusServiceUnavailable, "POST /v1/matches", "{}")
	assert.Equal(t, "overloaded", refused.Reason)
	assert.Contains(t, refused.Error, "no node of the cluster")
}
