package netcode

import (
	"net/netip"
	"sync/atomic"
)

// Stats holds a server's totals since it started. The servers of packages
// websocket and webtransport use it too, and say how theirs differ.
type Stats struct {
	// PacketsSent and PacketsReceived count UDP datagrams of every kind,
	// including received ones that were then dropped.
	PacketsSent, PacketsReceived uint64
	// PayloadBytesSent counts the bytes that connections were given and sent.
	PayloadBytesSent uint64
	// WireBytesSent counts every packet with its netcode, UDP and IP framing.
	WireBytesSent uint64
	// WireBytesReceived counts every datagram that came, likewise.
	WireBytesReceived uint64
	// Clients is the number of open connections.
	Clients int
	// Drops counts dropped packets, under the reasons that have occurred:
	//
	//	malformed           not a packet that a client sends
	//	replayed            seen before, or too old to tell
	//	forged              failed authentication
	//	unknown_peer        from an address with no connection or handshake
	//	already_connected   a handshake from a connected address or client id
	//	wrong_protocol      a token for another protocol id
	//	wrong_address       a token that lists none of PublicAddrs
	//	token_invalid       a token that is damaged, or made with another key
	//	token_expired       a token past its expiry
	//	token_reused        a token that has connected, or came from elsewhere first
	//	token_history_full  too many unexpired tokens to remember another
	//	pending_full        too many unfinished handshakes
	//	server_full         denied, because 65,536 clients are connected
	//	denied              denied by Admit
	//	queue_full          the connection had too many unread payloads
	//	kernel_buffer       the socket's buffer was full (Linux, unless Portable)
	//	send_size           Send was given no bytes, or too many
	//	send_failed         the system would not send
	//
	// A disconnect from an address with no connection is not counted, because
	// every orderly close sends spare copies.
	Drops map[string]uint64
}

// drop is the reason for dropping a packet, or kept.
type drop uint8

const (
	kept drop = iota
	dropMalformed
	dropReplayed
	dropForged
	dropUnknownPeer
	dropAlreadyConnected
	dropWrongProtocol
	dropWrongAddress
	dropTokenInvalid
	dropTokenExpired
	dropTokenReused
	dropTokenHistoryFull
	dropPendingFull
	dropServerFull
	dropDenied
	dropQueueFull
	dropKernelBuffer
	dropSendSize
	dropSendFailed
	dropKinds
)

func (d drop) String() string {
	return [dropKinds]string{
		kept:                 "kept",
		dropMalformed:        "malformed",
		dropReplayed:         "replayed",
		dropForged:           "forged",
		dropUnknownPeer:      "unknown_peer",
		dropAlreadyConnected: "already_connected",
		dropWrongProtocol:    "wrong_protocol",
		dropWrongAddress:     "wrong_address",
		dropTokenInvalid:     "token_invalid",
		dropTokenExpired:     "token_expired",
		dropTokenReused:      "token_reused",
		dropTokenHistoryFull: "token_history_full",
		dropPendingFull:      "pending_full",
		dropServerFull:       "server_full",
		dropDenied:           "denied",
		dropQueueFull:        "queue_full",
		dropKernelBuffer:     "kernel_buffer",
		dropSendSize:         "send_size",
		dropSendFailed:       "send_failed",
	}[d]
}

// The headers around a datagram, without IP options.
const (
	udpIPv4Overhead = 8 + 20
	udpIPv6Overhead = 8 + 40
)

// counters is the live form of Stats.
type counters struct {
	packetsSent, payloadBytesSent, wireBytesSent atomic.Uint64
	packetsReceived, wireBytesReceived           atomic.Uint64
	clients                                      atomic.Int64
	drops                                        [dropKinds]atomic.Uint64
}

func (c *counters) count(why drop) {
	if why != kept {
		c.drops[why].Add(1)
	}
}

// transmit sends a packet that carries the given bytes of payload, and counts it.
func (c *counters) transmit(sock socket, to netip.AddrPort, packet []byte, payload int) {
	if !sock.send(packet, to) {
		c.count(dropSendFailed)
		return
	}
	c.sent(to, packet, payload)
}

// refused counts packets that were held, and so counted as sent, and then failed.
func (c *counters) refused(n int) {
	for range n {
		c.count(dropSendFailed)
	}
}

func (c *counters) sent(to netip.AddrPort, packet []byte, payload int) {
	c.packetsSent.Add(1)
	c.payloadBytesSent.Add(uint64(payload))
	c.wireBytesSent.Add(framed(to, packet))
}

func (c *counters) received(batch ...datagram) {
	var bytes uint64
	for i := range batch {
		bytes += framed(batch[i].from, batch[i].data)
	}
	c.packetsReceived.Add(uint64(len(batch)))
	c.wireBytesReceived.Add(bytes)
}

// framed returns the size of a datagram with its UDP and IP headers.
func framed(peer netip.AddrPort, packet []byte) uint64 {
	if peer.Addr().Is4() {
		return uint64(len(packet) + udpIPv4Overhead)
	}
	return uint64(len(packet) + udpIPv6Overhead)
}

func (c *counters) snapshot() Stats {
	s := Stats{
		PacketsSent:       c.packetsSent.Load(),
		PacketsReceived:   c.packetsReceived.Load(),
		PayloadBytesSent:  c.payloadBytesSent.Load(),
		WireBytesSent:     c.wireBytesSent.Load(),
		WireBytesReceived: c.wireBytesReceived.Load(),
		Clients:           int(c.clients.Load()),
		Drops:             map[string]uint64{},
	}
	for why := range dropKinds {
		if n := c.drops[why].Load(); n > 0 {
			s.Drops[why.String()] = n
		}
	}
	return s
}
