package netcode

import (
	"net"
	"net/netip"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/connection/transport"
)

func TestListenRefusesBadConfigurations(t *testing.T) {
	accept := func(transport.Conn, []byte) {}
	for want, cfg := range map[string]ServerConfig{
		"no Key":          {Accept: accept},
		"no Accept":       {Key: testKey},
		"host:port":       {Key: testKey, Accept: accept, Addr: "127.0.0.1"},
		"set PublicAddrs": {Key: testKey, Accept: accept, Addr: ":0"},
		"cannot dial":     {Key: testKey, Accept: accept, PublicAddrs: []netip.AddrPort{{}}},
		"bind":            {Key: testKey, Accept: accept, Addr: silentSocket(t).LocalAddr().String()},
	} {
		_, err := Listen(cfg)
		assert.ErrorContains(t, err, want)
	}
}

// loopbacks returns the loopback addresses that this machine has.
func loopbacks(t *testing.T) []string {
	udp, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv6loopback})
	if err != nil {
		return []string{"127.0.0.1:0"}
	}
	require.NoError(t, udp.Close())
	return []string{"127.0.0.1:0", "[::1]:0"}
}

func TestPayloadsCrossBothWays(t *testing.T) {
	onEachPairing(t, func(t *testing.T, cfg ServerConfig, dial DialConfig) {
		for _, cfg.Addr = range loopbacks(t) {
			h := newHost(t, cfg)
			assert.Equal(t, hasRawSocket && !cfg.Portable, h.raw != nil)
			client, server := h.dial(h.token(withUserData("ada")), dial), h.accepted()
			assert.Equal(t, padded("ada"), server.userData)

			var want []string
			for _, size := range []int{1, 2, 15, 16, 17, 255, 256, 1078, 1199, transport.MaxPayload} {
				want = append(want, string(payloadOfSize(size)))
				client.Send(payloadOfSize(size))
				server.conn.Send(payloadOfSize(size))
			}
			assert.ElementsMatch(t, want, collect(t, server.conn, len(want)))
			assert.ElementsMatch(t, want, collect(t, client, len(want)))
			assert.Equal(t, 1, h.Stats().Clients)
		}
	})
}

func TestAnArrivalWakesTheReaderAndHasATime(t *testing.T) {
	onEachSocket(t, func(t *testing.T, cfg ServerConfig) {
		client, server := newHost(t, cfg).connect(DialConfig{})
		for from, to := range map[transport.Conn]transport.Conn{client: server, server: client} {
			var woken atomic.Bool
			to.Notify(func() { woken.Store(true) })
			from.Send([]byte("x"))
			await(t, "the wake", woken.Load)
			n, at := to.Receive(make([]byte, transport.MaxPayload))
			assert.Equal(t, 1, n)
			assert.WithinRange(t, at, time.Now().Add(-patience), time.Now())
		}
	})
}

func TestEitherEndCanClose(t *testing.T) {
	onEachPairing(t, func(t *testing.T, cfg ServerConfig, dial DialConfig) {
		h := newHost(t, cfg)
		for _, byServer := range []bool{false, true} {
			closer, other := h.connect(dial)
			if byServer {
				closer, other = other, closer
			}
			closer.Send([]byte("last words"))
			closer.Close()
			closer.Close()
			closer.Send([]byte("too late"))
			assert.ErrorIs(t, closer.Err(), transport.ErrClosed)
			assert.Equal(t, []string{"last words"}, collect(t, other, 1))
			assert.ErrorIs(t, ending(t, other), transport.ErrPeerClosed)
			assert.Zero(t, h.Stats().Clients)
		}
	})
}

func TestAcceptMaySendAndClose(t *testing.T) {
	onEachPairing(t, func(t *testing.T, cfg ServerConfig, dial DialConfig) {
		cfg.Accept = func(c transport.Conn, _ []byte) {
			c.Send([]byte("go away"))
			c.Close()
		}
		h := newHost(t, cfg)
		client := h.dial(h.token(), dial)
		assert.Equal(t, []string{"go away"}, collect(t, client, 1))
		assert.ErrorIs(t, ending(t, client), transport.ErrPeerClosed)
	})
}

