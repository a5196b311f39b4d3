// Package dungeonpb is the dungeon's schema, and the Go that is generated from it.
package dungeonpb

//go:generate go run ../../../cmd/troupe gen dungeon.proto
