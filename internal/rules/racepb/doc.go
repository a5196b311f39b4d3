// Package racepb is the schema of a game that tests all that passes between a match and its embedder.
package racepb

//go:generate go run ../../../cmd/troupe gen race.proto
