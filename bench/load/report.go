package load

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/figure"
)

// The driver is the limit from this percentage of its time on, or from this share of a frame's period of lateness.
const busyLimitPct, lateLimit = 90, 0.75

// digits is how many a report's figures have after the point.
const digits = 2

// Report is what the clients of a test experienced. It prints as a table, and encodes as JSON.
type Report struct {
	// Clients repeats the Config. Seconds is for how long the test measured, and
	// Interrupted says that its context ended it.
	Clients     int     `json:"clients"`
	Seconds     float64 `json:"seconds"`
	Interrupted bool    `json:"interrupted"`

	// These are of the whole test, with its ramp. JoinMs is from when a client was due
	// to ask for its token until the match accepted its login.
	Joins  int         `json:"joins"`
	JoinMs Percentiles `json:"join_ms"`
	// Failures counts the joins that failed, by the reason of the host or the match. Those
	// with none are "no_token" if the TokenSource failed, and else "timeout" or "dial_failed".
	Failures map[actors.Reason]int `json:"failures"`
	// Disconnects counts the clients that ended before the test did.
	Disconnects map[actors.Reason]int `json:"disconnects"`
	// FirstErrors has the first error's text for each reason in Failures and Disconnects.
	FirstErrors map[actors.Reason]string `json:"first_errors"`
	// Drops counts what the clients dropped or refused. The host's metrics have its own.
	Drops map[actors.Reason]uint64 `json:"drops"`

	// The rest are of the measured time. Connected is how many clients were at its end.
	Connected int `json:"connected"`
	// RoundTripMs and LossPct are over every frame of every client. Each value is
	// already smoothed, and the loss is that of the client's own packets.
	RoundTripMs Percentiles `json:"round_trip_ms"`
	LossPct     Percentiles `json:"loss_pct"`
	// These count Troupe's packets that a client received and sent, without framing.
	DownBytesPerClientS float64 `json:"down_bytes_per_client_s"`
	UpBytesPerClientS   float64 `json:"up_bytes_per_client_s"`
	// PredictedTicks and Corrections are the sums over the clients that do not skim.
	PredictedTicks uint64 `json:"predicted_ticks"`
	Corrections    uint64 `json:"corrections"`
	// TicksPerS is the server's tick rate as the median client saw it, and SlowestTicksPerS
	// the lowest that any saw. Both are zero if the matches sent too little to tell.
	TicksPerS        float64 `json:"ticks_per_s"`
	SlowestTicksPerS float64 `json:"slowest_ticks_per_s"`

	// DriverLimited says that the test could not keep up with its own clients, so that
	// the host had less load than was asked for, and the other figures are in doubt.
	// It follows from DriverBusyPct, the time that the busiest of its goroutines spent
	// on frames, and DriverLateP99Ms, how late those began.
	DriverLimited   bool    `json:"driver_limited"`
	DriverBusyPct   float64 `json:"driver_busy_pct"`
	DriverLateP99Ms float64 `json:"driver_late_p99_ms"`
}

// Percentiles describes a distribution, to within about 1%.
type Percentiles struct {
	P50 float64 `json:"p50"`
	P90 float64 `json:"p90"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

func summarise(config Config, window time.Duration, t *tally, seats []seat, drivers []*driver) Report {
	r := Report{
		Clients: config.Clients, Seconds: figure.Round(window.Seconds(), digits), Joins: t.joinMs.total, JoinMs: t.joinMs.percentiles(),
		Failures: t.failures, Disconnects: t.disconnects, FirstErrors: t.firstErrors, Drops: map[actors.Reason]uint64{},
	}
	var connected, down, up float64
	var rates []float64
	for _, s := range seats {
		connected, down, up = connected+s.connected.Seconds(), down+float64(s.down), up+float64(s.up)
		r.PredictedTicks += s.predicted
		r.Corrections += s.corrections
		if s.ticking > window/4 { // A short time is mostly rounding to frames.
			rates = append(rates, figure.Ratio(float64(s.ticks), s.ticking.Seconds(), digits))
		}
	}
	r.DownBytesPerClientS, r.UpBytesPerClientS = figure.Ratio(down, connected, digits), figure.Ratio(up, connected, digits)
	if slices.Sort(rates); len(rates) > 0 {
		r.TicksPerS, r.SlowestTicksPerS = rates[len(rates)/2], rates[0]
	}
	var roundTrip, loss histogram
	for _, d := range drivers {
		roundTrip.merge(&d.roundTripMs)
		loss.merge(&d.lossPct)
		for reason, n := range d.drops {
			r.Drops[reason] += n
		}
		r.DriverBusyPct = max(r.DriverBusyPct, min(figure.Ratio(100*d.busy.Seconds(), window.Seconds(), digits), 100))
		r.DriverLateP99Ms = max(r.DriverLateP99Ms, d.lateMs.percentile(99))
	}
	r.RoundTripMs, r.LossPct = roundTrip.percentiles(), loss.percentiles()
	r.DriverLimited = r.DriverBusyPct >= busyLimitPct || r.DriverLateP99Ms >= lateLimit*1000/float64(config.FrameRate)
	return r
}

// Err says which clients failed to join, or were disconnected other than by leaving or by
// the end of their match. It wraps the reasons. Whether the figures are good is for the caller to judge.
func (r Report) Err() error {
	var errs []error
	add := func(event string, counts map[actors.Reason]int, ordinary ...actors.Reason) {
		for _, reason := range slices.Sorted(maps.Keys(counts)) {
			if !slices.Contains(ordinary, reason) {
				errs = append(errs, fmt.Errorf("%d %s as %w, such as: %s", counts[reason], event, reason, r.FirstErrors[reason]))
			}
		}
	}
	add("of the joins failed", r.Failures)
	add("of the connections ended", r.Disconnects, reasons.Left, reasons.MatchEnded)
	return errors.Join(errs...)
}

// String returns the report as a table.
func (r Report) String() string {
	t := figure.Table{Width: 18}
	spread := func(label string, p Percentiles) {
		t.Row(label, "%.1f at p50, %.1f at p90, %.1f at p99, %.1f at most", p.P50, p.P90, p.P99, p.Max)
	}
	ending, verdict := "", "kept up"
	if r.Interrupted {
		ending = " until the interrupt"
	}
	if r.DriverLimited {
		verdict = "WAS THE LIMIT; use fewer clients, skim more, or add a machine"
	}
	t.Row("Clients", "%d of %d connected, after measuring for %.1f s%s", r.Connected, r.Clients, r.Seconds, ending)
	t.Row("Joins", "%d", r.Joins)
	t.Row("Failed joins", "%s", figure.Counts(r.Failures))
	t.Row("Disconnects", "%s", figure.Counts(r.Disconnects))
	spread("Join time, ms", r.JoinMs)
	spread("Round trip, ms", r.RoundTripMs)
	spread("Loss, %", r.LossPct)
	t.Row("Bytes per client", "%.0f down and %.0f up a second", r.DownBytesPerClientS, r.UpBytesPerClientS)
	t.Row("Corrections", "%d in %d predicted ticks", r.Corrections, r.PredictedTicks)
	if r.TicksPerS > 0 {
		t.Row("Server ticks", "%.1f a second, %.1f for the slowest client", r.TicksPerS, r.SlowestTicksPerS)
	} else {
		t.Row("Server ticks", "too few were heard to tell")
	}
	t.Row("Clients' drops", "%s", figure.Counts(r.Drops))
	t.Row("Driver", "%.0f%% busy and %.1f ms late at p99, so it %s", r.DriverBusyPct, r.DriverLateP99Ms, verdict)
	return t.String()
}
