package harness

import (
	"github.com/troupe-net/troupe/bench/internal/workload"
	"github.com/troupe-net/troupe/internal/figure"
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
	// Actors counts the bodies of one match.
	Actors int `json:"actors"`
	// These repeat the Config.
	Scheduler string  `json:"scheduler,omitempty"`
	Transport string  `json:"transport"`
	Budget    int     `json:"budget,omitempty"`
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
	// HeapKiBPerMatch is what a collection after the window left, above what one left with no match.
	HeapKiBPerMatch float64 `json:"heap_kib_per_match"`
	// AllocsPerTick divides all the server's allocations among the ticks that its matches
	// ran. The workload's own code makes none. Collections counts the garbage collector's cycles.
	AllocsPerTick float64 `json:"allocs_per_tick"`
	Collections   uint32  `json:"collections"`

	// DownBytesPerClientS counts the whole packets that the server sent, lost or
	// not. WireBytesPerClientS adds the transport's framing, down to IP.
	DownBytesPerClientS float64 `json:"down_bytes_per_client_s"`
	WireBytesPerClientS float64 `json:"wire_bytes_per_client_s"`
	PacketsPerClientS   float64 `json:"packets_per_client_s"`
	// These are of what the server received, with its framing.
	UpWireBytesPerClientS float64 `json:"up_wire_bytes_per_client_s"`
	UpPacketsPerClientS   float64 `json:"up_packets_per_client_s"`
	// StalestMs is the longest that a decoding client went without an update of a mover that
	// it had, or that was in its sight. It is zero with Config.Faults, which stop a mover.
	StalestMs float64 `json:"stalest_ms"`
	// UpdatesPerClientS counts the new states of its own pawn that a decoding client applied.
	UpdatesPerClientS float64 `json:"updates_per_client_s"`
	// InputsPerClientS counts those that reached a pawn. InputsAppliedPct compares
	// them with the 30 a second that each client is scheduled to send, so a slow server misses some.
	InputsSentPerClientS float64 `json:"inputs_sent_per_client_s"`
	InputsPerClientS     float64 `json:"inputs_per_client_s"`
	InputsAppliedPct     float64 `json:"inputs_applied_pct"`
	// Drops counts what the server dropped or refused, by reason.
	Drops map[string]uint64 `json:"drops"`
	// The driver may have limited the run if DriverCorePct is near 100, or if
	// DriverLateP99Ms, the lateness of its clients' updates, is near a tick's period.
	DriverCorePct   float64 `json:"driver_core_pct"`
	DriverLateP99Ms float64 `json:"driver_late_p99_ms"`

	Verdict
	Placement
}

// From BusyDriverPct of its core, or lateDriverMs of lateness, the driver may limit a run.
const BusyDriverPct, lateDriverMs = 90, 25

func (r Result) driverStrained() bool {
	return r.DriverCorePct >= BusyDriverPct || r.DriverLateP99Ms >= lateDriverMs
}

