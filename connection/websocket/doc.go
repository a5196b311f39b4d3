// Package websocket carries datagrams as WebSocket messages, for browsers and for
// networks that block UDP. Clients connect with the tokens of a netcode server.
// docs/protocol-transports.md has the bytes.
//
// TCP loses nothing, so a lost segment delays all that is behind it. A socket that
// falls behind has datagrams dropped, and never holds up the sender.
//
// # Structure
//
// coder/websocket opens every connection. Over TLS, and on systems other than
// Linux, goroutines go on reading and writing through it. Waking them for each
// packet costs more than a match does, so on Linux a plain TCP socket is then taken
// out of the runtime's poller: [Server.Poll] reads those that have data, and Send
// writes without blocking. The library cannot stop in the middle of a frame, so
// such a connection does its own framing.
package websocket
