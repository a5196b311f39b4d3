package soak

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/troupe-net/troupe/internal/figure"
)

// By how much the heap may grow. Go's maps, slices and goroutine records keep the
// size of their busiest moment, and a longer run has a busier one. The allowances do
// not grow with the run, so a longer run finds a smaller leak. Goroutines have none.
const (
	hostAllowanceKiB = 1024
	longAllowanceKiB = 512
)

// Result is what a run measured. Its Tally leaves out the warm-up.
type Result struct {
	// Seconds is for how long matches were started, and CorePct the CPU time of host and clients meanwhile.
	Seconds float64 `json:"seconds"`
	CorePct float64 `json:"core_pct"`
	// LossPct and LatencyMs repeat the Config.
	LossPct   float64 `json:"loss_pct"`
	LatencyMs float64 `json:"latency_ms"`
	Tally
	// HeapKiB and Goroutines are of the process, with the host open and no match running.
	HeapKiB     Change      `json:"heap_kib"`
	Goroutines  Change      `json:"goroutines"`
	LongMatches []LongMatch `json:"long_matches"`
	Samples     []Sample    `json:"samples"`
	// Faults says why the run failed. It includes those of the warm-up.
	Faults []string `json:"faults,omitempty"`
}

// Change is a figure after the warm-up and after the run, and by how much it may grow.
type Change struct {
	Before    int64 `json:"before"`
	After     int64 `json:"after"`
	Allowance int64 `json:"allowance"`
}

// LongMatch is a match that lived through the whole run, while visitors came and went.
type LongMatch struct {
	Name     string `json:"name"`
	Visitors int    `json:"visitors"`
	// HeapKiB is what ending it freed, once its visitors had gone. Before is of
	// a like match that lived through the warm-up.
	HeapKiB Change `json:"heap_kib"`
}

func summarise(c Config, before, after round) Result {
	r := Result{
		Seconds: after.took.Round(time.Second / 10).Seconds(), CorePct: math.Round(100 * float64(after.cpu) / float64(max(after.took, 1))),
		LossPct: c.Loss, LatencyMs: figure.Ms(c.Latency), Tally: after.tally, Samples: after.samples,
		HeapKiB:    Change{kib(before.idle.heap), kib(after.idle.heap), hostAllowanceKiB},
		Goroutines: Change{Before: int64(before.idle.goroutines), After: int64(after.idle.goroutines)},
	}
	for i, m := range after.long {
		r.LongMatches = append(r.LongMatches, LongMatch{m.name, m.visitors, Change{kib(before.long[i].bytes), kib(m.bytes), longAllowanceKiB}})
	}
	return r
}

// judge lists the ledger's faults, and what has not returned to where it began.
func (r *Result) judge(faults []error) {
	for _, err := range faults {
		r.Faults = append(r.Faults, err.Error())
	}
	check := func(c Change, what, advice string) {
		if c.After-c.Before > c.Allowance {
			r.Faults = append(r.Faults, fmt.Sprintf("%s grew from %d to %d, and may grow by %d; %s", what, c.Before, c.After, c.Allowance, advice))
		}
	}
	const profile = "--heap-profiles shows where"
	check(r.HeapKiB, "the idle host's live heap in KiB", profile)
	check(r.Goroutines, "the idle host's goroutines", "the log has their stacks")
	for _, m := range r.LongMatches {
		check(m.HeapKiB, "the heap in KiB of the long match "+m.Name, profile)
	}
	if r.Clients == 0 {
		r.Faults = append(r.Faults, "no client logged in, so the run shows nothing; try a better link or a longer run")
	}
}

// Err says why the run failed, or is nil.
func (r Result) Err() error {
	if len(r.Faults) == 0 {
		return nil
	}
	return errors.New(strings.Join(r.Faults, "\n"))
}

// String returns the result as a table.
func (r Result) String() string {
	t := figure.Table{Width: 24}
	change := func(c Change, unit string) string {
		return fmt.Sprintf("%d%s before, %d%s after (%+d, of %d allowed)", c.Before, unit, c.After, unit, c.After-c.Before, c.Allowance)
	}
	t.Row("Matches", "%d in %.1f s, on %.0f%% of a core with their clients", r.Matches, r.Seconds, r.CorePct)
	t.Row("Network", "encrypted UDP on loopback, %v%% loss each way, %v ms added to a round trip, jitter, duplicates, reordering", r.LossPct, r.LatencyMs)
	t.Row("Outcomes", "%s; %d missing, %d doubled", figure.Counts(r.Outcomes), r.OutcomesMissing, r.OutcomesDoubled)
	t.Row("Clients", "%d logged in, %d reconnects, %d tokens never used", r.Clients, r.Reconnects, r.UnusedTokens)
	t.Row("Not admitted", "%s", figure.Counts(r.NotAdmitted))
	t.Row("Joins", "%d, with %d bots", r.Joins, r.Bots)
	t.Row("Leaves", "%s", figure.Counts(r.Leaves))
	t.Row("Also", "%d travels, %d predicted ticks, %d saves and %d that failed, %d scrapes", r.Travels, r.PredictedTicks, r.Saves, r.FailedSaves, r.Scrapes)
	if n := len(r.Samples); n > 0 {
		peak := slices.MaxFunc(r.Samples, func(a, b Sample) int { return cmp.Compare(a.HeapKiB, b.HeapKiB) })
		t.Row("Live heap under churn", "%d KiB at first, %d KiB at most, %d KiB at last", r.Samples[0].HeapKiB, peak.HeapKiB, r.Samples[n-1].HeapKiB)
	}
	t.Row("Live heap when idle", "%s", change(r.HeapKiB, " KiB"))
	t.Row("Goroutines when idle", "%s", change(r.Goroutines, ""))
	for _, m := range r.LongMatches {
		t.Row("Long match "+m.Name, "%s, with %d visitors", change(m.HeapKiB, " KiB"), m.Visitors)
	}
	t.Row("Passed", "%t", r.Err() == nil)
	return t.String()
}
