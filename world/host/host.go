// Package host runs many matches in one process, on one UDP port.
//
//	h, err := host.New(host.Config{Addr: "127.0.0.1:7777"})
//	match, err := h.Start(world.Config{Game: game})
//	token, err := match.Token("alice") // Hand it to the player's client.
package host

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/hugepage"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/sched"
	"github.com/troupe-net/troupe/world"
)

// protocolID marks Troupe's tokens. The handshake, which can say what differs,
// checks versions.
const protocolID = 0x54726f757065

// Config describes a host. The zero value listens on a free loopback port.
type Config struct {
	// Addr is the UDP address to bind. The default is "127.0.0.1:0".
	Addr string
	// PublicAddrs holds the addresses that tokens send clients to. The default
	// is the bound address, so a wildcard Addr needs them.
	PublicAddrs []netip.AddrPort
	// TokenLifetime is for how long a token can start a connection. The default is 30 s.
	TokenLifetime time.Duration
	// Logger gets what goes wrong. The default writes warnings to standard error.
	Logger *zap.Logger
	// System is the actor system to run on. By default the host makes its own.
	System *actor.ActorSystem
	// Network puts a bad network around every connection.
	Network emulate.Config
	// PortableSocket selects net.UDPConn on Linux too. It costs more CPU.
	PortableSocket bool
	// NoHugePages keeps the host from asking Linux for huge pages for the
	// process's heap, once that passes 32 MiB. They save about a fifth of a busy
	// host's CPU, for a tenth more memory. GODEBUG=disablethp=1 does the same.
	NoHugePages bool
}

// Host runs matches. Its methods are safe for concurrent use.
type Host struct {
	config   Config
	key      netcode.Key
	server   *netcode.Server
	reporter *report.Reporter
	system   *actor.ActorSystem
	clock    *clock
	// stopAdvice is nil with NoHugePages.
	stopAdvice func()
	closing    sync.Once
	closeErr   error

	mu      sync.Mutex
	matches map[matchID]*Match
	started uint64
	// accepted counts connections, to give each its own emulated network.
	accepted uint64
	closed   bool
}

// New binds the socket and starts a host with no matches.
func New(config Config) (*Host, error) {
	if err := errors.Join(config.Network.Send.Validate(), config.Network.Receive.Validate()); err != nil {
		return nil, fmt.Errorf("the host's Network: %w", err)
	}
	if config.TokenLifetime < 0 {
		return nil, fmt.Errorf("TokenLifetime is %v; make it positive, or 0 for 30 s", config.TokenLifetime)
	}
	config.Logger, config.TokenLifetime = report.Console(config.Logger), cmp.Or(config.TokenLifetime, 30*time.Second)
	h := &Host{config: config, key: netcode.NewKey(), reporter: report.New(config.Logger), system: config.System, matches: map[matchID]*Match{}}
	server, err := netcode.Listen(netcode.ServerConfig{
		Addr: config.Addr, PublicAddrs: config.PublicAddrs, Key: h.key, ProtocolID: protocolID, Portable: config.PortableSocket,
		Admit: h.admit, Accept: h.accept,
	})
	if err != nil {
		return nil, err
	}
	if h.server = server; len(config.PublicAddrs) == 0 {
		h.config.PublicAddrs = []netip.AddrPort{server.Addr()}
	}
	if h.system == nil {
		h.system = sched.NewSystem(config.Logger)
	}
	if !config.NoHugePages {
		h.stopAdvice = hugepage.Watch()
	}
	h.clock = startClock(server.Poll, h.remove)
	return h, nil
}

// Addr returns the address that the socket is bound to.
func (h *Host) Addr() netip.AddrPort { return h.server.Addr() }

