package host

import "github.com/troupe-net/troupe/actors"

// Stats holds a host's totals since it started, over all transports.
type Stats struct {
	// Matches and Connections count those that are running and connected.
	Matches, Connections int
	// Transports has Connections by "udp", "websocket" and "webtransport".
	Transports map[string]int
	// PayloadBytesSent counts Troupe's packets. WireBytesSent adds their netcode,
	// UDP and IP framing, and netcode's own packets. The framing of the other
	// transports is an estimate.
	PayloadBytesSent, WireBytesSent uint64
	// WireBytesReceived counts every datagram that came, with its framing.
	WireBytesReceived            uint64
	PacketsSent, PacketsReceived uint64
	// Drops counts what all matches dropped or refused, and PacketDrops what the
	// transports did, by the reasons that netcode.Stats and websocket.Server.Stats list.
	Drops       map[actors.Reason]uint64
	PacketDrops map[string]uint64
}

// Stats returns the host's totals.
func (h *Host) Stats() Stats {
	sum := Stats{Matches: len(h.Matches()), Transports: map[string]int{}, Drops: h.reporter.Counts(), PacketDrops: map[string]uint64{}}
	for name, s := range h.transports() {
		sum.Transports[name] = s.Clients
		sum.Connections += s.Clients
		sum.PayloadBytesSent += s.PayloadBytesSent
		sum.WireBytesSent += s.WireBytesSent
		sum.WireBytesReceived += s.WireBytesReceived
		sum.PacketsSent += s.PacketsSent
		sum.PacketsReceived += s.PacketsReceived
		for reason, n := range s.Drops {
			sum.PacketDrops[reason] += n
		}
	}
	return sum
}
