// Package soakpb holds the generated classes of the soak test's game.
package soakpb

//go:generate go run ../../../../cmd/troupe gen soak.proto
