package host

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/world"
)

// Config describes a host. The zero value listens on a free loopback port.
type Config struct {
	// Context, when it ends, drains the host for Drain and closes it. Its values
	// reach the hooks below and the game's slow work, but its end does not.
	Context context.Context
	// Games holds the kinds of match that Create, JoinOrCreate and the admin routes can start.
	Games []GameType

	// UDP is the address to bind. The default is "127.0.0.1:0".
	UDP string
	// PublicAddrs holds the addresses that tokens send clients to. The default
	// is the bound address, so a wildcard in UDP needs them.
	PublicAddrs []netip.AddrPort
	// TokenLifetime is for how long a token can start a connection. The default is 30 s.
	TokenLifetime time.Duration
	// TokenKey seals the tokens. The default is random. No token outlasts its host, whatever the key.
	TokenKey netcode.Key

	// WebSocketURL is where clients reach [Host.WebSocket], such as
	// "wss://play.example.com/v1/websocket". Tickets carry it.
	WebSocketURL string
	// WebTransport is a second UDP address to bind, for WebTransport. Empty means none.
	WebTransport string
	// WebTransportURL is where clients reach that. The default has the bound port, and
	// the first of PublicAddrs or the bound address. With WebTransportTLS it has the
	// name in WebSocketURL.
	WebTransportURL string
	// WebTransportTLS, if not nil, has a certificate that browsers trust. By default
	// the host signs its own, and tickets carry their hashes.
	WebTransportTLS *tls.Config
	// Origins holds the pages that may connect, besides those on the host's own name:
	// "https://game.example.com", "https://*.example.com", or "*" for all.
	Origins []string

	// MaxMatches refuses further matches as reasons.Overloaded. Zero means no limit.
	MaxMatches int
	// MaxLoad does so from this share of the process's cores on, or when ticks start
	// late. The default is 0.8, and limits.None never refuses.
	MaxLoad float64
	// Drain is how long matches may go on once Context has ended. The default is
	// 30 s, and limits.None closes them at once.
	Drain time.Duration

	// OnJoin, OnLeave and OnOutcome tell of a match in order, one at a time, and off
	// its tick, so they may do slow work. Each person or bot who joins also leaves.
	// OnOutcome runs exactly once for each match, however that ends, after its saves.
	// A hook's panic is logged, and the later ones still run. None may call
	// [Host.Close] or [Host.Drain], which wait for them.
	//
	// The context of the first two ends the limit Save after the match has. If one is
	// still running a second later, those behind it are dropped and the outcome goes
	// ahead. OnOutcome then has the limit Save to itself.
	OnJoin    func(ctx context.Context, match *Match, player actors.Player)
	OnLeave   func(ctx context.Context, match *Match, player actors.Player, why error)
	OnOutcome func(ctx context.Context, match *Match, outcome world.Outcome)

	// Registerer, if not nil, also gets the host's metrics, until it is closed.
	Registerer prometheus.Registerer
	// Name is the value of their label "host". The default is the bound address.
	Name string
	// Logger gets what goes wrong. The default writes warnings to standard error.
	Logger *zap.Logger
	// System is the actor system to run on. By default the host makes its own.
	// It must have no MetricsProvider. Its process registry keeps up to 9 MiB after
	// many actors have come and gone, and its remote, if started, reaches them all.
	System *actor.ActorSystem
	// Network puts a bad network around every connection that comes with a token.
	Network emulate.Config
	// PortableSocket selects net.UDPConn, and goroutines for each WebSocket, on Linux too. It costs more CPU.
	PortableSocket bool
	// NoHugePages keeps the host from asking Linux for huge pages for the
	// process's heap, once that passes 32 MiB. They save about a fifth of a busy
	// host's CPU, for a tenth more memory. GODEBUG=disablethp=1 does the same.
	NoHugePages bool
}

// resolve fills in the defaults, or returns all that is wrong.
func (c *Config) resolve() error {
	var faults []error
	if err := c.Network.Validate(); err != nil {
		faults = append(faults, fmt.Errorf("the host's Network: %w", err))
	}
	if c.TokenLifetime < 0 {
		faults = append(faults, fmt.Errorf("TokenLifetime is %v; make it positive, or 0 for 30 s", c.TokenLifetime))
	}
	if c.MaxMatches < 0 {
		faults = append(faults, fmt.Errorf("MaxMatches is %d; make it positive, or 0 for no limit", c.MaxMatches))
	}
	if !(c.MaxLoad <= 1) {
		faults = append(faults, fmt.Errorf("MaxLoad is %v; make it a share up to 1, 0 for 0.8, or limits.None never to refuse a match", c.MaxLoad))
	}
	if c.TokenKey == (netcode.Key{}) {
		c.TokenKey = netcode.NewKey()
	}
	if c.System != nil && c.System.Config.MetricsProvider != nil { // Each spawn registers a callback, and nothing removes it.
		faults = append(faults, errors.New("the host's System has a MetricsProvider, with which Proto.Actor never frees an actor; leave System out, and give a Registerer"))
	}
	c.Context, c.Logger = cmp.Or(c.Context, context.Background()), report.Console(c.Logger)
	c.TokenLifetime, c.Drain, c.MaxLoad = cmp.Or(c.TokenLifetime, 30*time.Second), cmp.Or(c.Drain, 30*time.Second), cmp.Or(c.MaxLoad, 0.8)
	return errors.Join(append(faults, c.checkBrowsers(), c.resolveGames())...)
}
