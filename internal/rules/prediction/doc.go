// Package prediction tests the rules for ticks and prediction (T), through the
// public API alone. A test's name starts with its rule.
package prediction

//go:generate go run ../../../cmd/troupe gen predictionpb/prediction_rules.proto
