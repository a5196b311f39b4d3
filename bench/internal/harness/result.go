package harness

import (
	"errors"
	"fmt"
	"math"
	"time"
)

// Result is what a run measured. Figures are of the measured window unless they say otherwise.
type Result struct {
	// Peer is "troupe" and Mode "quantised", for tables that list other servers too.
	Peer     string  `json:"peer"`
	Mode     string  `json:"mode"`
	Workload string  `json:"workload"`
	Matches  int     `json:"matches"`
	Clients  int     `json:"clients"`
	Seconds  float64 `json:"seconds"`
	// LossPct and LatencyMs repeat the Config.
	LossPct   float64 `json:"loss_pct"`
	LatencyMs float64 `json:"latency_ms"`

	// CPUMsPerMatchS is the server's user and system time, and CPUSysShare the system's part of it.
	CPUMsPerMatchS float64 `json:"cpu_ms_per_match_s"`
	CPUSysShare    float64 `json:"cpu_sys_share"`
	ServerCorePct  float64 `json:"server_core_pct"`
	// TicksPerS is for each match. TickLateP99Ms is a tick's start against a fixed
	// grid, and the other two are the wall time from there to its last send.
	TicksPerS     float64 `json:"ticks_per_s"`
	TickLateP99Ms float64 `json:"tick_late_p99_ms"`
	TickMsP50     float64 `json:"tick_ms_p50"`
	TickMsP99     float64 `json:"tick_ms_p99"`
	// SlowestTicksPerS is the rate of the match that ticked least.
	SlowestTicksPerS float64 `json:"slowest_ticks_per_s"`
	// ActorsPanicked and ActorsBlocked are what Config.Faults had caused at the window's end.
	ActorsPanicked int64 `json:"actors_panicked,omitempty"`
	ActorsBlocked  int64 `json:"actors_blocked,omitempty"`
	// RSSKiBPerMatch is the server's resident memory at the window's end, above
	// the RSSIdleKiB that it had with no match.
	RSSKiBPerMatch float64 `json:"rss_kib_per_match"`
	RSSIdleKiB     int64   `json:"rss_idle_kib"`

	// DownBytesPerClientS counts the whole packets that the server sent, lost or
	// not. WireBytesPerClientS adds netcode's, UDP's and IP's framing.
	DownBytesPerClientS float64 `json:"down_bytes_per_client_s"`
	WireBytesPerClientS float64 `json:"wire_bytes_per_client_s"`
	PacketsPerClientS   float64 `json:"packets_per_client_s"`
	// UpdatesPerClientS counts the new states of its own pawn that a decoding client applied.
	UpdatesPerClientS float64 `json:"updates_per_client_s"`
	// InputsPerClientS counts those that reached a pawn. InputsAppliedPct compares
	// them with the one that each client owes each of the server's ticks.
	InputsSentPerClientS float64 `json:"inputs_sent_per_client_s"`
	InputsPerClientS     float64 `json:"inputs_per_client_s"`
	InputsAppliedPct     float64 `json:"inputs_applied_pct"`
	// Drops counts what the server dropped or refused, by reason.
	Drops map[string]uint64 `json:"drops"`
	// The driver may have limited the run if DriverCorePct is near 100, or if
	// DriverLateP99Ms, the lateness of its clients' updates, is near a tick's period.
	DriverCorePct   float64 `json:"driver_core_pct"`
	DriverLateP99Ms float64 `json:"driver_late_p99_ms"`

	// These are of the whole run.
	MulticastsOwed     int64 `json:"multicasts_owed"`
	MulticastsReceived int64 `json:"multicasts_received"`
	Disconnects        int   `json:"disconnects"`
	// ClientTracksServer says that multicasts arrived, and that a sample of the
	// clients came to hold the server's state once that had stopped changing.
	ClientTracksServer bool `json:"client_tracks_server"`

	// Cores holds the server's and the driver's if they were Pinned. If not, NotPinned says why.
	Pinned    bool   `json:"pinned"`
	Cores     []int  `json:"cores,omitempty"`
	NotPinned string `json:"not_pinned,omitempty"`

	faults []error
}

// Err says why the figures should not be trusted: a client was disconnected,
// missed a multicast or did not track the server. With Config.Faults it also
// says if a match was slow.
func (r Result) Err() error { return errors.Join(r.faults...) }

