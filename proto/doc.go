// Package proto holds Troupe's schemas: the options and classes that games import,
// the wire format, and the messages between the runtime's actors and between nodes.
package proto

import "embed"

//go:generate go run ../cmd/troupe gen -I . troupe/troupe.proto troupe/gameplay.proto troupe/wire.proto troupe/mail.proto troupe/cluster.proto

//go:embed troupe/troupe.proto troupe/gameplay.proto
var importable embed.FS

// Importable returns the text of a file that any schema may import:
// "troupe/troupe.proto" or "troupe/gameplay.proto".
func Importable(name string) (text string, ok bool) {
	data, err := importable.ReadFile(name)
	return string(data), err == nil
}
