package serve

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/troupe-net/troupe/world/host"
)

// pipes is a listener for virtual time.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error   { close(p); return nil }
func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }

// get sends a request, and returns the connection that its answer will come on.
func (p pipes) get(t *testing.T) net.Conn {
	near, far := net.Pipe()
	p <- far
	_, err := io.WriteString(near, "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
	require.NoError(t, err)
	return near
}

func TestAHandlersPanicIsLoggedAndAStrangersHandshakeIsNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		core, logs := observer.New(zap.InfoLevel)
		s, plain, secure := &settings{host: host.Config{Logger: zap.New(core)}}, make(pipes), make(pipes)
		broken := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("no such level") })
		finishPlain, finishSecure := s.answer(plain, broken, func() {}), s.answer(tls.NewListener(secure, &tls.Config{}), broken, func() {})
		for _, p := range []pipes{plain, secure} {
			_, err := io.ReadAll(p.get(t))
			require.NoError(t, err)
		}
		require.NoError(t, errors.Join(finishPlain(), finishSecure()))
		require.Equal(t, 1, logs.Len())
		assert.Contains(t, logs.All()[0].ContextMap()["error"], "no such level")
	})
}

func TestASlowLineGetsAWholeFileOfThePage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, p := &settings{host: host.Config{Logger: zap.NewNop()}, openJoinGiven: true}, make(pipes)
		s.page.Files = fstest.MapFS{"index.html": {Data: []byte("the page")}}
		finish := s.answer(p, s.players(nil, nil, nil), func() {})
		conn := p.get(t)
		time.Sleep(5 * time.Minute)
		text, err := io.ReadAll(conn)
		require.NoError(t, errors.Join(err, finish()))
		assert.Contains(t, string(text), "the page")
	})
}
