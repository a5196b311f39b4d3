package websocket

import (
	"net"
	"sync"
	"time"
)

// sipper reads a byte at a time, so that no buffer holds what follows the handshake
// when the socket is taken over.
type sipper struct{ net.Conn }

func (s sipper) Read(p []byte) (int, error) { return s.Conn.Read(p[:min(len(p), 1)]) }

// polledClient does its reading and upkeep inside the caller's Receive and Send. The
// call that finds it ended closes the socket.
type polledClient struct {
	*polledConn

	pumpMu     sync.Mutex // Taken before the connection's own lock.
	released   bool
	nextUpkeep time.Time
	buf        [readSize / 4]byte
}

// Send implements [transport.Conn].
func (c *polledClient) Send(p []byte) {
	c.polledConn.Send(p)
	c.pump(false)
}

// Receive implements [transport.Conn].
func (c *polledClient) Receive(buf []byte) (int, time.Time) {
	if n, at := c.polledConn.Receive(buf); n > 0 {
		return n, at
	}
	c.pump(true)
	return c.polledConn.Receive(buf)
}

// Close implements [transport.Conn].
func (c *polledClient) Close() {
	c.polledConn.Close()
	c.pump(true)
}

func (c *polledClient) pump(starved bool) {
	c.pumpMu.Lock()
	defer c.pumpMu.Unlock()
	now := time.Now()
	due := !now.Before(c.nextUpkeep)
	if c.released || !starved && !due {
		return
	}
	if c.read(c.buf[:], now); due {
		c.nextUpkeep = now.Add(upkeepInterval)
		c.upkeep(now)
	}
	if c.released = c.Err() != nil; c.released {
		c.release()
	}
}
