package netcode

import (
	"net/netip"
	"sync"
	"time"
)

// polledClient is a connection that does its reading and upkeep inside the
// caller's Receive and Send. The call that finds it ended closes the socket.
type polledClient struct {
	*conn

	readMu     sync.Mutex // Taken before the conn's own lock.
	raw        rawSocket  // Nil once closed.
	nextUpkeep time.Time
}

func newPolledClient(s *session, raw rawSocket) *polledClient {
	c := &polledClient{conn: newConn(s, raw, netip.AddrPort{}, &counters{}), raw: raw}
	c.greet()
	return c
}

// Send implements transport.Conn.
func (c *polledClient) Send(p []byte) {
	c.conn.Send(p)
	c.pump(false)
}

// Receive implements transport.Conn.
func (c *polledClient) Receive(buf []byte) (int, time.Time) {
	n, at := c.conn.Receive(buf)
	c.pump(n == 0)
	if n == 0 {
		return c.conn.Receive(buf)
	}
	return n, at
}

// Close implements transport.Conn.
func (c *polledClient) Close() {
	c.conn.Close()
	c.readMu.Lock()
	defer c.readMu.Unlock()
	c.release()
}

// pump reads the socket if the caller is out of datagrams, or upkeep is due.
func (c *polledClient) pump(starved bool) {
	c.readMu.Lock()
	defer c.readMu.Unlock()
	if c.raw == nil || !starved && time.Until(c.nextUpkeep) > 0 {
		return
	}
	now := drainSocket(c.raw, func(batch []datagram) {
		for i := range batch {
			c.deliver(batch[i].at, batch[i].data)
		}
	})
	if !now.Before(c.nextUpkeep) {
		c.nextUpkeep = now.Add(upkeepInterval)
		c.upkeep(now)
	}
	if c.Err() != nil {
		c.release()
	}
}

func (c *polledClient) release() {
	if c.raw != nil {
		_ = c.raw.close() // Nothing is buffered, so nothing can be lost.
		c.raw = nil
	}
}
