package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/bench/internal/harness"
	"github.com/troupe-net/troupe/bench/internal/soak"
	"github.com/troupe-net/troupe/internal/cli"
)

// crashVariable names the role of a benchmark's child that is to crash at once.
const crashVariable = "TROUPE_TEST_CRASH"

// TestMain lets a benchmark start the test binary as its server and its driver.
func TestMain(m *testing.M) {
	if harness.IsChild() {
		if os.Getenv("TROUPE_BENCH_ROLE") == os.Getenv(crashVariable) {
			panic("out of luck")
		}
		cli.Main(Run)
	}
	os.Exit(m.Run())
}

func status(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	return cli.Status(Run(ctx, args, stdout, stderr), stderr)
}

func benchWith(ctx context.Context, args ...string) (code int, stdout, stderr string) {
	var out, log bytes.Buffer
	code = status(ctx, args, &out, &log)
	return code, out.String(), log.String()
}

func TestBenchRefusesBadArguments(t *testing.T) {
	for args, want := range map[string]string{
		"":                                         "Usage: troupe bench BENCHMARK",
		"arena royale":                             `"royale" is no flag; troupe bench arena takes flags only`,
		"chess":                                    `"chess" is no benchmark`,
		"arena --matches 0":                        "--matches is 0",
		"arena --matches -1":                       "--matches is -1; for arena make it from 1 to 1600",
		"royale --matches 21":                      "--matches is 21; for royale make it from 1 to 20",
		"arena --matches many":                     `invalid value "many" for flag -matches`,
		"arena --seconds 0s":                       "--seconds is 0s",
		"arena --seconds ten":                      "--seconds is the time for which to measure, such as 90 or 2m",
		"arena --seconds 25h":                      "--seconds is 25h",
		"arena --warmup -1s":                       "--warmup is -1",
		"arena --loss 100":                         "--loss is 100; make it a percentage from 0 to 50",
		"arena --loss NaN":                         "--loss is NaN",
		"arena --latency -1ms":                     "--latency is -1ms",
		"arena --latency 1h":                       "--latency is 1h0m0s; make it from 0s to 2s",
		"arena --latency 100":                      `invalid value "100" for flag -latency`,
		"royale --faults":                          "--faults needs a match for each fault; make --matches 2 or more",
		"--json soak":                              "name one first, and then its flags",
		"soak arena":                               `"arena" is no flag; troupe bench soak takes flags only`,
		"soak --seconds 0s":                        "--seconds is 0s",
		"soak --warmup 0s":                         "--warmup is 0s",
		"soak --rate 1000":                         "--rate is 1000; make it from 1 to 100",
		"soak --loss 90":                           "--loss is 90",
		"soak --latency 1s":                        "--latency is 1s",
		"royale --actors 49999":                    "--actors is 49999; make it from 50000 to 1000000",
		"royale --actors 500000 --matches 3":       "--matches is 3; for royale make it from 1 to 2",
		"arena --actors 200":                       "flag provided but not defined: -actors",
		"idle --matches 8001":                      "for idle make it from 1 to 8000",
		"idle --faults":                            "flag provided but not defined: -faults",
		"crowd --scheduler fifo":                   `--scheduler is "fifo"; make it batched or parallel`,
		"arena --transport tcp":                    `--transport is "tcp"; make it udp, websocket or webtransport`,
		"arena --in-process --transport websocket": "--in-process has no sockets",
		"compare --transport tcp":                  "make it udp or websocket",
		"crowd --budget 10":                        "--budget is 10; make it from 2400",
		"crowd --cores 1":                          "--cores needs --in-process",
		"crowd --in-process --cores 9999":          "--cores is 9999",
		"crowd --in-process --loss 2":              "--in-process runs one match with no network",
		"arena --in-process --matches 2":           "--in-process runs one match",
		"floor --loss 2":                           "flag provided but not defined: -loss",
		"capacity --matches 0":                     "--matches is 0",
		"arena --fast":                             "flag provided but not defined: -fast",
	} {
		code, stdout, stderr := benchWith(t.Context(), strings.Fields(args)...)
		assert.Equal(t, 2, code, args)
		assert.Empty(t, stdout, args)
		assert.Contains(t, stderr, want, args)
	}
}

func TestBenchRunsOverWebSocket(t *testing.T) {
	_, stdout, stderr := benchWith(t.Context(), strings.Fields("arena --transport websocket --matches 1 --warmup 0.2s --seconds 0.5s --json")...)
	var r harness.Result
	require.NoError(t, json.Unmarshal([]byte(stdout), &r), stderr)
	assert.True(t, r.ClientTracksServer)
	assert.Equal(t, "websocket", r.Transport)
	assert.InDelta(t, 56, (r.WireBytesPerClientS-r.DownBytesPerClientS)/r.PacketsPerClientS, 1, "the framing is that of TCP")
}

