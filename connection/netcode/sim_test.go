package netcode

import (
	"net/netip"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/connection/transport"
)

// recorder is a socket that keeps what it is given, by destination.
type recorder struct {
	sent   map[netip.AddrPort][][]byte
	broken bool
}

func newRecorder() *recorder { return &recorder{sent: map[netip.AddrPort][][]byte{}} }

func (r *recorder) send(packet []byte, to netip.AddrPort) bool {
	if !r.broken {
		r.sent[to] = append(r.sent[to], slices.Clone(packet))
	}
	return !r.broken
}

func (r *recorder) close() error { return nil }

func (r *recorder) take(to netip.AddrPort) [][]byte {
	defer delete(r.sent, to)
	return r.sent[to]
}

// sim is a server in virtual time, with no socket or goroutine.
type sim struct {
	t        require.TestingT
	now      time.Time
	hub      *hub
	sock     *recorder
	counters counters
	accepted []*conn
	lastPort uint16
}

func newSim(t require.TestingT, edits ...func(*ServerConfig)) *sim {
	s := &sim{t: t, now: epoch, sock: newRecorder()}
	cfg := ServerConfig{Key: testKey, ProtocolID: testProtocol, Accept: func(c transport.Conn, _ []byte) {
		s.accepted = append(s.accepted, c.(*conn))
	}}
	for _, edit := range edits {
		edit(&cfg)
	}
	cfg.fillDefaults(simAddr)
	s.hub = newHub(&cfg, s.sock, &s.counters)
	return s
}

func withMaxClients(n int) func(*ServerConfig) {
	return func(cfg *ServerConfig) { cfg.maxClients = n }
}

func (s *sim) stats() Stats { return s.counters.snapshot() }

func (s *sim) token(edits ...func(*TokenConfig)) []byte { return mint(s.t, s.now, simAddr, edits...) }

func (s *sim) newAddr() netip.AddrPort {
	s.lastPort++
	return netip.AddrPortFrom(netip.MustParseAddr("127.0.0.2"), s.lastPort)
}

// route gives the server a copy of a packet, and returns what it has sent to
// that address.
func (s *sim) route(from netip.AddrPort, packet []byte) [][]byte {
	s.hub.route(&datagram{data: slices.Clone(packet), from: from, at: s.now})
	return s.sock.take(from)
}

// run passes time. The given players exchange packets, and others are silent.
func (s *sim) run(d time.Duration, players ...*player) {
	for end := s.now.Add(d); s.now.Before(end); {
		s.now = s.now.Add(upkeepInterval)
		s.hub.upkeep(s.now)
		for _, p := range players {
			p.client.upkeep(s.now)
			p.exchange()
		}
	}
}

// player is a client of a sim.
type player struct {
	sim            *sim
	addr           netip.AddrPort
	shake          *handshake
	sock           *recorder
	client, server *conn // The two ends, once connected.
}

func (s *sim) newPlayer(token []byte) *player {
	p := &player{sim: s, addr: s.newAddr(), shake: newHandshake(s.now, parsed(s.t, token)), sock: newRecorder()}
	p.shake.try(s.now, simAddr)
	return p
}

// connect returns a player whose server has heard its first keep-alive.
func (s *sim) connect(edits ...func(*TokenConfig)) *player {
	p := s.newPlayer(s.token(edits...))
	p.join()
	p.client.greet()
	p.exchange()
	return p
}

// next returns the handshake packet that is due.
func (p *player) next() []byte {
	packet, err := p.shake.step(p.sim.now)
	require.NoError(p.sim.t, err)
	require.NotNil(p.sim.t, packet)
	return slices.Clone(packet)
}

// step sends the handshake packet that is due, and reads the answer.
func (p *player) step() {
	for _, reply := range p.sim.route(p.addr, p.next()) {
		p.shake.receive(p.sim.now, reply)
	}
}

// join runs the whole handshake.
func (p *player) join() {
	p.step()
	p.step()
	require.True(p.sim.t, p.shake.connected, "dropped: %v", p.sim.stats().Drops)
	p.client = newConn(p.shake.session, p.sock, netip.AddrPort{}, &counters{})
	p.server = p.sim.accepted[len(p.sim.accepted)-1]
}

// outgoing takes what the client has sent, and incoming what the server has.
func (p *player) outgoing() [][]byte { return p.sock.take(netip.AddrPort{}) }
func (p *player) incoming() [][]byte { return p.sim.sock.take(p.addr) }

// exchange delivers what both ends have sent.
func (p *player) exchange() {
	down := p.incoming()
	for _, packet := range p.outgoing() {
		down = append(down, p.sim.route(p.addr, packet)...)
	}
	for _, packet := range down {
		p.client.deliver(p.sim.now, packet)
	}
}

// requireWorks sends a payload each way, and expects nothing else in the queues.
func (p *player) requireWorks() {
	p.client.Send([]byte("up"))
	p.server.Send([]byte("down"))
	p.exchange()
	require.Equal(p.sim.t, []string{"up"}, waiting(p.server))
	require.Equal(p.sim.t, []string{"down"}, waiting(p.client))
}
