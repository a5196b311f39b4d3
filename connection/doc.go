// Package connection is the actor that serves one client: it orders each
// replicated actor's calls, assembles bunches and keeps within the byte budget.
//
// A match makes its own, from types that only the runtime can name, so nothing here
// can be called from outside, or is promised to stay. What games use is in
// the packages below: the datagram interface, encrypted UDP, WebSocket, WebTransport,
// and an emulated bad network.
package connection
