package web

import "time"

const (
	// maxClients is as for UDP. Past it, clients are refused as server_full.
	maxClients = 1 << 16
	// MaxPending bounds a server's unfinished handshakes. They need no token, so the
	// oldest makes way as pending_full: idle sockets cannot then lock players out.
	MaxPending = 4096
	// HandshakePatience is how long a client has to answer the challenge.
	HandshakePatience = 5 * time.Second
	// DialPatience bounds a client's wait for a connection.
	DialPatience = 10 * time.Second
	// MaxMessage bounds a message of the handshake, and maxVerdict the last of them.
	MaxMessage = 2048
	maxVerdict = 512

	// MaxBacklog bounds the bytes that wait for one slow socket. Past it, datagrams
	// are dropped as send_queue_full.
	MaxBacklog = 64 << 10
	// Linger is how long a closed connection may take to deliver its last datagrams.
	Linger = 500 * time.Millisecond
	// maxBeat is the longest time between two looks at a connection's silence. A
	// keep-alive follows the last datagram within two.
	maxBeat = 500 * time.Millisecond
)

// Reasons for dropping a datagram or a connection, besides those of a refusal.
const (
	DropMalformed     = "malformed"
	DropQueueFull     = "queue_full"
	DropSendSize      = "send_size"
	DropSendFailed    = "send_failed"
	DropSendQueueFull = "send_queue_full"
	DropPendingFull   = "pending_full"
	dropUnanswered    = "handshake_timeout"
	dropWrongOrigin   = "wrong_origin"
)
