// Package benchpb holds the generated classes of the benchmarks' workloads.
package benchpb

//go:generate go run ../../../../cmd/troupe gen bench.proto
