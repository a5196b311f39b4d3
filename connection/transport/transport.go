// Package transport is the small datagram interface that Troupe runs on.
// Packages netcode, websocket and webtransport implement it, and package emulate
// wraps any implementation in a bad network.
package transport

import (
	"errors"
	"time"
)

// MaxPayload is the size of the largest datagram that a [Conn] takes.
const MaxPayload = 1200

// The errors that [Conn.Err] returns, possibly wrapped.
var (
	// ErrClosed means that this end closed the connection.
	ErrClosed = errors.New("the connection was closed by this end")
	// ErrPeerClosed means that the other end closed the connection.
	ErrPeerClosed = errors.New("the connection was closed by the other end")
	// ErrTimeout means that the other end was silent for too long.
	ErrTimeout = errors.New("the connection timed out")
)

// Conn is one end of an established, authenticated datagram connection.
// Datagrams may be lost, duplicated or reordered, but arrive whole. The
// transport keeps the connection alive by itself. No method waits for the other
// end, except a client's Close, and all are safe for concurrent use.
type Conn interface {
	// Send sends one datagram of 1 to [MaxPayload] bytes and does not keep p.
	// What the transport has no room for is dropped.
	Send(p []byte)

	// Receive moves the oldest waiting datagram into buf, which must hold
	// [MaxPayload] bytes, and returns its length and when it arrived. The
	// length is 0 if none waits. The queue is bounded, and what it holds can
	// still be read after the connection has ended.
	Receive(buf []byte) (n int, at time.Time)

	// Notify sets the function that is called when a datagram arrives at an
	// empty queue, and when the connection ends. If either has happened
	// already, wake is called at once. It may run on any goroutine, and must
	// neither block nor call the Conn.
	Notify(wake func())

	// Err returns nil while the connection is open, and then why it ended.
	Err() error

	// Close ends the connection and tells the other end, after the datagrams
	// already sent. A client's may wait up to half a second for those to leave.
	// Later calls do nothing.
	Close()
}

// Batcher is a [Conn] that can save system calls, by sending the datagrams of
// several connections together.
type Batcher interface {
	// Hold is Send, except that the datagram may wait until Flush or Close.
	Hold(p []byte)
	// Flush sends what this connection holds, and perhaps what others do.
	Flush()
}
