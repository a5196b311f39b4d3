// Package webtest has what the tests of the WebSocket and WebTransport transports share.
package webtest

import (
	"context"
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/transport"
)

// Patience bounds a wait for something that takes milliseconds on an idle machine.
const Patience = 30 * time.Second

// Rig is a netcode server whose tokens another transport takes. A test gives that
// transport's server Tokens, Admit and Accept, and fills in the rest.
type Rig struct {
	Tokens *netcode.Server
	Dial   func(ctx context.Context, token []byte) (transport.Conn, error)
	Stats  func() netcode.Stats
	Close  func()

	t        *testing.T
	key      netcode.Key
	accepted chan transport.Conn
}

// NewRig starts the netcode server.
func NewRig(t *testing.T) *Rig {
	r := &Rig{t: t, key: netcode.NewKey(), accepted: make(chan transport.Conn, 16)}
	var err error
	r.Tokens, err = netcode.Listen(netcode.ServerConfig{Key: r.key, Accept: r.Accept})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.Tokens.Close()) })
	return r
}

// Admit refuses a token that has user data.
func (r *Rig) Admit(userData []byte) error {
	if userData[0] != 0 {
		return fmt.Errorf("%w: it was a good one", reasons.MatchEnded)
	}
	return nil
}

// Accept keeps a connection for Accepted.
func (r *Rig) Accept(conn transport.Conn, _ []byte) { r.accepted <- conn }

// Accepted waits for the server's end of the next connection.
func (r *Rig) Accepted() transport.Conn {
	Eventually(r.t, "a connection", func() bool { return len(r.accepted) > 0 })
	return <-r.accepted
}

// Token fills in the key and the address.
func (r *Rig) Token(cfg netcode.TokenConfig) []byte {
	cfg.Key, cfg.Addrs = r.key, []netip.AddrPort{r.Tokens.Addr()}
	token, err := netcode.NewToken(cfg)
	require.NoError(r.t, err)
	return token
}

// Connect returns both ends of a new connection.
func (r *Rig) Connect(token []byte) (client, server transport.Conn) {
	client, err := r.Dial(r.t.Context(), token)
	require.NoError(r.t, err)
	r.t.Cleanup(client.Close)
	return client, r.Accepted()
}

// Eventually waits until done says so.
func Eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

// Next waits for a datagram.
func Next(t *testing.T, conn transport.Conn) []byte {
	t.Helper()
	buf, n := make([]byte, transport.MaxPayload), 0
	Eventually(t, "a datagram", func() bool {
		n, _ = conn.Receive(buf)
		return n > 0
	})
	return buf[:n]
}

// WhyEnded waits for a connection to end, and discards what it receives.
func WhyEnded(t *testing.T, conn transport.Conn) error {
	t.Helper()
	Eventually(t, "the connection to end", func() bool {
		conn.Receive(make([]byte, transport.MaxPayload))
		return conn.Err() != nil
	})
	return conn.Err()
}
