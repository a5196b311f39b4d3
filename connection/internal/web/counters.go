package web

import (
	"maps"
	"sync"
	"sync/atomic"

	"github.com/troupe-net/troupe/connection/netcode"
)

// Counters holds a server's totals.
type Counters struct {
	// Framing is about how many bytes the layers below add to a datagram. The
	// kernel and QUIC do not tell.
	Framing uint64

	sent, sentBytes, received, receivedBytes atomic.Uint64

	mu    sync.Mutex
	drops map[string]uint64
}

// Sent counts a datagram that was queued to be sent.
func (c *Counters) Sent(size int) {
	c.sent.Add(1)
	c.sentBytes.Add(uint64(size))
}

// Received counts a datagram that came.
func (c *Counters) Received(size int) {
	c.received.Add(1)
	c.receivedBytes.Add(uint64(size))
}

// Drop counts a datagram or a connection that was dropped.
func (c *Counters) Drop(reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.drops == nil {
		c.drops = map[string]uint64{}
	}
	c.drops[reason]++
}

// Stats returns the totals, with no count of clients.
func (c *Counters) Stats() netcode.Stats {
	s := netcode.Stats{PacketsSent: c.sent.Load(), PacketsReceived: c.received.Load(), PayloadBytesSent: c.sentBytes.Load(), Drops: map[string]uint64{}}
	s.WireBytesSent = s.PayloadBytesSent + s.PacketsSent*c.Framing
	s.WireBytesReceived = c.receivedBytes.Load() + s.PacketsReceived*c.Framing
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.Copy(s.Drops, c.drops)
	return s
}
