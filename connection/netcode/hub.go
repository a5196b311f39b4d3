package netcode

import (
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/troupe-net/troupe/connection/transport"
)

// hub routes a server's datagrams to its connections, or else to its gate. The
// owner serialises the calls.
//
// Invariant: each of peers holds a seat in the gate, and is open or listed in
// ended.
type hub struct {
	gate     *gate
	sock     socket
	counters *counters
	accept   func(transport.Conn, []byte)
	peers    map[netip.AddrPort]*conn

	// Connections end on any goroutine, inside accept too, so they leave a
	// note here instead of changing peers. No lock is taken under endedMu.
	endedMu sync.Mutex
	ended   []departure
}

type departure struct {
	addr     netip.AddrPort
	clientID uint64
}

func newHub(cfg *ServerConfig, sock socket, counters *counters) *hub {
	return &hub{gate: newGate(cfg), sock: sock, counters: counters, accept: cfg.Accept, peers: map[netip.AddrPort]*conn{}}
}

func (h *hub) route(d *datagram) {
	if c := h.peers[d.from]; c != nil && c.deliver(d.at, d.data) {
		return
	}
	h.reap()
	v := h.gate.handle(d.at, d.from, d.data)
	h.counters.count(v.drop)
	if v.reply != nil {
		h.counters.transmit(h.sock, d.from, v.reply, 0)
	}
	if v.session != nil {
		h.connect(d.from, v.session, v.who)
	}
}

func (h *hub) connect(from netip.AddrPort, s *session, who *identity) {
	c := newConn(s, h.sock, from, h.counters)
	note := departure{from, who.clientID}
	c.onEnd = func() {
		h.counters.clients.Add(-1)
		h.endedMu.Lock()
		defer h.endedMu.Unlock()
		h.ended = append(h.ended, note)
	}
	h.peers[from] = c
	h.counters.clients.Add(1)
	c.greet()
	h.accept(c, slices.Clone(who.userData[:]))
}

// reap frees the addresses and seats of connections that have ended.
func (h *hub) reap() {
	h.endedMu.Lock()
	defer h.endedMu.Unlock()
	for _, d := range h.ended {
		delete(h.peers, d.addr)
		h.gate.release(d.clientID)
	}
	h.ended = nil
}

func (h *hub) upkeep(now time.Time) {
	for _, c := range h.peers {
		c.upkeep(now)
	}
	h.reap()
	h.gate.sweep(now)
}

// close ends every connection, after which none uses the socket.
func (h *hub) close() {
	for _, c := range h.peers {
		c.Close()
	}
	h.reap()
}
