package host

import (
	"fmt"
	"sync"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/connection/netcode"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/report"
)

func (h *Host) admit(userData []byte) bool {
	id, _, _ := parseUserData(userData)
	return h.running(id) != nil
}

func (h *Host) accept(conn transport.Conn, userData []byte) {
	id, voucher, name := parseUserData(userData)
	m := h.running(id)
	if m == nil {
		link.Refuse(conn, report.Because(reasons.MatchEnded, ""))
		return
	}
	if network := h.config.Network; network.Down != (emulate.Conditions{}) || network.Up != (emulate.Conditions{}) {
		network.Seed += h.accepted.Add(1)
		conn, _ = emulate.WrapServer(conn, network) // New has validated it.
	}
	m.redeem(conn, name, voucher)
}

// refusal is admit for the transports that can say why.
func (h *Host) refusal(userData []byte) error {
	if h.admit(userData) {
		return nil
	}
	return fmt.Errorf("%w: the token's match has ended, or never ran on this host; get a token for another", reasons.MatchEnded)
}

func (h *Host) poll() {
	h.server.Poll()
	h.webSocket.Poll()
}

// closeSockets closes those that are open, together, as each waits for its clients.
func (h *Host) closeSockets() error {
	var closing sync.WaitGroup
	defer closing.Wait()
	if h.webSocket != nil {
		closing.Go(h.webSocket.Close)
	}
	if h.webTransport != nil {
		closing.Go(h.webTransport.Close)
	}
	return h.server.Close()
}

// transports returns the totals of each transport that the host has.
func (h *Host) transports() map[string]netcode.Stats {
	all := map[string]netcode.Stats{"udp": h.server.Stats(), "websocket": h.webSocket.Stats()}
	if h.webTransport != nil {
		all["webtransport"] = h.webTransport.Stats()
	}
	return all
}
