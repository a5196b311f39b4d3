// Package sim tests whole matches, through the public API alone.
//
// TestSimulation plays a random match for each seed, over bad links. It keeps
// its own model of which client should have which actor, value and call, and
// compares each callback on a client with that. Then it heals the links, and
// requires every client to catch up. A seed replays exactly:
//
//	go test ./internal/sim -run TestSimulation -seed 7 -story
//	go test ./internal/sim -run TestSimulation -first 1000 -seeds 10000
package sim
