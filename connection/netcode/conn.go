package netcode

import (
	"net/netip"
	"sync"
	"time"

	"github.com/troupe-net/troupe/connection/internal/inbox"
	"github.com/troupe-net/troupe/connection/transport"
)

// conn is either end of an established connection. Its owner reads the socket,
// and calls deliver and upkeep.
//
// Invariant: the socket is used only with mu held and err nil. So the owner may
// close it once the conn has ended, and no send can reach a recycled descriptor.
type conn struct {
	sock     socket
	batch    batchSocket    // Nil if sock is none.
	to       netip.AddrPort // Zero if the socket is connected.
	counters *counters
	onEnd    func() // Optional. It is called once, with mu held.

	mu      sync.Mutex
	err     error
	wake    func() // Called with mu released.
	inbox   inbox.Queue
	session session
}

func newConn(s *session, sock socket, to netip.AddrPort, counters *counters) *conn {
	batch, _ := sock.(batchSocket)
	return &conn{sock: sock, batch: batch, to: to, counters: counters, inbox: inbox.New(s.lastHeard), session: *s}
}

// Send implements [transport.Conn].
func (c *conn) Send(p []byte) { c.send(p, nil) }

// Hold implements transport.Batcher.
func (c *conn) Hold(p []byte) { c.send(p, c.batch) }

// Flush implements transport.Batcher. A connection that has ended leaves the
// socket alone, because that may be closed.
func (c *conn) Flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil && c.batch != nil {
		c.counters.refused(c.batch.flush())
	}
}

func (c *conn) send(p []byte, batch batchSocket) {
	if !kindPayload.fits(len(p)) {
		c.counters.count(dropSendSize)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return
	}
	if c.session.unconfirmed {
		c.sendKeepAlive()
	}
	packet := c.session.seal(kindPayload, p)
	if batch == nil {
		c.counters.transmit(c.sock, c.to, packet, len(p))
		return
	}
	c.counters.sent(c.to, packet, len(p))
	c.counters.refused(batch.hold(packet, c.to))
}

// Receive implements [transport.Conn].
func (c *conn) Receive(buf []byte) (int, time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.inbox.Pop(buf)
}

// Notify implements [transport.Conn].
func (c *conn) Notify(wake func()) {
	c.mu.Lock()
	c.wake = wake
	c.unlock(c.inbox.Len() > 0 || c.err != nil)
}

// Err implements [transport.Conn].
func (c *conn) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// Close implements [transport.Conn].
func (c *conn) Close() {
	c.Flush()
	c.mu.Lock()
	open := c.err == nil
	if open {
		for range disconnectCopies {
			c.counters.transmit(c.sock, c.to, c.session.seal(kindDisconnect, nil), 0)
		}
		c.end(transport.ErrClosed)
	}
	c.unlock(open)
}

// greet sends the keep-alive that ends the handshake, before c is shared.
func (c *conn) greet() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sendKeepAlive()
}

// deliver takes a packet from the peer's address, which it may overwrite. It
// reports false if the connection had already ended.
func (c *conn) deliver(at time.Time, packet []byte) bool {
	c.mu.Lock()
	if c.err != nil {
		c.mu.Unlock()
		return false
	}
	wasEmpty := c.inbox.Len() == 0
	c.counters.count(c.read(at, packet))
	c.unlock(c.err != nil || wasEmpty && c.inbox.Len() > 0)
	return true
}

func (c *conn) read(at time.Time, packet []byte) drop {
	e, ok := parseEnvelope(packet)
	switch {
	case ok && e.kind() >= kindKeepAlive:
	case ok && e.kind() == kindResponse, len(packet) == requestSize && packet[0] == byte(kindRequest):
		return dropAlreadyConnected
	default:
		return dropMalformed
	}
	body, why := c.session.open(at, e)
	switch {
	case why != kept:
		return why
	case e.kind() == kindDisconnect:
		c.end(transport.ErrPeerClosed)
	case e.kind() == kindPayload && !c.inbox.Push(at, body):
		return dropQueueFull
	}
	return kept
}

// upkeep times the connection out or keeps it alive. It is due every
// upkeepInterval.
func (c *conn) upkeep(now time.Time) {
	c.mu.Lock()
	c.inbox.Trim()
	timedOut := c.err == nil && c.session.timedOut(now)
	if timedOut {
		c.end(transport.ErrTimeout)
	} else if c.err == nil && c.session.keepAliveDue(now) {
		c.sendKeepAlive()
	}
	c.unlock(timedOut)
}

func (c *conn) sendKeepAlive() {
	c.counters.transmit(c.sock, c.to, c.session.seal(kindKeepAlive, c.session.keepAlive[:]), 0)
}

func (c *conn) end(err error) {
	c.err = err
	if c.onEnd != nil {
		c.onEnd()
	}
}

// unlock releases mu, and then calls wake if there is news.
func (c *conn) unlock(news bool) {
	wake := c.wake
	c.mu.Unlock()
	if news && wake != nil {
		wake()
	}
}
