package host

import "github.com/troupe-net/troupe/actors"

// Stats holds a host's totals since it started.
type Stats struct {
	// Matches and Connections count those that are running and connected.
	Matches, Connections int
	// PayloadBytesSent counts Troupe's packets. WireBytesSent adds their netcode,
	// UDP and IP framing, and netcode's own packets.
	PayloadBytesSent, WireBytesSent uint64
	// WireBytesReceived counts every datagram that came, with its framing.
	WireBytesReceived            uint64
	PacketsSent, PacketsReceived uint64
	// Drops counts what all matches dropped or refused, and PacketDrops the
	// datagrams that reached none, by the reasons that netcode.Stats lists.
	Drops       map[actors.Reason]uint64
	PacketDrops map[string]uint64
}

// Stats returns the host's totals.
func (h *Host) Stats() Stats {
	s := h.server.Stats()
	return Stats{
		Matches: len(h.Matches()), Connections: s.Clients,
		PayloadBytesSent: s.PayloadBytesSent, WireBytesSent: s.WireBytesSent, WireBytesReceived: s.WireBytesReceived,
		PacketsSent: s.PacketsSent, PacketsReceived: s.PacketsReceived,
		Drops: h.reporter.Counts(), PacketDrops: s.Drops,
	}
}
