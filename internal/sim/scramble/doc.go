// Package scramble is the schema of the game that tests determinism.
package scramble

//go:generate go run ../../../cmd/troupe gen scramble.proto
