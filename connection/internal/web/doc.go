// Package web is what the WebSocket and WebTransport transports share: the
// handshake of docs/protocol-transports.md, the check of origins, a server's
// bounds and counters, and a connection over blocking reads and writes.
package web
