// Package limits lists the bounds of a match that a game can change, and what
// happens past each. Set them in world.Config:
//
//	world.Config{Game: game, Limits: limits.Limits{ReconnectGrace: time.Minute}}
//
// Clients learn theirs in the handshake. docs/limits.md also has the fixed ones.
package limits

import "time"

// None stands in a setting whose zero means its default, and which says what it does
// there: ReconnectGrace, EmptyTimeout, a world's MaxSpectators, and a host's MaxLoad and Drain.
const None = -1

// Limits holds the bounds that a game can change. A zero field means its default.
type Limits struct {
	// CallBytes bounds the arguments of a reliable call, and a reply. A larger
	// one fails as too_large. Default 64 KiB.
	CallBytes int
	// StateBytes bounds one actor's state. A write that passes it is reported
	// as too_large, and clients keep the last value. Default 1 MiB.
	StateBytes int
	// ReliableCalls and ReliableBytes bound a connection's unacknowledged
	// reliable calls. Past either it is closed as reliable_overflow. Defaults
	// 4,096 and 4 MiB.
	ReliableCalls, ReliableBytes int
	// HeldBytes bounds what a connection holds of messages that are incomplete
	// or out of order. Senders wait, and a peer that does not is closed as
	// protocol_violation. Default 4 MiB.
	HeldBytes int
	// DownBytesPerSecond is the byte budget of a connection. When it is spent,
	// unreliable calls are dropped as saturated, and the rest waits. Default 100,000.
	DownBytesPerSecond int
	// UpPacketsPerSecond and UpCallsPerSecond bound a client, with one second's
	// burst. UpBytesPerSecond does with a burst of UpBurstBytes. Clients pace
	// themselves, and a peer that does not is closed as rate_limited. Defaults
	// 300, 1,000, 32,000 and 128 KiB.
	UpPacketsPerSecond, UpCallsPerSecond, UpBytesPerSecond, UpBurstBytes int
	// Actors bounds the actors of a match. A further spawn is reported as
	// too_many_actors. Default 1,000,000.
	Actors int
	// Connections bounds the clients of a match. More are refused as
	// match_full. Default 4,096.
	Connections int
	// Mailbox bounds the mail that waits for an actor. More is returned as
	// mailbox_full, and an overrunning actor is ended as actor_stuck. Default 65,536.
	Mailbox int
	// Rounds bounds the rounds of messages in a tick. The rest waits a tick. Default 8.
	Rounds int
	// Timeout is the silence, or the unfinished handshake, that closes a
	// connection as timeout. Default 10 s.
	Timeout time.Duration
	// Lead bounds how far ahead of the server a client stamps its calls and
	// input. A peer that passes it is closed as protocol_violation. Default 1 s.
	Lead time.Duration
	// Handler is how long one callback may run before the tick goes on without
	// its actor, which is reported as overrun. Default 15 ms.
	Handler time.Duration
	// Stall is how long a tick may take before the match ends as match_stalled.
	// Default 10 s.
	Stall time.Duration
	// Reply is how long a caller waits for an answer, and a login for the game
	// mode's, before it gets timeout. Default 30 s.
	Reply time.Duration
	// ReconnectGrace is how long a player whose connection was lost stays in the match, to
	// reconnect. [None] means not at all. Default 30 s.
	ReconnectGrace time.Duration
	// Load is how long a client may take to load a level before its connection is
	// closed as timeout. Default 2 min.
	Load time.Duration
	// Rewind bounds the age of the view that a client may claim. An older one gets
	// the bound, and is reported as view_too_old. At most 5 s. Default 600 ms.
	Rewind time.Duration
	// EmptyTimeout is how long a match goes on with nobody but bots in it, or on the way
	// to it, before it ends as match_empty. [None] means for ever. Default 1 min.
	EmptyTimeout time.Duration
	// Save is how long final saves may outlive their match. Their context then
	// ends, and they are reported as save_failed. Default 10 s.
	Save time.Duration
}