// summarise works out the figures of the window from first to last. heap is the bytes that the matches hold.
func summarise(config Config, idle, first, last samples, heap int64) Result {
	w := config.resolve()
	a, b := first.server.Server, last.server.Server
	window, driverWindow := (last.server.Uptime - first.server.Uptime).Seconds(), (last.driver.Uptime - first.driver.Uptime).Seconds()
	matches, clients := float64(w.Matches), float64(w.Matches*w.Clients)
	cpu := cpuMs(first.server, last.server)
	inputs := float64(b.Applied - a.Applied)
	r := Result{
		Peer: "troupe", Mode: "quantised", Workload: config.name(), Matches: w.Matches, Clients: w.Matches * w.Clients,
		Seconds: figure.Round(window, 1), LossPct: config.Loss, LatencyMs: figure.Ms(config.Latency),
		Actors: w.Actors + w.Outliers, Scheduler: config.Scheduler, Transport: config.Transport, Budget: config.Budget,

		CPUMsPerMatchS: figure.Ratio(cpu, matches*window, 2),
		CPUSysShare:    figure.Ratio(figure.Ms(last.server.Usage.System-first.server.Usage.System), cpu, 2),
		ServerCorePct:  figure.Ratio(cpu, 10*window, 1),
		TicksPerS:      figure.Ratio(float64(b.Ticks), matches*window, 2),
		TickLateP99Ms:  figure.Round(figure.Ms(b.LateP99), 2),
		TickMsP50:      figure.Round(figure.Ms(b.TookP50), 3),
		TickMsP99:      figure.Round(figure.Ms(b.TookP99), 3),
		RSSKiBPerMatch: figure.Ratio(float64(last.server.Usage.ResidentKiB-idle.server.Usage.ResidentKiB), matches, 0),
		RSSIdleKiB:     idle.server.Usage.ResidentKiB,

		HeapKiBPerMatch: figure.Ratio(float64(heap)/1024, matches, 0),
		AllocsPerTick:   figure.Ratio(float64(b.Allocs-a.Allocs), float64(b.Ticks), 2),
		Collections:     b.Collections - a.Collections,

		SlowestTicksPerS: figure.Round(b.SlowestTicksPerS, 3), ActorsPanicked: b.Panicked, ActorsBlocked: b.Blocked,

		DownBytesPerClientS:   figure.Ratio(float64(b.Host.PayloadBytesSent-a.Host.PayloadBytesSent), clients*window, 0),
		WireBytesPerClientS:   figure.Ratio(float64(b.Host.WireBytesSent-a.Host.WireBytesSent), clients*window, 0),
		PacketsPerClientS:     figure.Ratio(float64(b.Host.PacketsSent-a.Host.PacketsSent), clients*window, 2),
		UpWireBytesPerClientS: figure.Ratio(float64(b.Host.WireBytesReceived-a.Host.WireBytesReceived), clients*window, 0),
		UpPacketsPerClientS:   figure.Ratio(float64(b.Host.PacketsReceived-a.Host.PacketsReceived), clients*window, 2),
		UpdatesPerClientS:     figure.Ratio(float64(last.driver.Driver.Updates-first.driver.Driver.Updates), float64(decoders(int(clients)))*driverWindow, 2),
		InputsSentPerClientS:  figure.Ratio(float64(last.driver.Driver.InputsSent-first.driver.Driver.InputsSent), clients*driverWindow, 2),
		InputsPerClientS:      figure.Ratio(inputs, clients*window, 2),
		// The share of the ticks' inputs, times that of the ticks, does not depend on where the window's ends fall.
		InputsAppliedPct: min(figure.Ratio(100*inputs*min(b.MeanTicksPerS/workload.TickRate, 1), float64(b.Ticks)*float64(w.Clients), 2), 100),
		Drops:            map[string]uint64{},
		DriverCorePct:    figure.Ratio(cpuMs(first.driver, last.driver), 10*driverWindow, 1),
		DriverLateP99Ms:  figure.Round(figure.Ms(last.driver.Driver.LateP99), 2),
	}
	addIncrease(r.Drops, a.Host.Drops, b.Host.Drops)
	addIncrease(r.Drops, a.Host.PacketDrops, b.Host.PacketDrops)
	if config.Floor {
		r.Actors, r.Scheduler = 0, ""
	}
	if !config.Faults {
		r.StalestMs = figure.Round(figure.Ms(last.driver.Driver.Stalest), 0)
	}
	if config.Faults && r.SlowestTicksPerS < MinTicksPerS {
		r.fault("the slowest match ran %v ticks a second, and must hold %v; if it is as slow without --faults, the machine is too busy",
			r.SlowestTicksPerS, MinTicksPerS)
	}
	return r
}

func addIncrease[K ~string](to map[string]uint64, before, after map[K]uint64) {
	for reason, n := range after {
		if n > before[reason] {
			to[string(reason)] += n - before[reason]
		}
	}
}

func cpuMs(from, to sample) float64 {
	return figure.Ms(to.Usage.User + to.Usage.System - from.Usage.User - from.Usage.System)
}
