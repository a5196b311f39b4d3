// Package racepb is the schema of the embedding example's game.
package racepb

//go:generate go run ../../../cmd/troupe gen race.proto
