// Package compare is the command "troupe bench compare". It runs the arena workload on
// Troupe and on the servers in bench/peers in turns, and writes a table and a plot of the medians.
package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/troupe-net/troupe/bench/internal/harness"
)

// The keys of the figures, in the line of JSON that every harness prints.
const (
	cpuKey    = "cpu_ms_per_match_s"
	bytesKey  = "down_bytes_per_client_s"
	memoryKey = "rss_kib_per_match"
	ticksKey  = "ticks_per_s"
	lateKey   = "tick_late_p99_ms"
	driverKey = "driver_core_pct"
)

// verdict says how a run went.
type verdict string

const (
	good       verdict = "good"
	overloaded verdict = "overloaded"
	// driverBound means that the server may have had less than the whole load.
	driverBound verdict = "driver-bound"
	// invalid means that the harness gave figures and disowned them, and failed that it gave none.
	invalid verdict = "invalid"
	failed  verdict = "failed"
)

// run is one measurement of one server.
type run struct {
	Server  string  `json:"server"`
	Matches int     `json:"matches"`
	Round   int     `json:"round"`
	Verdict verdict `json:"verdict"`
	// Why explains any verdict but good. Stderr is the end of what a harness said, if it exited with an error.
	Stderr  string             `json:"stderr,omitempty"`
	Why     string             `json:"why,omitempty"`
	Figures map[string]float64 `json:"figures,omitempty"`
}

// judge gives the verdict on what a harness printed, and how it exited.
func judge(figures map[string]float64, exit error) (verdict, string) {
	ticks, found := figures[ticksKey]
	switch {
	case !found && exit == nil:
		return failed, "it printed no figures"
	case !found:
		return failed, exit.Error()
	case ticks < harness.MinTicksPerS && exit != nil:
		return overloaded, fmt.Sprintf("%v ticks a second, and %v", ticks, exit)
	case ticks < harness.MinTicksPerS:
		return overloaded, fmt.Sprintf("%v ticks a second", ticks)
	case exit != nil:
		return invalid, exit.Error()
	case figures[driverKey] >= harness.BusyDriverPct:
		return driverBound, fmt.Sprintf("the driver took %v%% of its core", figures[driverKey])
	}
	return good, ""
}

// results is a comparison. The first server is the one that the others are compared with.
type results struct {
	servers []string
	// matches holds the numbers of matches, in rising order.
	matches []int
	runs    []run
}

// series is the runs of one server at one number of matches.
type series []run

func (r results) series(server string, matches int) (s series) {
	for _, run := range r.runs {
		if run.Server == server && run.Matches == matches {
			s = append(s, run)
		}
	}
	return s
}

// median is over all the runs that have a figure, bad ones too: without those,
// a server would look better the more often it is overloaded.
func (s series) median(key string) (float64, bool) {
	var values []float64
	for _, run := range s {
		if v, ok := run.Figures[key]; ok {
			values = append(values, v)
		}
	}
	if len(values) == 0 {
		return 0, false
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2, true
}

func (s series) count(v verdict) (n int) {
	for _, run := range s {
		if run.Verdict == v {
			n++
		}
	}
	return n
}

// sound reports whether most of the runs were good.
func (s series) sound() bool { return 2*s.count(good) > len(s) }

// verdicts returns a text such as "2 good, 1 overloaded".
func (s series) verdicts() string {
	var parts []string
	for _, v := range []verdict{good, overloaded, driverBound, invalid, failed} {
		if n := s.count(v); n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", v))
		}
	}
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, ", ")
}