func TestAFullServerDeniesUntilASeatIsFree(t *testing.T) {
	onEachSocket(t, func(t *testing.T, cfg ServerConfig) {
		cfg.maxClients = 1
		h := newHost(t, cfg)
		client, server := h.connect(DialConfig{})
		_, err := Dial(t.Context(), h.token(), DialConfig{})
		require.ErrorIs(t, err, ErrDenied)
		assert.Positive(t, h.Stats().Drops["server_full"])
		requireExchange(t, client, server)

		server.Close()
		client, server = h.connect(DialConfig{})
		requireExchange(t, client, server)
	})
}

func TestAdmitChoosesByUserData(t *testing.T) {
	onEachSocket(t, func(t *testing.T, cfg ServerConfig) {
		cfg.Admit = func(userData []byte) bool { return userData[0] == 'y' }
		h := newHost(t, cfg)
		_, err := Dial(t.Context(), h.token(withUserData("no")), DialConfig{})
		require.ErrorIs(t, err, ErrDenied)
		assert.Positive(t, h.Stats().Drops["denied"])
		h.dial(h.token(withUserData("yes")), DialConfig{})
		assert.Equal(t, padded("yes"), h.accepted().userData)
	})
}

func TestTheServerKeepsAliveAndTimesOutByItself(t *testing.T) {
	onEachSocket(t, func(t *testing.T, cfg ServerConfig) {
		h := newHost(t, cfg)
		silent, other := h.connectManual(), h.connectManual()
		assert.Equal(t, []kind{kindKeepAlive, kindKeepAlive}, kindsOf(t, [][]byte{silent.read(), silent.read()}))
		shortenTimeout(silent.server)
		assert.ErrorIs(t, ending(t, silent.server), transport.ErrTimeout)
		assert.Equal(t, 1, h.Stats().Clients)
		other.requireWorks()
	})
}

func TestClosingTheServerEndsItsClientsAndFreesItsPort(t *testing.T) {
	onEachPairing(t, func(t *testing.T, cfg ServerConfig, dial DialConfig) {
		h := newHost(t, cfg)
		client, server := h.connect(dial)
		require.NoError(t, h.Close())
		cfg.Addr = h.Addr().String()
		restarted := newHost(t, cfg)

		sent := h.Stats().PacketsSent
		h.Poll()
		server.Send([]byte("too late"))
		assert.Equal(t, sent, h.Stats().PacketsSent)
		assert.Zero(t, h.Stats().Clients)
		assert.ErrorIs(t, server.Err(), transport.ErrClosed)
		assert.ErrorIs(t, ending(t, client), transport.ErrPeerClosed)
		client, server = restarted.connect(dial)
		requireExchange(t, client, server)
	})
}

func TestConcurrentClientsKeepTheirOwnPayloads(t *testing.T) {
	onEachPairing(t, func(t *testing.T, cfg ServerConfig, dial DialConfig) {
		const count, each = 8, 10
		h := newHost(t, cfg)
		ends := map[transport.Conn]string{}
		for i := range count {
			client, server := h.connect(dial)
			ends[client], ends[server] = strconv.Itoa(i), strconv.Itoa(i)
		}
		var workers sync.WaitGroup
		defer workers.Wait()
		for c, name := range ends {
			workers.Go(func() {
				for range each {
					c.Send([]byte(name))
					h.Poll()
				}
			})
		}
		for c, name := range ends {
			for _, got := range collect(t, c, each) {
				require.Equal(t, name, got)
			}
		}

		for c := range ends {
			workers.Go(c.Close)
			workers.Go(func() { c.Send([]byte("x")) })
			workers.Go(func() { waiting(c) })
			workers.Go(h.Poll)
		}
		require.NoError(t, h.Close())
		assert.Zero(t, h.Stats().Clients)
	})
}
