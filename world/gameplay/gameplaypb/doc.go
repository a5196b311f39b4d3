// Package gameplaypb is the generated code of package gameplay's default classes.
package gameplaypb

//go:generate go run ../../../cmd/troupe gen troupe_gameplay.proto
