package harness

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Past either of these, the driver may limit a run.
const busyDriverPct, lateDriverMs = 90, 25

// String returns the result as a table.
func (r Result) String() string {
	var b strings.Builder
	row := func(label, format string, args ...any) {
		fmt.Fprintf(&b, "%-22s %s\n", label, fmt.Sprintf(format, args...))
	}
	row("Workload", "%s × %d, with %d clients, for %.1f s", r.Workload, r.Matches, r.Clients, r.Seconds)
	row("Network", "encrypted UDP on loopback, %v%% loss each way, %v ms added to a round trip", r.LossPct, r.LatencyMs)
	if len(r.Cores) == 2 {
		row("Cores", "server on %d, driver on %d", r.Cores[0], r.Cores[1])
	} else {
		row("Cores", "not pinned: %s", r.NotPinned)
	}
	row("Server CPU", "%.2f ms per match-second (%.1f%% of a core, %.0f%% of that in the kernel)", r.CPUMsPerMatchS, r.ServerCorePct, 100*r.CPUSysShare)
	row("Server memory", "%.0f KiB per match, above %d KiB when idle", r.RSSKiBPerMatch, r.RSSIdleKiB)
	row("Ticks", "%.2f a second, %.2f in the slowest match", r.TicksPerS, r.SlowestTicksPerS)
	if r.ActorsPanicked+r.ActorsBlocked > 0 {
		row("Faults", "%d actor panicked and %d is blocked; every match must hold %v ticks a second", r.ActorsPanicked, r.ActorsBlocked, minTicksPerS)
	}
	row("Tick duration", "%.3f ms at p50, %.3f ms at p99", r.TickMsP50, r.TickMsP99)
	row("Tick lateness", "%.2f ms at p99", r.TickLateP99Ms)
	row("Bytes to a client", "%.0f a second, %.0f with framing", r.DownBytesPerClientS, r.WireBytesPerClientS)
	row("Updates to a client", "%.2f a second, in %.2f packets", r.UpdatesPerClientS, r.PacketsPerClientS)
	row("Inputs from a client", "%.2f sent and %.2f applied a second, in %.2f%% of ticks", r.InputsSentPerClientS, r.InputsPerClientS, r.InputsAppliedPct)
	row("Multicasts", "%d received of %d owed", r.MulticastsReceived, r.MulticastsOwed)
	var drops []string
	for _, reason := range slices.Sorted(maps.Keys(r.Drops)) {
		drops = append(drops, fmt.Sprintf("%d %s", r.Drops[reason], reason))
	}
	row("Server drops", "%s", cmp.Or(strings.Join(drops, ", "), "none"))
	row("Disconnects", "%d", r.Disconnects)
	row("Clients track server", "%t", r.ClientTracksServer)
	warning := ""
	if r.DriverCorePct >= busyDriverPct || r.DriverLateP99Ms >= lateDriverMs {
		warning = ", so it may have limited the run"
	}
	row("Driver", "%.1f%% of a core and %.2f ms late at p99%s", r.DriverCorePct, r.DriverLateP99Ms, warning)
	return b.String()
}
