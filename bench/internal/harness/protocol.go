package harness

import (
	"time"

	"github.com/troupe-net/troupe/bench/internal/workload"
	"github.com/troupe-net/troupe/internal/usage"
	"github.com/troupe-net/troupe/world/host"
)

// The parent writes requests to a child's standard input, as JSON, and reads
// one reply to each from its standard output.

type op string

const (
	// opBegin gives either child the Config. It comes first.
	opBegin op = "begin"
	// opSample has either child return its totals.
	opSample op = "sample"
	// opOpen and opClose are opSample at the ends of the measured window.
	opOpen  op = "open"
	opClose op = "close"

	// opHeap has the server collect its garbage, and then return its totals.
	opHeap op = "heap"
	// opStart has the server start a Count of matches, and return their clients' Tokens and Endpoints.
	opStart op = "start"
	// opFault has the server make one actor panic and one block.
	opFault op = "fault"
	// opFreeze has the server stop changing its matches.
	opFreeze op = "freeze"
	// opDiff has the server return the Diffs of a View from its match with that Index.
	opDiff op = "diff"

	// opJoin has the driver start a client for each of the Tokens.
	opJoin op = "join"
	// opLook has the driver return the View of its client with that Index.
	opLook op = "look"

	// opPlay has a rig run a Count of ticks.
	opPlay op = "play"
)

type request struct {
	Op        op
	Config    Config         `json:",omitzero"`
	Tokens    [][]byte       `json:",omitzero"`
	Endpoints host.Endpoints `json:",omitzero"`
	Count     int            `json:",omitzero"`
	Index     int            `json:",omitzero"`
	View      workload.View  `json:",omitzero"`
}

type reply struct {
	Error     string         `json:",omitzero"`
	Sample    sample         `json:",omitzero"`
	Tokens    [][]byte       `json:",omitzero"`
	View      workload.View  `json:",omitzero"`
	Endpoints host.Endpoints `json:",omitzero"`
	Diffs     []string       `json:",omitzero"`
}

// sample is a child's totals since it began.
type sample struct {
	Uptime time.Duration
	Usage  usage.Usage
	Server serverSample `json:",omitzero"`
	Driver driverSample `json:",omitzero"`
}

type serverSample struct {
	workload.ServerCounts
	Host host.Stats
	// Ticks, their durations and the matches' rates are of the ticks since the last sample.
	Ticks                           int64
	LateP99, TookP50, TookP99       time.Duration
	Took                            time.Duration
	MeanTicksPerS, SlowestTicksPerS float64
	// Applied counts the inputs up to the end of the last tick.
	Applied int64
	// HeapBytes answers only opHeap, and the other two only opOpen and opClose.
	Allocs, HeapBytes uint64
	Collections       uint32
	// Panicked and Blocked count the actors that did so on request.
	Panicked, Blocked int64
}

type driverSample struct {
	workload.ClientCounts
	// Playing counts the clients that have finished joining, up to the first that has not.
	Playing int
	// LateP99 is of the clients' updates since the last sample, and Stalest of their movers.
	LateP99, Stalest time.Duration
	// Disconnects counts the clients that could not connect or did not stay,
	// and FirstDisconnect says why.
	Disconnects     int
	FirstDisconnect string
}
