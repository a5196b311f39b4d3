// Package link is both ends of the link between a match and one client:
// acknowledgements, loss detection, per-actor reliable order, splitting and
// assembly, baselines and the byte budget.
//
// [Server] and [Client] have no I/O, clock or goroutine. The actor in package
// connection runs the one, and package client the other. docs/protocol.md
// describes what they exchange.
package link

// Protocol is the version of the wire format.
const Protocol = 1
