package websocket

import (
	"encoding/binary"
	"time"

	ws "github.com/coder/websocket"

	"github.com/troupe-net/troupe/connection/internal/web"
	"github.com/troupe-net/troupe/connection/transport"
)

const (
	// readSize bounds what one connection is read at a time, so that a flood cannot
	// hold the caller. The rest waits in the kernel.
	readSize = 16 << 10
	// restingBacklog is the memory that an empty backlog may keep.
	restingBacklog = 4 << 10
)

// socket is a TCP socket that never blocks.
type socket interface {
	// read returns what waits, if anything, and how long ago the last of it came. ok
	// is false once the stream has ended.
	read(buf []byte, now time.Time) (n int, age time.Duration, ok bool)
	// write returns how much the system took. What a broken socket is given is lost.
	write(p []byte) int
	close()
}

// polledConn is a connection with no goroutine. Its owner calls read and upkeep, and
// closes the socket by release once either has returned false.
//
// Invariant: the socket is used only with Mu held and sock not nil, so no call can
// reach a recycled descriptor. backlog is whole frames, less what was written of the first.
type polledConn struct {
	web.End
	sock     socket
	backlog  []byte
	decoder  decoder
	lastRead time.Time
	nextBeat time.Time
	// finished says that the socket is of no more use. Until closeBy, one that has
	// sent its close frame is still read: closing it with unread bytes would reset it,
	// and the peer might lose the last datagrams.
	finished bool
	closeBy  time.Time
}

func newPolledConn(sock socket, server bool, counters *web.Counters, timeout time.Duration, now time.Time) *polledConn {
	c := &polledConn{sock: sock, decoder: decoder{masked: server}, lastRead: now}
	c.Start(counters, timeout, now)
	c.nextBeat = now.Add(c.Interval())
	return c
}

// Send implements [transport.Conn].
func (c *polledConn) Send(p []byte) {
	c.Hold(p)
	c.Flush()
}

// Hold implements [transport.Batcher].
func (c *polledConn) Hold(p []byte) {
	c.Mu.Lock()
	defer c.Mu.Unlock()
	if len(c.backlog) > web.MaxBacklog/2 {
		c.flush()
	}
	if c.MaySend(p, len(c.backlog)) {
		c.queue(opBinary, p)
	}
}

// Flush implements [transport.Batcher].
func (c *polledConn) Flush() {
	c.Mu.Lock()
	defer c.Mu.Unlock()
	c.flush()
}

// Close implements [transport.Conn].
func (c *polledConn) Close() {
	c.Mu.Lock()
	defer c.Release()
	c.hangUp(transport.ErrClosed, ws.StatusNormalClosure, time.Now())
}

func (c *polledConn) queue(op byte, payload []byte) {
	c.backlog = appendFrame(c.backlog, op, payload, !c.decoder.masked)
}

// signal sends a frame that is no datagram, unless the socket is too far behind.
func (c *polledConn) signal(op byte, payload []byte) {
	if len(c.backlog) < web.MaxBacklog && !c.Ended() {
		c.queue(op, payload)
	}
}

func (c *polledConn) flush() {
	if len(c.backlog) > 0 && c.sock != nil {
		n := c.sock.write(c.backlog)
		c.backlog = c.backlog[:copy(c.backlog, c.backlog[n:])]
	}
}

func (c *polledConn) hangUp(err error, code ws.StatusCode, now time.Time) {
	if c.Fail(err) {
		c.closeBy = now.Add(web.Linger)
		c.queue(opClose, binary.BigEndian.AppendUint16(nil, uint16(code)))
		c.flush()
	}
}

// read takes what waits in the socket, by way of buf.
func (c *polledConn) read(buf []byte, now time.Time) (goesOn bool) {
	c.Mu.Lock()
	defer c.Release()
	n, age, ok := c.sock.read(buf, now)
	// The age comes from the wall clock, which can be set.
	at := now.Add(-max(min(age, now.Sub(c.lastRead)), 0))
	c.lastRead = now
	if !ok {
		c.Fail(transport.ErrPeerClosed)
		c.finished = true
	} else if n > 0 && c.decoder.fault == 0 {
		c.decode(buf[:n], at)
	}
	return !c.finished
}

func (c *polledConn) decode(data []byte, at time.Time) {
	c.Heard = true
	var pinged bool
	c.decoder.feed(data, func(op byte, payload []byte) {
		switch op {
		case opBinary:
			c.Deliver(at, payload)
		case opPing:
			c.signal(opPong, payload)
			pinged = true
		case opClose:
			c.hangUp(transport.ErrPeerClosed, closeCode(payload), at)
			c.finished = true
		}
	})
	if fault := c.decoder.fault; fault != 0 {
		c.Counters.Drop(web.DropMalformed)
		c.hangUp(errBroken(fault), fault, at)
	} else if pinged {
		c.flush()
	}
}

// upkeep keeps the connection alive or times it out, and sends its backlog.
func (c *polledConn) upkeep(now time.Time) (goesOn bool) {
	c.Mu.Lock()
	defer c.Release()
	if !now.Before(c.nextBeat) {
		c.nextBeat = now.Add(c.Interval() - upkeepInterval/2)
		probe, keepAlive := c.Beat(now)
		if probe {
			c.signal(opPing, nil)
		}
		if keepAlive {
			c.signal(opBinary, nil)
		}
		if len(c.backlog) == 0 && cap(c.backlog) > restingBacklog {
			c.backlog = nil
		}
	}
	c.flush()
	return !c.finished && (!c.Ended() || now.Before(c.closeBy))
}

func (c *polledConn) release() {
	c.Mu.Lock()
	defer c.Mu.Unlock()
	c.sock.close()
	c.sock, c.backlog = nil, nil
}
