// Package arena is the schema of the simulated match.
package arena

//go:generate go run ../../../cmd/troupe gen arena.proto
