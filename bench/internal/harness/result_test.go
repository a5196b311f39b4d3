package harness

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/bench/internal/workload"
	"github.com/troupe-net/troupe/internal/usage"
	"github.com/troupe-net/troupe/world/host"
)

var arena = Defaults("arena").resolve()

// totalsAt returns the samples of a steady run of two arena matches.
func totalsAt(s int64) samples {
	elapsed, n := time.Duration(s)*time.Second, uint64(s)
	return samples{
		server: sample{
			Uptime: elapsed, Usage: usage.Usage{User: elapsed * 3 / 100, System: elapsed / 100, ResidentKiB: 1000 + 100*s},
			Server: serverSample{
				ServerCounts: workload.ServerCounts{MulticastsOwed: 60 * s},
				Applied:      597 * s, Allocs: 270 * n, Collections: uint32(s / 5), MeanTicksPerS: 30,
				Host: host.Stats{
					PayloadBytesSent: 60_000 * n, WireBytesSent: 90_000 * n, PacketsSent: 620 * n, WireBytesReceived: 40_000 * n, PacketsReceived: 580 * n,
					Drops: map[actors.Reason]uint64{reasons.InputLate: n, reasons.Stale: 7}, PacketDrops: map[string]uint64{"replayed": 2 * n},
				},
				Ticks: 600, SlowestTicksPerS: 29.6994, LateP99: 1500 * time.Microsecond, TookP50: 123 * time.Microsecond, TookP99: time.Millisecond,
			},
		},
		driver: sample{
			Uptime: elapsed, Usage: usage.Usage{User: elapsed / 4, System: elapsed / 4},
			Driver: driverSample{ClientCounts: workload.ClientCounts{Updates: 29 * s, InputsSent: 600 * s, Multicasts: 60 * s}, LateP99: 2 * time.Millisecond, Stalest: 70 * time.Millisecond},
		},
	}
}

