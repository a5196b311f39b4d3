// Package link is both ends of the link between a match and one client:
// acknowledgements, loss detection, per-actor reliable order, splitting and
// assembly, baselines and the byte budget.
//
// [Server] and [Client] have no I/O, clock or goroutine. The actor in package
// connection runs the one, and package client the other. docs/protocol.md
// describes what they exchange.
//
// Both embed a link. Its stream.go queues messages and flush.go sends them, while
// acks.go and ledger.go find what was lost, and orderer.go restores the order.
//
// The server reads packets in intake.go and steering.go. It takes a tick's changes in
// feed.go, chooses among them in state.go, and writes them in opening.go and blocks.go.
// The client reads packets in receive.go and entry.go, queues what they say for the
// game in events.go, and sends input in input.go.
package link

// Protocol is the version of the wire format.
const Protocol = 1
