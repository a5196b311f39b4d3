// Package delivery is the game on which the rules of order and delivery (O),
// relevancy (V), ticks (T) and reporting (D) are tested.
package delivery

//go:generate go run ../../../cmd/troupe gen delivery.proto