// summarise works out the figures of the window from first to last.
func summarise(config Config, idle, first, last samples) Result {
	w := config.resolve()
	a, b := first.server.Server, last.server.Server
	window, driverWindow := (last.server.Uptime - first.server.Uptime).Seconds(), (last.driver.Uptime - first.driver.Uptime).Seconds()
	matches, clients := float64(w.Matches), float64(w.Matches*w.Clients)
	cpu := cpuMs(first.server, last.server)
	inputs := float64(b.Inputs - a.Inputs)
	r := Result{
		Peer: "troupe", Mode: "quantised", Workload: w.Name, Matches: w.Matches, Clients: w.Matches * w.Clients,
		Seconds: round(window, 1), LossPct: config.Loss, LatencyMs: ms(config.Latency),

		CPUMsPerMatchS: ratio(cpu, matches*window, 2),
		CPUSysShare:    ratio(ms(last.server.Usage.System-first.server.Usage.System), cpu, 2),
		ServerCorePct:  ratio(cpu, 10*window, 1),
		TicksPerS:      ratio(float64(b.Ticks), matches*window, 2),
		TickLateP99Ms:  round(ms(b.LateP99), 2),
		TickMsP50:      round(ms(b.TookP50), 3),
		TickMsP99:      round(ms(b.TookP99), 3),
		RSSKiBPerMatch: ratio(float64(last.server.Usage.ResidentKiB-idle.server.Usage.ResidentKiB), matches, 0),
		RSSIdleKiB:     idle.server.Usage.ResidentKiB,

		SlowestTicksPerS: round(b.SlowestTicksPerS, 3), ActorsPanicked: b.Panicked, ActorsBlocked: b.Blocked,

		DownBytesPerClientS:  ratio(float64(b.Host.PayloadBytesSent-a.Host.PayloadBytesSent), clients*window, 0),
		WireBytesPerClientS:  ratio(float64(b.Host.WireBytesSent-a.Host.WireBytesSent), clients*window, 0),
		PacketsPerClientS:    ratio(float64(b.Host.PacketsSent-a.Host.PacketsSent), clients*window, 2),
		UpdatesPerClientS:    ratio(float64(last.driver.Driver.Updates-first.driver.Driver.Updates), float64(decoders(int(clients)))*driverWindow, 2),
		InputsSentPerClientS: ratio(float64(last.driver.Driver.InputsSent-first.driver.Driver.InputsSent), clients*driverWindow, 2),
		InputsPerClientS:     ratio(inputs, clients*window, 2),
		// A tick that is running at an end of the window can have its input on the other side.
		InputsAppliedPct: min(ratio(100*inputs, float64(b.Ticks)*float64(w.Clients), 2), 100),
		Drops:            map[string]uint64{},
		DriverCorePct:    ratio(cpuMs(first.driver, last.driver), 10*driverWindow, 1),
		DriverLateP99Ms:  round(ms(last.driver.Driver.LateP99), 2),
	}
	addIncrease(r.Drops, a.Host.Drops, b.Host.Drops)
	addIncrease(r.Drops, a.Host.PacketDrops, b.Host.PacketDrops)
	if config.Faults && r.SlowestTicksPerS < minTicksPerS {
		r.faults = append(r.faults, fmt.Errorf("the slowest match ran %v ticks a second, and must hold %v; if it is as slow without --faults, the machine is too busy",
			r.SlowestTicksPerS, minTicksPerS))
	}
	return r
}

// judge adds what is known once the clients have caught up.
func (r *Result) judge(final samples, diffs []string) {
	driver := final.driver.Driver
	r.MulticastsOwed, r.MulticastsReceived, r.Disconnects = final.server.Server.MulticastsOwed, driver.Multicasts, driver.Disconnects
	r.ClientTracksServer = len(diffs) == 0 && r.MulticastsReceived > 0
	if r.Disconnects > 0 {
		r.faults = append(r.faults, fmt.Errorf("%d of the clients were disconnected, the first as: %s", r.Disconnects, driver.FirstDisconnect))
	}
	if r.MulticastsReceived != r.MulticastsOwed || r.MulticastsReceived == 0 {
		r.faults = append(r.faults, fmt.Errorf("the clients received %d multicasts, and were owed %d", r.MulticastsReceived, r.MulticastsOwed))
	}
	for _, diff := range diffs {
		r.faults = append(r.faults, errors.New(diff))
	}
}

func addIncrease[K ~string](to map[string]uint64, before, after map[K]uint64) {
	for reason, n := range after {
		if n > before[reason] {
			to[string(reason)] += n - before[reason]
		}
	}
}

func cpuMs(from, to sample) float64 {
	return ms(to.Usage.User + to.Usage.System - from.Usage.User - from.Usage.System)
}

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// ratio divides and rounds. Out of nothing it is zero, since JSON has no NaN.
func ratio(part, whole float64, digits int) float64 {
	if whole == 0 {
		return 0
	}
	return round(part/whole, digits)
}

func round(v float64, digits int) float64 {
	scale := math.Pow10(digits)
	return math.Round(v*scale) / scale
}
