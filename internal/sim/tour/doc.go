// Package tour is the schema of the game that simulates players, levels and prediction.
package tour

//go:generate go run ../../../cmd/troupe gen tour.proto
