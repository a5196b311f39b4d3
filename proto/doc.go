// Package proto holds Troupe's schemas: the options that games import, the wire
// format, and the messages between the runtime's actors. Their Go code is in
// the packages below.
package proto

//go:generate go run ../cmd/troupe gen -I . troupe/troupe.proto troupe/wire.proto troupe/mail.proto
