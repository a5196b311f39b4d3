// Package arenapb is the arena's schema, and the Go that is generated from it.
package arenapb

//go:generate go run ../../../cmd/troupe gen --ts ../../../web/arena/pb arena.proto
