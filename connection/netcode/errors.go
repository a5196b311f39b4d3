package netcode

import "errors"

// The errors that [Dial] wraps, besides transport.ErrTimeout and those of its
// context. The dialers of packages websocket and webtransport wrap them too.
var (
	// ErrDenied means that the server is full, or that its Admit refused. Over
	// the other transports it may also mean that the token was used before.
	ErrDenied = errors.New("the server denied the connection")
	// ErrTokenExpired means that the token ran out before the handshake ended.
	ErrTokenExpired = errors.New("the connect token has expired")
	// ErrInvalidToken means that the bytes are not a netcode 1.02 token. Over
	// the other transports it may also mean that the server found it invalid.
	ErrInvalidToken = errors.New("the connect token is invalid")
)
