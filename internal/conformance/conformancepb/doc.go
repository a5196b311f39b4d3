// Package conformancepb is the schema of the golden packets, and the Go that is
// generated from it.
package conformancepb

//go:generate go run ../../../cmd/troupe gen conformance.proto