func TestBenchRunsInTwoProcesses(t *testing.T) {
	profile := filepath.Join(t.TempDir(), "cpu.pprof")
	code, stdout, stderr := benchWith(t.Context(), "arena", "--matches", "2", "--warmup", "0.5", "--seconds", "1",
		"--loss", "5", "--latency", "40ms", "--cpu-profile", profile, "--json")
	require.Equal(t, 1, strings.Count(stdout, "\n"))
	assert.Contains(t, stderr, "measuring for 1s")

	var r harness.Result
	require.NoError(t, json.Unmarshal([]byte(stdout), &r))
	assert.True(t, r.ClientTracksServer)
	assert.Equal(t, r.InputsAppliedPct >= 99, code == 0, stderr)
	assert.Equal(t, r.Counts, code == 0)
	assert.Equal(t, 20, r.Clients)
	assert.Positive(t, r.HeapKiBPerMatch)
	assert.Positive(t, r.AllocsPerTick)
	assert.Positive(t, r.StalestMs)
	assert.Zero(t, r.Disconnects)
	assert.Positive(t, r.MulticastsOwed)
	assert.Equal(t, r.MulticastsOwed, r.MulticastsReceived)
	assert.Positive(t, r.TicksPerS)
	assert.Positive(t, r.SlowestTicksPerS)
	assert.Zero(t, r.ActorsPanicked+r.ActorsBlocked)
	assert.Positive(t, r.InputsAppliedPct)
	assert.Positive(t, r.UpdatesPerClientS)
	assert.Positive(t, r.RSSIdleKiB)
	assert.Positive(t, r.DownBytesPerClientS)
	assert.Greater(t, r.WireBytesPerClientS, r.DownBytesPerClientS)
	assert.Equal(t, r.Pinned, r.NotPinned == "")

	written, err := os.Stat(profile)
	require.NoError(t, err)
	assert.Positive(t, written.Size())
}

func TestIdleRunsInTwoProcesses(t *testing.T) {
	code, stdout, stderr := benchWith(t.Context(), "idle", "--matches", "60", "--warmup", "0s", "--seconds", "0.5s", "--json")
	require.Equal(t, 0, code, stderr)
	var r harness.Result
	require.NoError(t, json.Unmarshal([]byte(stdout), &r))
	assert.Equal(t, 120, r.Clients)
	assert.Zero(t, r.InputsSentPerClientS)
	assert.True(t, r.ClientTracksServer)
}

func TestFloorExchangesPacketsWithNoGame(t *testing.T) {
	code, stdout, stderr := benchWith(t.Context(), "floor", "--matches", "9", "--warmup", "0.2s", "--seconds", "0.5s", "--json")
	var r harness.Result
	require.NoError(t, json.Unmarshal([]byte(stdout), &r), stderr)
	assert.Equal(t, "floor", r.Workload)
	assert.Equal(t, 90, r.Clients)
	assert.Positive(t, r.DownBytesPerClientS)
	assert.Positive(t, r.InputsPerClientS)
	assert.Equal(t, r.InputsAppliedPct >= 99, code == 0, stderr)
}

// No run counts with half of all packets lost, so the search has one step.
func TestCapacityShowsItsSteps(t *testing.T) {
	code, stdout, stderr := benchWith(t.Context(), "capacity", "--matches", "1", "--loss", "50", "--warmup", "0s", "--seconds", "1s", "--json")
	assert.Equal(t, 1, code)
	assert.Contains(t, stderr, "   1 matches: ")
	assert.Contains(t, stderr, "not even one match held")
	var c harness.Capacity
	require.NoError(t, json.Unmarshal([]byte(stdout), &c), stderr)
	require.Len(t, c.Steps, 1)
	assert.Equal(t, c.Steps[0].Limit, c.Limit)
}

// Its time is virtual, so all but the tick's duration is exact.
func TestInProcess(t *testing.T) {
	args := []string{"arena", "--in-process", "--scheduler", "parallel", "--warmup", "1", "--seconds", "2"}
	code, stdout, stderr := benchWith(t.Context(), append(args, "--json")...)
	require.Equal(t, 0, code, stderr)
	var r harness.TickResult
	require.NoError(t, json.Unmarshal([]byte(stdout), &r))
	assert.Equal(t, []float64{2, 100, 33}, []float64{r.Seconds, r.InputsAppliedPct, r.StalestMs})
	assert.Positive(t, r.TickMsMean)
	assert.Greater(t, r.DownBytesPerClientS, 2400.0)
	assert.True(t, r.ClientTracksServer)

	code, stdout, stderr = benchWith(t.Context(), append(args, "--budget", "2400")...)
	require.Equal(t, 0, code, stderr)
	assert.Contains(t, stdout, "of a budget of 2400")
}

