// Package host runs many matches in one process, on one UDP port, and for browsers
// over WebSocket and WebTransport.
//
//	h, err := host.New(host.Config{UDP: "127.0.0.1:7777"})
//	match, err := h.Start(world.Config{Game: game, MaxPlayers: 4})
//	token, err := match.Token("alice") // Hand it to the player's client.
//
// # Matches
//
// [Host.Start] starts any match. A host that lists its [GameType]s can also start
// one by name, with [Host.Create], and find a player a seat, with [Host.JoinOrCreate].
// It refuses new matches while it is overloaded, so that the running ones keep their pace.
//
// # Players
//
// A host knows no accounts. Your backend decides who may play, and hands that
// player's client a [Match.Token], which connects once and holds a seat until then.
// The hooks of [Config] tell of joins, leaves and outcomes, off the tick.
// A browser takes its token in a [Match.Ticket], and connects to [Host.WebSocket] or over WebTransport.
//
// # Running it
//
// [Host.Handler] has all this as HTTP routes, with metrics and profiles. [Host.Drain]
// lets the matches finish, and [Host.Close] ends them. Package serve adds flags and
// signals, for a server that does nothing else. docs/hosting.md is the guide.
// Package cluster joins many hosts into one.
package host

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/websocket"
	"github.com/troupe-net/troupe/connection/webtransport"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/fleet"
	"github.com/troupe-net/troupe/internal/hidden"
	"github.com/troupe-net/troupe/internal/hugepage"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/internal/sched"
	"github.com/troupe-net/troupe/world"
)

// protocolID marks Troupe's tokens. The handshake, which can say what differs,
// checks versions.
const protocolID = 0x54726f757065

// Host runs matches. Its methods are safe for concurrent use.
type Host struct {
	hiddenMember
	config   Config
	server   *netcode.Server
	reporter *report.Reporter
	system   *actor.ActorSystem
	clock    *clock
	metrics  *metrics
	load     load
	// webTransport is nil unless it is configured.
	webSocket    *websocket.Server
	webTransport *webtransport.Server
	// accepted counts connections, to give each its own emulated network.
	accepted atomic.Uint64
	// enlisted is nil unless the host is a node of a cluster.
	enlisted atomic.Pointer[enlistment]
	// stopAdvice is nil with NoHugePages. unwatch lets go of the configuration's context.
	stopAdvice func()
	unwatch    func() bool
	// unsettled counts the matches whose outcome has yet to be delivered.
	unsettled sync.WaitGroup
	closing   sync.Once
	closeErr  error
	done      chan struct{}

	// matching lets one JoinOrCreate of each game type at a time look for room. It comes before mu.
	matching         map[string]*sync.Mutex
	mu               sync.Mutex
	matches          map[matchID]*Match
	started          uint64
	draining, closed bool
}

// New binds the sockets and starts a host with no matches.
func New(config Config) (*Host, error) {
	if err := config.resolve(); err != nil {
		return nil, err
	}
	h := &Host{config: config, reporter: report.New(config.Logger), system: config.System, matches: map[matchID]*Match{}, done: make(chan struct{})}
	h.matching = map[string]*sync.Mutex{}
	for _, g := range config.Games {
		h.matching[g.Name] = new(sync.Mutex)
	}
	server, err := netcode.Listen(netcode.ServerConfig{
		Addr: config.UDP, PublicAddrs: config.PublicAddrs, Key: config.TokenKey, ProtocolID: protocolID, Portable: config.PortableSocket,
		Admit: h.admit, Accept: h.accept,
	})
	if err != nil {
		return nil, err
	}
	h.server = server
	if err := h.listenForBrowsers(); err != nil {
		_ = h.closeSockets() // The other error says more.
		return nil, err
	}
	if len(config.PublicAddrs) == 0 {
		h.config.PublicAddrs = []netip.AddrPort{server.Addr()}
	}
	h.load.start(time.Now())
	if h.metrics, err = newMetrics(h); err != nil {
		_ = h.closeSockets() // The other error says more.
		return nil, err
	}
	hidden.Set[fleet.Host](&h.hiddenMember, &member{host: h, routes: h.Handler("")})
	if h.system == nil {
		h.system = sched.NewSystem(config.Logger)
	}
	if !config.NoHugePages {
		h.stopAdvice = hugepage.Watch()
	}
	h.clock = startClock(h.poll, h.remove, h.sample)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.unwatch = context.AfterFunc(config.Context, func() {
		ctx, cancel := context.WithTimeout(context.Background(), config.Drain)
		defer cancel()
		_ = h.Drain(ctx) // Close returns it too.
	})
	return h, nil
}

// Addr returns the address that the UDP socket is bound to.
func (h *Host) Addr() netip.AddrPort { return h.server.Addr() }

// Start starts a match that has no [GameType]. A host that is overloaded, draining or
// closed refuses, with reasons.Overloaded, Draining or HostStopped.
func (h *Host) Start(config world.Config) (*Match, error) { return h.start(config, terms{}) }

func (h *Host) start(config world.Config, t terms) (*Match, error) {
	m := &Match{host: h, id: newMatchID(), terms: t, maxPlayers: config.MaxPlayers, started: time.Now()}
	if err := cmp.Or(h.Ready(), h.checkVacancies(t.pool)); err != nil {
		return nil, h.refuse(err)
	}
	rt := drive.Runtime{
		Context: h.config.Context, System: h.system, Now: time.Now,
		Report: h.reporter.Child(h.config.Logger.WithLazy(zap.String("match", m.ID()))),
	}
	m.observe(&config, &rt)
	w, driver, err := drive.Start(world.New, config, rt)
	if err != nil {
		return nil, err
	}
	hidden.Set(&m.hiddenWorld, w)
	m.driver = driver
	h.mu.Lock()
	defer h.mu.Unlock()
	if why := h.objection(); why != nil { // Others have started while this one's services were constructed.
		m.driver.Discard(why)
		return nil, h.refuse(why)
	}
	h.started++
	m.number, h.matches[m.id] = h.started, m
	h.unsettled.Add(1)
	h.load.admit()
	h.metrics.started.WithLabelValues(t.game).Inc()
	h.clock.add(m)
	h.changed()
	return m, nil
}

func (h *Host) refuse(err error) error {
	h.reporter.Report(report.Error{Reason: reasonOf(err), Member: "Start", Detail: err.Error()})
	return err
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

// remove forgets a match that has ended, and has its outcome delivered.
func (h *Host) remove(m *Match) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.matches[m.id] != nil {
		delete(h.matches, m.id)
		h.changed()
		go func() {
			defer h.unsettled.Done()
			m.conclude()
		}()
	}
}
