// Package doorpb is the door's schema, and the Go that is generated from it.
package doorpb

//go:generate go run ../../../cmd/troupe gen door.proto