// Rule D4. The machine decides whether the rate is held, so only the verdict's agreement with it is checked.
func TestBenchGoesOnPastAPanicAndABlockedActor(t *testing.T) {
	code, stdout, stderr := benchWith(t.Context(), "arena", "--matches", "3", "--warmup", "0.5", "--seconds", "1", "--faults", "--json")
	var r harness.Result
	require.NoError(t, json.Unmarshal([]byte(stdout), &r), stderr)
	assert.EqualValues(t, 1, r.ActorsPanicked)
	assert.EqualValues(t, 1, r.ActorsBlocked)
	assert.EqualValues(t, 1, r.Drops["actor_panicked"])
	assert.True(t, r.ClientTracksServer, stderr)
	assert.Zero(t, r.Disconnects)
	assert.Equal(t, r.MulticastsOwed, r.MulticastsReceived)
	assert.Equal(t, r.SlowestTicksPerS >= 29.7 && r.InputsAppliedPct >= 99, code == 0, stderr)
}

func TestSoakEndsMatchesInEveryWay(t *testing.T) {
	profiles := filepath.Join(t.TempDir(), "profiles")
	code, stdout, stderr := benchWith(t.Context(), "soak", "--warmup", "1s", "--seconds", "1s", "--rate", "8", "--heap-profiles", profiles, "--json")
	require.Equal(t, 0, code, stderr)
	assert.Contains(t, stderr, "8 matches started")

	var r soak.Result
	require.NoError(t, json.Unmarshal([]byte(stdout), &r))
	assert.Equal(t, 10, r.Matches)
	assert.Equal(t, map[string]int{"match_ended": 6, "match_empty": 2, "actor_panicked": 1, "match_stalled": 1}, r.Outcomes)
	assert.Positive(t, r.Clients)
	assert.Positive(t, r.UnusedTokens)
	assert.Positive(t, r.Bots)
	assert.Positive(t, r.Travels)
	assert.Positive(t, r.Saves)
	assert.Equal(t, 1, r.FailedSaves)
	assert.Equal(t, 1, r.Scrapes)
	assert.Positive(t, r.HeapKiB.Before)
	require.Len(t, r.LongMatches, 2)
	for _, m := range r.LongMatches {
		assert.Equal(t, 4, m.Visitors)
		assert.Positive(t, m.HeapKiB.After)
	}
	assert.FileExists(t, filepath.Join(profiles, "before.pprof"))
	assert.FileExists(t, filepath.Join(profiles, "after.pprof"))
}

func TestSoakStopsWhenInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var stdout bytes.Buffer
	log := &tripwire{text: "warming up", trip: cancel}
	assert.Equal(t, 1, status(ctx, []string{"soak", "--warmup", "600s"}, &stdout, log))
	assert.Empty(t, stdout.String())
	assert.Contains(t, log.String(), "the soak test was stopped")
}

func TestBenchGivesAChildsError(t *testing.T) {
	code, stdout, stderr := benchWith(t.Context(), "arena", "--cpu-profile", filepath.Join(t.TempDir(), "missing", "cpu.pprof"))
	assert.Equal(t, 1, code)
	assert.Empty(t, stdout)
	assert.Contains(t, stderr, "give --cpu-profile a file that can be written")
}

func TestBenchReportsAChildThatCrashes(t *testing.T) {
	for _, role := range []string{"server", "driver"} {
		t.Setenv(crashVariable, role)
		code, stdout, stderr := benchWith(t.Context(), "arena")
		assert.Equal(t, 1, code)
		assert.Empty(t, stdout)
		assert.Contains(t, stderr, "out of luck")
		assert.Contains(t, stderr, "the "+role+" ended early (exit status 2)")
	}
}

// tripwire is a log that calls a function when some text is written to it.
type tripwire struct {
	strings.Builder
	text string
	trip func()
}

func (w *tripwire) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte(w.text)) {
		w.trip()
	}
	return w.Builder.Write(p)
}

func TestBenchStopsWhenInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var stdout bytes.Buffer
	log := &tripwire{text: "warming up", trip: cancel}
	assert.Equal(t, 1, status(ctx, []string{"arena", "--matches", "1", "--warmup", "60s"}, &stdout, log))
	assert.Empty(t, stdout.String())
	assert.Contains(t, log.String(), "the benchmark was stopped")
}
