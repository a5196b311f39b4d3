package serve

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/troupe-net/troupe/world/host"
)

// closable records its own end.
type closable struct {
	net.Conn
	closed bool
}

func (c *closable) Close() error        { c.closed = true; return nil }
func (c *closable) LocalAddr() net.Addr { return &net.TCPAddr{} }

func (c *connections) open(states ...http.ConnState) *closable {
	conn := &closable{}
	c.track(conn, http.StateNew)
	for _, state := range states {
		c.track(conn, state)
	}
	return conn
}

func TestIdleConnectionsMakeWayOldestFirstAndSpareADownload(t *testing.T) {
	c := newConnections(3, zap.NewNop())
	player, gone := c.open(http.StateActive, http.StateHijacked), c.open(http.StateClosed)
	download, silent, answered := c.open(http.StateActive), c.open(), c.open(http.StateActive, http.StateIdle)
	require.False(t, silent.closed, "three are within the limit")

	newest := c.open()
	assert.True(t, silent.closed)
	assert.False(t, answered.closed)
	c.track(silent, http.StateActive) // Its request was already read.
	c.open()
	assert.True(t, answered.closed)
	for name, conn := range map[string]*closable{"player": player, "gone": gone, "download": download, "newest": newest} {
		assert.False(t, conn.closed, name)
	}
	assert.Len(t, c.places, 3)
}

func TestSlowRequestsMakeWayAndSpareANewcomer(t *testing.T) {
	c := newConnections(3, zap.NewNop())
	first, second, newcomer := c.open(http.StateActive), c.open(http.StateActive), c.open()
	c.open(http.StateActive)
	c.open(http.StateActive)
	assert.True(t, first.closed)
	assert.True(t, second.closed)
	assert.False(t, newcomer.closed)
}

func TestCrowdingIsLoggedNowAndThenWithItsCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		core, logs := observer.New(zap.WarnLevel)
		c := newConnections(1, zap.New(core))
		for range 12 {
			c.track(tls.Server(&closable{}, &tls.Config{}), http.StateNew)
			time.Sleep(time.Second)
		}
		require.Equal(t, 2, logs.Len())
		assert.EqualValues(t, 11, logs.All()[1].ContextMap()["closed"])
	})
}

func TestIdleSocketsLockNobodyOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, p := &settings{host: host.Config{Logger: zap.NewNop()}}, make(pipes)
		finish := s.answer(p, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "welcome") }), func() {})
		idle := make([]net.Conn, maxConnections)
		for i := range idle {
			near, far := net.Pipe()
			p <- far
			idle[i] = near
		}
		start := time.Now()
		text, err := io.ReadAll(p.get(t))
		require.NoError(t, err)
		assert.Contains(t, string(text), "welcome")
		_, err = idle[0].Read(make([]byte, 1))
		require.ErrorIs(t, err, io.EOF)
		assert.Zero(t, time.Since(start), "the first was closed by the limit, and by no timeout")
		require.NoError(t, finish())
	})
}
