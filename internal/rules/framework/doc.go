// Package framework tests the rules for players, levels and bots (G), and what
// other rules say of them, through the public API alone. A test's name starts
// with its rule.
package framework

//go:generate go run ../../../cmd/troupe gen frameworkpb/framework_rules.proto
