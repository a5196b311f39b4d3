package netcode

import (
	"context"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/connection/transport"
)

func addrOf(udp *net.UDPConn) netip.AddrPort { return udp.LocalAddr().(*net.UDPAddr).AddrPort() }

// dialInBackground returns where the error of Dial will be sent.
func dialInBackground(ctx context.Context, token []byte) <-chan error {
	result := make(chan error, 1)
	go func() {
		c, err := Dial(ctx, token, DialConfig{})
		if err == nil {
			c.Close()
		}
		result <- err
	}()
	return result
}

// nextSender waits for a packet and returns where it came from.
func nextSender(t *testing.T, udp *net.UDPConn) netip.AddrPort {
	_, from, err := udp.ReadFromUDPAddrPort(make([]byte, readBufferSize))
	require.NoError(t, err)
	return from
}

func TestDialStopsWithItsContext(t *testing.T) {
	udp := silentSocket(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := dialInBackground(ctx, mint(t, time.Now(), addrOf(udp), withTimeout(-1)))
	assert.Equal(t, nextSender(t, udp), nextSender(t, udp), "the request is repeated")
	cancel()
	assert.ErrorIs(t, <-result, context.Canceled)
}

func TestAConnectionOutlivesTheContextOfItsDial(t *testing.T) {
	h := newHost(t, ServerConfig{})
	ctx, cancel := context.WithCancel(t.Context())
	client, err := Dial(ctx, h.token(), DialConfig{})
	cancel()
	require.NoError(t, err)
	defer client.Close()
	requireExchange(t, client, h.accepted().conn)
}

func TestDialTimesOutOnASilentServer(t *testing.T) {
	token := mint(t, time.Now(), addrOf(silentSocket(t)), withTimeout(time.Second))
	_, err := Dial(t.Context(), token, DialConfig{})
	assert.ErrorIs(t, err, transport.ErrTimeout)
}

func TestDialReportsAnExpiredToken(t *testing.T) {
	_, err := Dial(t.Context(), mint(t, epoch, addrOf(silentSocket(t)), withLifetime(1)), DialConfig{})
	assert.ErrorIs(t, err, ErrTokenExpired)
}

func TestDialMovesOnToTheNextServer(t *testing.T) {
	refusing, h := newHost(t, ServerConfig{Admit: func([]byte) bool { return false }}), newHost(t, ServerConfig{})
	client := h.dial(h.token(func(cfg *TokenConfig) { cfg.Addrs = []netip.AddrPort{refusing.Addr(), h.Addr()} }), DialConfig{})
	requireExchange(t, client, h.accepted().conn)
	assert.Positive(t, refusing.Stats().Drops["denied"])
}

// Two addresses in a token may lead to one server, which ties the token to the
// port that it first came from.
func TestDialKeepsItsPortFromOneAddressToTheNext(t *testing.T) {
	addrs := []*net.UDPConn{silentSocket(t), silentSocket(t)}
	token := mint(t, time.Now(), addrOf(addrs[0]), withTimeout(-1), func(cfg *TokenConfig) {
		cfg.Addrs = append(cfg.Addrs, addrOf(addrs[1]))
	})
	result := dialInBackground(t.Context(), token)
	server := newSession(epoch, testProtocol, parsed(t, token).serverKey, Key{}, 0)
	var senders []netip.AddrPort
	for _, udp := range addrs {
		from := nextSender(t, udp)
		_, err := udp.WriteToUDPAddrPort(server.seal(kindDenied, nil), from)
		require.NoError(t, err)
		senders = append(senders, from)
	}
	assert.ErrorIs(t, <-result, ErrDenied)
	assert.Equal(t, senders[0], senders[1])
}

func TestDialTakesANewPortIfItsOldOneIsGone(t *testing.T) {
	taken := addrOf(silentSocket(t))
	d := dialer{port: int(taken.Port())}
	udp, err := d.open(taken)
	require.NoError(t, err)
	assert.NotEqual(t, taken, addrOf(udp))
	assert.NoError(t, udp.Close())
}

func TestAClientKeepsAliveAndTimesOutByItself(t *testing.T) {
	for name, cfg := range clients {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHost(t, ServerConfig{})
			client, server := h.connect(cfg)
			requireExchange(t, client, server)
			heard := h.Stats().PacketsReceived
			await(t, "a keep-alive", func() bool { return len(waiting(client)) == 0 && h.Stats().PacketsReceived > heard })
			assert.Empty(t, waiting(server))

			shortenTimeout(client)
			assert.ErrorIs(t, ending(t, client), transport.ErrTimeout)
		})
	}
}
