package harness

import (
	"fmt"

	"github.com/troupe-net/troupe/internal/figure"
)

func newTable() *figure.Table { return &figure.Table{Width: 22} }

func addVerdict(t *figure.Table, v Verdict, hasGame bool) {
	if hasGame {
		t.Row("Multicasts", "%d received of %d owed", v.MulticastsReceived, v.MulticastsOwed)
		t.Row("Clients track server", "%t", v.ClientTracksServer)
	}
	t.Row("Disconnects", "%d", v.Disconnects)
	t.Row("The run counts", "%t", v.Counts)
}

func ofBudget(budget int) string {
	if budget == 0 {
		return ""
	}
	return fmt.Sprintf(" of a budget of %d", budget)
}

// String returns the result as a table.
func (r Result) String() string {
	t := newTable()
	t.Row("Workload", "%s × %d, with %d clients and %d actors in each match, for %.1f s", r.Workload, r.Matches, r.Clients/max(r.Matches, 1), r.Actors, r.Seconds)
	t.Row("Network", "%s on loopback, %v%% loss each way, %v ms added to a round trip", describeTransport(r.Transport), r.LossPct, r.LatencyMs)
	if r.Scheduler != "" {
		t.Row("Scheduler", "%s", r.Scheduler)
	}
	if len(r.Cores) == 2 {
		t.Row("Cores", "server on %d, driver on %d", r.Cores[0], r.Cores[1])
	} else {
		t.Row("Cores", "not pinned: %s", r.NotPinned)
	}
	t.Row("Server CPU", "%.2f ms per match-second (%.1f%% of a core, %.0f%% of that in the kernel)", r.CPUMsPerMatchS, r.ServerCorePct, 100*r.CPUSysShare)
	t.Row("Server memory", "%.0f KiB resident per match, above %d KiB when idle; %.0f KiB of live heap", r.RSSKiBPerMatch, r.RSSIdleKiB, r.HeapKiBPerMatch)
	t.Row("Allocations", "%.2f per match-tick, and %d collections", r.AllocsPerTick, r.Collections)
	t.Row("Ticks", "%.2f a second, %.2f in the slowest match", r.TicksPerS, r.SlowestTicksPerS)
	if r.ActorsPanicked+r.ActorsBlocked > 0 {
		t.Row("Faults", "%d actor panicked and %d is blocked; every match must hold %v ticks a second", r.ActorsPanicked, r.ActorsBlocked, MinTicksPerS)
	}
	t.Row("Tick duration", "%.3f ms at p50, %.3f ms at p99", r.TickMsP50, r.TickMsP99)
	t.Row("Tick lateness", "%.2f ms at p99", r.TickLateP99Ms)
	t.Row("Bytes to a client", "%.0f a second%s, %.0f with framing, in %.2f packets", r.DownBytesPerClientS, ofBudget(r.Budget), r.WireBytesPerClientS, r.PacketsPerClientS)
	t.Row("Bytes from a client", "%.0f a second with framing, in %.2f packets", r.UpWireBytesPerClientS, r.UpPacketsPerClientS)
	if r.StalestMs > 0 {
		t.Row("Updates to a client", "%.2f a second of its pawn; the stalest mover went %.0f ms without one", r.UpdatesPerClientS, r.StalestMs)
	}
	if r.InputsSentPerClientS > 0 {
		t.Row("Inputs from a client", "%.2f sent and %.2f applied a second, %.2f%% of those scheduled", r.InputsSentPerClientS, r.InputsPerClientS, r.InputsAppliedPct)
	}
	t.Row("Server drops", "%s", figure.Counts(r.Drops))
	warning := ""
	if r.driverStrained() {
		warning = ", so it may have limited the run"
	}
	t.Row("Driver", "%.1f%% of a core and %.2f ms late at p99%s", r.DriverCorePct, r.DriverLateP99Ms, warning)
	addVerdict(t, r.Verdict, r.Actors > 0)
	return t.String()
}
