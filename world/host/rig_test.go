package host_test

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
)

// patience bounds a wait for something that takes milliseconds on an idle machine.
const patience = 30 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

// leaves holds why each player left, by match id and name, on the hosts that have no OnLeave of their own.
var leaves sync.Map

// listen starts a host that is quiet and, however busy the machine is, not overloaded.
func listen(t *testing.T, config host.Config) *host.Host {
	config.Logger, config.MaxLoad = cmp.Or(config.Logger, zap.NewNop()), cmp.Or(config.MaxLoad, -1)
	if config.OnLeave == nil {
		config.OnLeave = func(_ context.Context, m *host.Match, p actors.Player, why error) { leaves.Store(m.ID()+p.Name, why) }
	}
	h, err := host.New(config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, h.Close()) })
	return h
}

type match struct {
	*host.Match
	*delivery.Side
	t *testing.T
}

func start(t *testing.T, h *host.Host, config world.Config) *match {
	m := &match{Side: &delivery.Side{}, t: t}
	config.Game = m.Side.Game()
	if config.Limits.Handler == 0 {
		config.Limits.Handler = patience // A busy machine must not look like a blocked actor.
	}
	var err error
	m.Match, err = h.Start(config)
	require.NoError(t, err)
	return m
}

func (m *match) token(name string) []byte {
	token, err := m.Token(name)
	require.NoError(m.t, err)
	return token
}

// whyLeft waits for the server to end a player's connection.
func (m *match) whyLeft(name string) (why error) {
	eventually(m.t, name+" to leave", func() bool {
		value, ok := leaves.Load(m.ID() + name)
		why, _ = value.(error)
		return ok
	})
	return why
}

type guest struct {
	*client.Client
	*delivery.Side
	match *match
	pawn  actors.Ref
}

func dial(ctx context.Context, token []byte, config client.Config) (*guest, error) {
	g := &guest{Side: &delivery.Side{}}
	config.Game, config.Logger = g.Game(), zap.NewNop()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var err error
	g.Client, err = client.Dial(ctx, token, config)
	return g, err
}

func (m *match) join(name string) *guest { return m.joinWith(m.token(name), client.Config{}) }

// joinWith connects a client, and gives it a pawn.
func (m *match) joinWith(token []byte, config client.Config) *guest {
	t := m.t
	g, err := dial(t.Context(), token, config)
	require.NoError(t, err)
	t.Cleanup(g.Close)
	g.match = m
	g.await("a controller", func() bool { return g.Player().Controller != 0 })
	require.NoError(t, m.Do(func(ctx *actors.Context) {
		g.pawn = delivery.SpawnThing(ctx, nil).Ref
		assert.NoError(t, ctx.Possess(g.Player().Controller, g.pawn))
	}))
	g.await("a pawn", func() bool { return g.Player().Pawn == g.pawn })
	return g
}

func (g *guest) await(what string, done func() bool) {
	g.match.t.Helper()
	eventually(g.match.t, what, func() bool {
		require.NoError(g.match.t, g.Update())
		return done()
	})
}

// exchange makes a reliable call each way, and requires that each runs once.
func (g *guest) exchange(label string) {
	m, t, note := g.match, g.match.t, &delivery.Note{Label: label}
	t.Helper()
	require.NoError(t, g.On(g.pawn, func(ctx *actors.Context) { assert.NoError(t, delivery.Self(ctx).UpReliable(ctx, note)) }))
	require.NoError(t, m.On(g.pawn, func(ctx *actors.Context) { assert.NoError(t, delivery.Self(ctx).DownReliable(ctx, note)) }))
	g.await(label, func() bool { return len(g.Ran(g.pawn, label)) > 0 && len(m.Ran(g.pawn, label)) > 0 })
	require.Len(t, g.Ran(g.pawn, label), 1)
	require.Len(t, m.Ran(g.pawn, label), 1)
}

// whyEnded waits for the client to end.
func (g *guest) whyEnded() error {
	eventually(g.match.t, "the client to end", func() bool { return g.Update() != nil })
	return g.Err()
}

func loopback(t *testing.T) *net.UDPConn {
	socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	return socket
}

// relay stands between a host and one client, so that a test can send
// datagrams from that client's address.
type relay struct {
	socket *net.UDPConn
	host   *host.Host

	mu   sync.Mutex
	seen [][]byte
}

func listenBehindRelay(t *testing.T) *relay {
	r := &relay{socket: loopback(t)}
	r.host = listen(t, host.Config{PublicAddrs: []netip.AddrPort{r.socket.LocalAddr().(*net.UDPAddr).AddrPort()}})
	go func() {
		var client netip.AddrPort
		buf := make([]byte, 2048)
		for {
			n, from, err := r.socket.ReadFromUDPAddrPort(buf)
			switch {
			case err != nil:
				return
			case from == r.host.Addr():
				_, _ = r.socket.WriteToUDPAddrPort(buf[:n], client) // A loss is resent.
			default:
				client = from
				r.mu.Lock()
				r.seen = append(r.seen, slices.Clone(buf[:n]))
				r.mu.Unlock()
				r.send(buf[:n])
			}
		}
	}()
	return r
}

func (r *relay) send(datagram []byte) { _, _ = r.socket.WriteToUDPAddrPort(datagram, r.host.Addr()) }

// payloads returns copies of the client's datagrams that carried Troupe's packets.
func (r *relay) payloads() (datagrams [][]byte) {
	const payloadKind = 5 // In the low bits of netcode's first byte.
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, d := range r.seen {
		if d[0]&0xf == payloadKind {
			datagrams = append(datagrams, slices.Clone(d))
		}
	}
	return datagrams
}
