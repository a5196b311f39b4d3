// Package predictionpb is the schema of the game with which package prediction tests the rules.
package predictionpb
