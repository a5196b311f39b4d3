// Package connection runs both ends of a link between a match and one client:
// acknowledgements, loss detection, per-actor reliable order, splitting and
// assembly, baselines and the byte budget. It is part of the runtime: games use
// the transports below it, and nothing here is promised to stay.
//
// [Server] and [Client] share one link, and have no I/O, clock or goroutine.
// [Actor] is the Proto.Actor shell that joins a Server to its transport and its
// world. docs/protocol.md describes what they exchange.
package connection

// Protocol is the version of the wire format.
const Protocol = 1
