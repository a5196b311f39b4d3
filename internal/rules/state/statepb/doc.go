// Package statepb is the schema of the game with which package state tests the rules.
package statepb
