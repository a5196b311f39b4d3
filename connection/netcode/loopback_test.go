package netcode

import (
	"net"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/connection/transport"
)

// patience bounds the wait for something that must happen. Only a failing test
// waits this long.
const patience = 30 * time.Second

// sockets names the two values of Portable. Where there is no raw socket, they
// behave alike.
var sockets = map[string]bool{"fast": false, "portable": true}

// clients names the two kinds of client.
var clients = map[string]DialConfig{"goroutine": {}, "polled": {Polled: true}}

func onEachSocket(t *testing.T, test func(*testing.T, ServerConfig)) {
	for name, portable := range sockets {
		t.Run(name, func(t *testing.T) { test(t, ServerConfig{Portable: portable}) })
	}
}

func onEachPairing(t *testing.T, test func(*testing.T, ServerConfig, DialConfig)) {
	onEachSocket(t, func(t *testing.T, cfg ServerConfig) {
		for name, dial := range clients {
			t.Run(name, func(t *testing.T) { test(t, cfg, dial) })
		}
	})
}

// await asks on the test's goroutine until done says yes.
func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

// collect waits for n payloads, and returns all that have arrived.
func collect(t testing.TB, c transport.Conn, n int) (got []string) {
	t.Helper()
	await(t, "payloads", func() bool {
		got = append(got, waiting(c)...)
		return len(got) >= n
	})
	return got
}

// ending reads c until it ends, and returns why it did.
func ending(t testing.TB, c transport.Conn) error {
	t.Helper()
	await(t, "the end", func() bool { return len(waiting(c)) == 0 && c.Err() != nil })
	return c.Err()
}

func requireExchange(t testing.TB, client, server transport.Conn) {
	t.Helper()
	client.Send([]byte("up"))
	require.Equal(t, []string{"up"}, collect(t, server, 1))
	server.Send([]byte("down"))
	require.Equal(t, []string{"down"}, collect(t, client, 1))
}

// host is a server on loopback that closes with its test.
type host struct {
	*Server
	t        testing.TB
	arrivals chan arrival
}

type arrival struct {
	conn     transport.Conn
	userData []byte
}

func newHost(t testing.TB, cfg ServerConfig) *host {
	h := &host{t: t, arrivals: make(chan arrival, 64)}
	cfg.Key, cfg.ProtocolID = testKey, testProtocol
	if cfg.Accept == nil {
		cfg.Accept = func(c transport.Conn, userData []byte) { h.arrivals <- arrival{c, userData} }
	}
	var err error
	h.Server, err = Listen(cfg)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, h.Close()) })
	return h
}

// token has times long enough that a slow machine does not reach them.
func (h *host) token(edits ...func(*TokenConfig)) []byte {
	return mint(h.t, time.Now(), h.Addr(), slices.Insert(edits, 0, withTimeout(2*patience), withLifetime(time.Hour))...)
}

func (h *host) accepted() arrival {
	await(h.t, "Accept", func() bool { return len(h.arrivals) > 0 })
	return <-h.arrivals
}

func (h *host) dial(token []byte, cfg DialConfig) transport.Conn {
	c, err := Dial(h.t.Context(), token, cfg)
	require.NoError(h.t, err)
	h.t.Cleanup(c.Close)
	return c
}

func (h *host) connect(cfg DialConfig) (client, server transport.Conn) {
	return h.dial(h.token(), cfg), h.accepted().conn
}

// requireDrops waits for as many drops as want has, and compares the reasons.
func (h *host) requireDrops(want drops) {
	h.t.Helper()
	total := func(d drops) (sum uint64) {
		for _, n := range d {
			sum += n
		}
		return sum
	}
	await(h.t, "drops", func() bool { return total(h.Stats().Drops) >= total(want) })
	require.Equal(h.t, want, h.Stats().Drops)
}

// manual is a client that sends only what its test tells it to, so that a
// server's counts are exact.
type manual struct {
	t      testing.TB
	udp    *net.UDPConn
	shake  *handshake
	server transport.Conn // The other end, once connected.
}

func (h *host) newManual() *manual {
	udp, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(h.Addr()))
	require.NoError(h.t, err)
	h.t.Cleanup(func() { assert.NoError(h.t, udp.Close()) })
	return &manual{t: h.t, udp: udp}
}

func (h *host) connectManual() *manual {
	m := h.newManual()
	m.shake = newHandshake(time.Now(), parsed(h.t, h.token()))
	m.write(m.shake.token.request())
	m.shake.receive(time.Now(), m.read())
	m.write(m.seal(kindResponse, m.shake.challenge))
	m.shake.receive(time.Now(), m.read())
	require.True(h.t, m.shake.connected)
	m.server = h.accepted().conn
	return m
}

func (m *manual) seal(k kind, body []byte) []byte { return slices.Clone(m.shake.session.seal(k, body)) }

func (m *manual) write(packet []byte) {
	_, err := m.udp.Write(packet)
	require.NoError(m.t, err)
}

func (m *manual) read() []byte {
	buf := make([]byte, readBufferSize)
	require.NoError(m.t, m.udp.SetReadDeadline(time.Now().Add(patience)))
	n, err := m.udp.Read(buf)
	require.NoError(m.t, err)
	return buf[:n]
}

// requireWorks sends a payload each way, and expects no other to be waiting.
func (m *manual) requireWorks() {
	m.t.Helper()
	m.write(m.seal(kindPayload, []byte("up")))
	require.Equal(m.t, []string{"up"}, collect(m.t, m.server, 1))
	m.server.Send([]byte("down"))
	e := envelopeOf(m.t, m.read())
	for e.kind() == kindKeepAlive {
		e = envelopeOf(m.t, m.read())
	}
	body, _ := m.shake.session.open(time.Now(), e)
	require.Equal(m.t, "down", string(body))
}

// silentSocket returns a socket on loopback that answers nothing.
func silentSocket(t testing.TB) *net.UDPConn {
	udp, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	t.Cleanup(func() { _ = udp.Close() }) // The test may have been first.
	require.NoError(t, udp.SetReadDeadline(time.Now().Add(patience)))
	return udp
}

// shortenTimeout lets a test see a timeout soon, without the risk that a short
// one in the token would strike during the handshake.
func shortenTimeout(c transport.Conn) { c.(interface{ shorten() }).shorten() }

func (c *conn) shorten() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session.timeout = upkeepInterval
}