// Start starts a match.
func (h *Host) Start(config world.Config) (*Match, error) {
	m := &Match{host: h, id: newMatchID(), timeout: config.Limits.Timeout}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, report.Because(report.HostStopped, "it starts no more matches")
	}
	w, err := world.New(config, world.Runtime{
		System: h.system, Now: time.Now, Report: h.reporter.Child(h.config.Logger.WithLazy(zap.String("match", m.ID()))),
	})
	if err != nil {
		return nil, err
	}
	h.started++
	m.World, m.number, h.matches[m.id] = w, h.started, m
	h.clock.add(m)
	return m, nil
}

// Match returns a running match, or nil.
func (h *Host) Match(id string) *Match {
	if parsed, ok := parseMatchID(id); ok {
		return h.running(parsed)
	}
	return nil
}

func (h *Host) running(id matchID) *Match {
	h.mu.Lock()
	defer h.mu.Unlock()
	if m := h.matches[id]; m != nil && m.Err() == nil {
		return m
	}
	return nil
}

// Matches returns the running matches, oldest first.
func (h *Host) Matches() []*Match {
	h.mu.Lock()
	defer h.mu.Unlock()
	var matches []*Match
	for _, m := range h.matches {
		if m.Err() == nil {
			matches = append(matches, m)
		}
	}
	slices.SortFunc(matches, func(a, b *Match) int { return cmp.Compare(a.number, b.number) })
	return matches
}

func (h *Host) remove(m *Match) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.matches, m.id)
}

func (h *Host) admit(userData []byte) bool {
	id, _, _ := parseUserData(userData)
	return h.running(id) != nil
}

func (h *Host) accept(conn transport.Conn, userData []byte) {
	id, voucher, name := parseUserData(userData)
	m := h.running(id)
	if m == nil {
		connection.Refuse(conn, report.Because(report.MatchEnded, ""))
		return
	}
	options, valid := m.vouchers.redeem(voucher)
	if !valid {
		connection.Refuse(conn, report.Because(report.Timeout, "the token has expired"))
		return
	}
	if network := h.config.Network; network.Send != (emulate.Conditions{}) || network.Receive != (emulate.Conditions{}) {
		h.accepted++ // Accept is called one at a time.
		network.Seed += h.accepted
		conn, _ = emulate.Wrap(conn, network) // New has validated it.
	}
	_, _ = m.Connect(conn, name, options...) // The match reports a refusal, and tells the client.
}

// Stats holds a host's totals since it started.
type Stats struct {
	// Matches and Clients count those that are running and connected.
	Matches, Clients int
	// PayloadBytesSent counts Troupe's packets. WireBytesSent adds their netcode,
	// UDP and IP framing, and netcode's own packets.
	PayloadBytesSent, WireBytesSent uint64
	PacketsSent, PacketsReceived    uint64
	// Drops counts what all matches dropped or refused, and PacketDrops the
	// datagrams that reached none, by the reasons that netcode.Stats lists.
	Drops       map[actors.Reason]uint64
	PacketDrops map[string]uint64
}

// Stats returns the host's totals.
func (h *Host) Stats() Stats {
	s := h.server.Stats()
	return Stats{
		Matches: len(h.Matches()), Clients: s.Clients,
		PayloadBytesSent: s.PayloadBytesSent, WireBytesSent: s.WireBytesSent, PacketsSent: s.PacketsSent, PacketsReceived: s.PacketsReceived,
		Drops: h.reporter.Counts(), PacketDrops: s.Drops,
	}
}

// Close ends every match as host_stopped, and waits for that. It leaves no
// goroutine, apart from game code that has yet to return.
func (h *Host) Close() error {
	h.closing.Do(func() {
		h.mu.Lock()
		h.closed = true
		h.mu.Unlock()
		matches := h.Matches()
		for _, m := range matches {
			m.driver().Stop(actors.HostStopped, "")
		}
		for _, m := range matches {
			<-m.Done()
		}
		if h.clock.stop(); h.stopAdvice != nil {
			h.stopAdvice()
		}
		h.closeErr = h.server.Close()
		if h.config.System == nil {
			h.system.Shutdown()
		}
	})
	return h.closeErr
}