func TestFiguresAreOfTheWindow(t *testing.T) {
	r := summarise(Config{Workload: "arena", Matches: 2, Scheduler: batched, Transport: webSocket, Budget: 8000, Loss: 5, Latency: time.Second / 10}, totalsAt(0), totalsAt(5), totalsAt(15), 1<<20)
	r.judge(arena, r.InputsAppliedPct, totalsAt(16), nil)
	require.NoError(t, r.Err())
	line, err := json.Marshal(r)
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"peer": "troupe", "mode": "quantised", "workload": "arena", "matches": 2, "clients": 20, "seconds": 10,
		"loss_pct": 5, "latency_ms": 100, "cpu_ms_per_match_s": 20, "cpu_sys_share": 0.25, "server_core_pct": 4,
		"ticks_per_s": 30, "slowest_ticks_per_s": 29.699, "tick_late_p99_ms": 1.5, "tick_ms_p50": 0.123, "tick_ms_p99": 1,
		"rss_kib_per_match": 750, "rss_idle_kib": 1000,
		"down_bytes_per_client_s": 3000, "wire_bytes_per_client_s": 4500, "packets_per_client_s": 31, "updates_per_client_s": 29,
		"inputs_sent_per_client_s": 30, "inputs_per_client_s": 29.85, "inputs_applied_pct": 99.5,
		"actors": 100, "scheduler": "batched", "transport": "websocket", "budget": 8000, "heap_kib_per_match": 512, "allocs_per_tick": 4.5, "collections": 2,
		"up_wire_bytes_per_client_s": 2000, "up_packets_per_client_s": 29, "stalest_ms": 70, "counts": true,
		"drops": {"input_late": 10, "replayed": 20}, "driver_core_pct": 50, "driver_late_p99_ms": 2,
		"multicasts_owed": 960, "multicasts_received": 960, "disconnects": 0, "client_tracks_server": true, "pinned": false
	}`, string(line))

	r.NotPinned, r.DriverCorePct = "pinning needs Linux", 97
	for _, want := range []string{"20.00 ms per match-second", "10 input_late, 20 replayed", "not pinned: pinning needs Linux", "may have limited the run"} {
		assert.Contains(t, r.String(), want)
	}
}

func TestASlowMatchFailsARunWithFaults(t *testing.T) {
	config, last := Config{Workload: "arena", Matches: 2, Faults: true}, totalsAt(15)
	last.server.Server.Panicked, last.server.Server.Blocked = 1, 1
	assert.ErrorContains(t, summarise(config, totalsAt(0), totalsAt(5), last, 0).Err(), "the slowest match ran 29.699 ticks a second, and must hold 29.7")

	last.server.Server.SlowestTicksPerS = 29.7
	r := summarise(config, totalsAt(0), totalsAt(5), last, 0)
	assert.NoError(t, r.Err())
	assert.Contains(t, r.String(), "29.70 in the slowest match")
	assert.Contains(t, r.String(), "1 actor panicked and 1 is blocked")
}

func TestAnEmptyWindowIsStillJSON(t *testing.T) {
	_, err := json.Marshal(summarise(Config{Workload: "royale"}, samples{}, samples{}, samples{}, 0))
	assert.NoError(t, err)
}

func TestABadRunHasAnError(t *testing.T) {
	var differs, dropped, missed, silent Result
	differs.judge(arena, 100, totalsAt(1), []string{"player 3 differs"})
	assert.False(t, differs.ClientTracksServer)
	assert.EqualError(t, differs.Err(), "player 3 differs")

	final := totalsAt(1)
	final.driver.Driver.Disconnects, final.driver.Driver.FirstDisconnect = 2, "timeout"
	dropped.judge(arena, 100, final, nil)
	assert.EqualError(t, dropped.Err(), "2 of the clients were disconnected, the first as: timeout")

	final = totalsAt(1)
	final.driver.Driver.Multicasts--
	missed.judge(arena, 100, final, nil)
	assert.EqualError(t, missed.Err(), "the clients received 59 multicasts, and were owed 60")

	silent.judge(arena, 100, totalsAt(0), nil)
	assert.False(t, silent.ClientTracksServer)
	assert.Error(t, silent.Err())
}

func TestARunCountsOnlyWithItsScheduledInputs(t *testing.T) {
	for name, c := range map[string]struct {
		applied   int64
		ticksPerS float64
		pct       float64
	}{
		"all":                               {6000, 30, 100},
		"just enough":                       {5940, 30, 99},
		"one too few":                       {5939, 30, 98.98},
		"one in each tick of a slow server": {6000, 15, 50},
	} {
		last := totalsAt(10)
		last.server.Server.Applied, last.server.Server.MeanTicksPerS = c.applied, c.ticksPerS
		r := summarise(Config{Workload: "arena", Matches: 2, Loss: 2}, totalsAt(0), totalsAt(0), last, 0)
		r.judge(arena, r.InputsAppliedPct, last, nil)
		assert.Equal(t, c.pct, r.InputsAppliedPct, name)
		if assert.Equal(t, c.pct >= 99, r.Counts, name); !r.Counts {
			assert.ErrorContains(t, r.Err(), "of the scheduled inputs were applied, and a run counts only from 99%", name)
		}
	}
}

func TestAQuietRunNeedsNoInputOrMulticast(t *testing.T) {
	var v Verdict
	v.judge(Defaults("idle").resolve(), 0, totalsAt(0), nil)
	assert.Equal(t, Verdict{ClientTracksServer: true, Counts: true}, v)
}

func TestHistogram(t *testing.T) {
	var h histogram
	assert.Zero(t, h.percentile(99))
	for i := range 1000 {
		h.add(time.Duration(i+1) * 100 * time.Microsecond)
	}
	assert.InEpsilon(t, 50*time.Millisecond, h.percentile(50), 0.01)
	assert.InEpsilon(t, 99*time.Millisecond, h.percentile(99), 0.01)

	h = histogram{}
	h.add(-time.Second)
	h.add(1000 * time.Hour)
	assert.Equal(t, time.Microsecond, h.percentile(50))
	assert.InEpsilon(t, time.Hour, h.percentile(100), 0.01)
}
