// Package state tests the rules for actors (A), properties (P) and where a call
// runs (R), through the public API alone. A test's name starts with its rule.
package state

//go:generate go run ../../../cmd/troupe gen statepb/state_rules.proto statepb/state_types.proto
//go:generate go run ../../../cmd/troupe gen testdata/evolution/v1/evolution_v1.proto
//go:generate go run ../../../cmd/troupe gen testdata/evolution/v2/evolution_v2.proto
//go:generate go run ../../../cmd/troupe gen testdata/evolution/v3/evolution_v3.proto
