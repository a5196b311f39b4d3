// Package webtransport carries datagrams over WebTransport, which gives a browser
// what UDP gives other clients: a lost packet delays no other. Clients connect with
// the tokens of a netcode server. docs/protocol-transports.md has the bytes.
//
// A server needs no certificate authority. By default it signs its own short-lived
// certificates, and clients trust them by the hashes that come with their tokens.
package webtransport
