// Package building tests what a game builds its actors from: listed components,
// audiences, reach, lifespans, attachment, and the parts of a game.
package building

//go:generate go run ../../../cmd/troupe gen buildingpb/building_rules.proto
