// Package conformance keeps the wire format and docs/protocol.md in step. Its
// tests play a scripted match, compare every packet with testdata/packets.json,
// and have package reference decode that file to the values that the script set.
package conformance
