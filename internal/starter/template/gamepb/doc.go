// Package gamepb is the Go code of game.proto.
package gamepb

//go:generate go run github.com/troupe-net/troupe/cmd/troupe gen game.proto
