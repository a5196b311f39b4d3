package websocket

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/connection/internal/web"
	"github.com/troupe-net/troupe/connection/internal/webtest"
	"github.com/troupe-net/troupe/connection/transport"
)

// polledPair returns both ends of a connection, and a function that reads one.
func polledPair(t *testing.T) (client, server *polledConn, read func(*polledConn) time.Time) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	near, err := net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr))
	require.NoError(t, err)
	far, err := listener.AcceptTCP()
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	take := func(tcp *net.TCPConn) *polledConn {
		sock, err := detach(tcp)
		require.NoError(t, err)
		require.NoError(t, tcp.Close())
		t.Cleanup(sock.close)
		return newPolledConn(sock, tcp == far, &web.Counters{}, 0, time.Now())
	}
	buf := make([]byte, transport.MaxPayload)
	return take(near), take(far), func(c *polledConn) time.Time {
		c.read(buf, time.Now())
		_, at := c.Receive(buf)
		return at
	}
}

func TestADatagramHasTheTimeAtWhichTheKernelGotIt(t *testing.T) {
	client, server, read := polledPair(t)
	webtest.Eventually(t, "a stamp", func() bool { // The kernel starts to stamp a little after it is asked.
		client.Send([]byte{1})
		time.Sleep(20 * time.Millisecond)
		polled := time.Now()
		at := read(server)
		return !at.IsZero() && polled.Sub(at) > 10*time.Millisecond
	})
}

func TestAnExchangeAllocatesNothing(t *testing.T) {
	client, server, read := polledPair(t)
	p := make([]byte, 200)
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		client.Send(p)
		read(server)
		server.Send(p)
		read(client)
	}))
	assert.Positive(t, server.Counters.Stats().PacketsReceived)
}
