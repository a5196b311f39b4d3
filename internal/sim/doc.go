// Package sim tests whole matches, through the public API alone.
//
// TestSimulation plays two random matches for each seed, over bad links. The
// arena is about which client should have which actor, value and call. The tour
// is about logins, reconnects, travel and prediction. Each compares every
// callback with a model of its own. Then it heals the links, and requires every
// client to catch up. A seed replays exactly:
//
//	go test ./internal/sim -run TestSimulation/tour -seed 7 -story -v
//	go test ./internal/sim -run TestSimulation -first 1000 -seeds 10000
package sim
