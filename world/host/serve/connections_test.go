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

func TestTheStalestConnectionMakesWay(t *testing.T) {
	c := newConnections(3, zap.NewNop())
	open := func() *closable {
		conn := &closable{}
		c.track(conn, http.StateNew)
		return conn
	}
	player, gone := open(), open()
	c.track(player, http.StateHijacked)
	c.track(gone, http.StateClosed)
	busy, silent, later := open(), open(), open()
	c.track(busy, http.StateActive)
	require.False(t, silent.closed, "three are within the limit")

	newest := open()
	assert.True(t, silent.closed)
	c.track(silent, http.StateClosed)
	for name, conn := range map[string]*closable{"player": player, "gone": gone, "busy": busy, "later": later, "newest": newest} {
		assert.False(t, conn.closed, name)
	}
	open()
	assert.True(t, later.closed, "one that has made way does not free a second place as it ends")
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
