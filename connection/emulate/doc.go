// Package emulate puts a bad network around any transport: seeded loss, delay,
// jitter, duplication, reordering and a rate limit, for each direction.
//
// A [Line] is one direction. It has no clock or goroutine, so simulations drive
// it in virtual time. [Wrap] puts two lines around a connection, in real time.
//
// Only payloads cross the lines. The handshake and keep-alives of the wrapped
// transport do not, so even total loss does not make it time out.
package emulate
