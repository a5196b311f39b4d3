// Package release records what a release promises, and holds the tree to every record.
//
// A record is a folder of testdata. It has lists of facts, which may only grow, and samples
// of what users keep, which must go on working. docs/development.md describes both.
package release
