package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	// maxLateMs is what the lateness of ticks must stay under, at p99, on a core that holds its matches.
	maxLateMs = 5
	// searchParts is how finely a search resolves: to one part in so many.
	searchParts = 20
)

// What can keep a step from holding, or a search from going further.
const (
	// byServer means that its ticks were too few or too late, and byDriver that they
	// were not, but that the driver was strained and the run does not count.
	byServer, byDriver = "server", "driver"
	// byBoth means that the server failed while the driver was strained.
	byBoth = "server and driver"
	// byFaults means that the run does not count, though neither was strained.
	byFaults = "faults"
	// byJoining means that the run could not be completed, and byBound that no larger one is allowed.
	byJoining, byBound = "joining", "bound"
)

// Step is one run of a search. Its figures are those of a [Result].
type Step struct {
	Matches int  `json:"matches"`
	Holds   bool `json:"holds"`
	// Limit says why it does not hold.
	Limit            string   `json:"limit,omitempty"`
	SlowestTicksPerS float64  `json:"slowest_ticks_per_s"`
	TickLateP99Ms    float64  `json:"tick_late_p99_ms"`
	InputsAppliedPct float64  `json:"inputs_applied_pct"`
	ServerCorePct    float64  `json:"server_core_pct"`
	DriverCorePct    float64  `json:"driver_core_pct"`
	DriverLateP99Ms  float64  `json:"driver_late_p99_ms"`
	Faults           []string `json:"faults,omitempty"`
}

// Capacity is what [FindCapacity] found.
type Capacity struct {
	Peer     string `json:"peer"`
	Workload string `json:"workload"`
	// Matches is the most that held, and Limit says what stopped the fewest that did not.
	Matches int    `json:"matches"`
	Limit   string `json:"limit"`
	// DriverLimited says that the server might hold more with a faster driver.
	DriverLimited bool   `json:"driver_limited"`
	Steps         []Step `json:"steps"`
	Placement
}

// FindCapacity searches for the most matches that the server's core holds, starting
// from those of the configuration. It logs each step.
func FindCapacity(ctx context.Context, config Config, log io.Writer) (Capacity, error) {
	c := Capacity{Peer: "troupe", Workload: config.Workload}
	_, err := search(config.Matches, config.MostMatches(), func(matches int) (bool, error) {
		config.Matches = matches
		result, err := Run(ctx, config, log)
		step := stepOf(result)
		if errors.Is(err, errSwamped) {
			step = Step{Matches: matches, Limit: byJoining, Faults: []string{err.Error()}}
		} else if err != nil {
			return false, err
		}
		c.add(step)
		c.Placement = result.Placement
		fmt.Fprintln(log, step)
		return step.Holds, nil
	})
	return c, err
}

// search returns the largest number up to most that holds, or zero. It doubles from
// start until one does not hold, and then halves the gap until that is within one
// part in searchParts. It takes it that all below one that holds do too.
func search(start, most int, holds func(n int) (bool, error)) (best int, err error) {
	failed := 0 // The least that has, if any.
	for n := start; ; {
		switch ok, err := holds(n); {
		case err != nil:
			return 0, err
		case ok:
			best = n
		default:
			failed = n
		}
		switch {
		case best == most, failed != 0 && failed-best <= max(best/searchParts, 1):
			return best, nil
		case failed == 0:
			n = min(2*best, most)
		default:
			n = (best + failed) / 2
		}
	}
}

func stepOf(r Result) Step {
	s := Step{
		Matches: r.Matches, SlowestTicksPerS: r.SlowestTicksPerS, TickLateP99Ms: r.TickLateP99Ms, InputsAppliedPct: r.InputsAppliedPct,
		ServerCorePct: r.ServerCorePct, DriverCorePct: r.DriverCorePct, DriverLateP99Ms: r.DriverLateP99Ms, Faults: r.Faults,
	}
	switch slow := r.SlowestTicksPerS < MinTicksPerS || r.TickLateP99Ms >= maxLateMs; {
	case slow && r.driverStrained():
		s.Limit = byBoth
	case slow:
		s.Limit = byServer
	case r.Counts:
		s.Holds = true
	case r.driverStrained():
		s.Limit = byDriver
	default:
		s.Limit = byFaults
	}
	return s
}

// add takes a search's next step. Each that holds is larger than the last that did,
// and each that fails is smaller than the last that did.
func (c *Capacity) add(s Step) {
	if c.Steps = append(c.Steps, s); s.Holds {
		c.Matches, c.Limit = s.Matches, cmp.Or(c.Limit, byBound)
	} else {
		c.Limit, c.DriverLimited = s.Limit, s.Limit == byDriver || s.Limit == byBoth
	}
}

// String returns the step as a line.
func (s Step) String() string {
	verdict := "holds"
	if !s.Holds {
		verdict = "fails (" + s.Limit + ")"
	}
	if s.Limit == byJoining {
		return fmt.Sprintf("%4d matches: %s: %s", s.Matches, verdict, strings.Join(s.Faults, "; "))
	}
	return fmt.Sprintf("%4d matches: %5.2f ticks/s, %6.2f ms late, %6.2f%% of inputs, server %3.0f%%, driver %3.0f%%: %s",
		s.Matches, s.SlowestTicksPerS, s.TickLateP99Ms, s.InputsAppliedPct, s.ServerCorePct, s.DriverCorePct, verdict)
}

// Err says if not even one match held.
func (c Capacity) Err() error {
	if c.Matches == 0 {
		return errors.New("not even one match held; see what else is using the machine")
	}
	return nil
}

// String returns the steps and the conclusion.
func (c Capacity) String() string {
	t := newTable()
	for _, s := range c.Steps {
		fmt.Fprintln(t, s)
	}
	t.Row("Capacity", "%d %s matches, each at %v ticks a second or more, with lateness under %d ms at p99", c.Matches, c.Workload, MinTicksPerS, maxLateMs)
	t.Row("Limit", "%s", map[string]string{
		byServer:  "the server",
		byDriver:  "the driver, so the server may hold more",
		byBoth:    "the server, but the driver was strained too, so the server may hold more",
		byFaults:  "a run that did not count, though server and driver kept their pace",
		byJoining: "a run that could not be completed",
		byBound:   "the most matches that a run may have",
	}[c.Limit])
	if c.NotPinned != "" {
		t.Row("Cores", "not pinned, so this is not the capacity of one core: %s", c.NotPinned)
	}
	return t.String()
}
