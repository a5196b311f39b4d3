// Package limits tests that a match can be trusted past its limits. Each test passes
// one, and requires a named refusal, a flat heap, and that a player of the same
// match and one of another play on.
//
// The heap is the whole process's, so no test here is parallel. The limit on a class's
// fields holds before any match runs, and is tested in packages gen and schema.
package limits
