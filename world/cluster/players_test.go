//go:build etcd && unix

package cluster_test

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/examples/arena"
	"github.com/troupe-net/troupe/world/client"
)

// player is a client that plays by itself. It never reconnects.
type player struct {
	match string
	mu    sync.Mutex
	tick  uint64
	err   error
}

func (n *node) join(id, name string) *player {
	return play(n.t, id, n.must(http.StatusCreated, "POST /v1/matches/"+id+"/tokens", `{"player": %q}`, name).Token, nil)
}

// lively asks for a match that soon leaves its lobby, where nothing moves and so no tick is sent.
const lively = `{"params": {"countdown_seconds": 0.01}}`

// playOnEach gives each node a match with a player, through the next node.
func playOnEach(nodes []*node) (players []*player) {
	for i, n := range nodes {
		through := nodes[(i+1)%len(nodes)]
		players = append(players, through.join(through.createOn(n, lively), "ann"))
	}
	return players
}

func play(t testing.TB, id string, token []byte, adjust func(*client.Config)) *player {
	config, err := arena.Client(arena.Autopilot("ann"), arena.Unobserved{})
	require.NoError(t, err)
	if config.Logger = zap.NewNop(); adjust != nil {
		adjust(&config)
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	c, err := client.Dial(ctx, token, config)
	require.NoError(t, err)
	p := &player{match: id}
	var playing sync.WaitGroup
	t.Cleanup(playing.Wait)
	playing.Go(func() {
		defer c.Close()
		for ; t.Context().Err() == nil && c.Err() == nil; time.Sleep(30 * time.Millisecond) {
			err := c.Update()
			p.mu.Lock()
			p.tick, p.err = c.Stats().ServerTick, err
			p.mu.Unlock()
		}
	})
	return p
}

func (p *player) state() (serverTick uint64, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.tick, p.err
}

func (p *player) awaitEnd(t testing.TB) (err error) {
	eventually(t, patience, "a client to end", func() bool { _, err = p.state(); return err != nil })
	return err
}

// pace returns a check that some players stay connected from now on, and hear their
// matches run at 30 ticks a second. It allows a busy machine half a second, and 5%.
func pace(t testing.TB, players ...*player) (check func()) {
	time.Sleep(500 * time.Millisecond) // A client that has just joined, or was paused, catches up.
	began, first := time.Now(), make([]uint64, len(players))
	for i, p := range players {
		first[i], _ = p.state()
	}
	return func() {
		t.Helper()
		time.Sleep(3*time.Second - time.Since(began))
		for i, p := range players {
			tick, err := p.state()
			assert.NoError(t, err)
			assert.InEpsilon(t, 30*time.Since(began).Seconds(), tick-first[i], 0.05+0.5/time.Since(began).Seconds(), "the ticks of match %s", p.match)
		}
	}
}
