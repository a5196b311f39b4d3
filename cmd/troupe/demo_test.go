package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors/reasons"
)

func demoCommand(ctx context.Context, args string) (code int, stdout, stderr string) {
	var out, errs bytes.Buffer
	code = run(ctx, strings.Fields("demo "+args), &out, &errs)
	return code, out.String(), errs.String()
}

func TestDemoPrintsASummaryAndNoWarning(t *testing.T) {
	t.Parallel()
	code, stdout, stderr := demoCommand(t.Context(), "--duration 4s")
	require.Zero(t, code, stderr)
	assert.Contains(t, stdout, "4 matches with 16 clients")
	assert.Equal(t, 3, strings.Count(stdout, "\nok "))
	assert.Regexp(t, `Match 1 .*\n +red +(Ada|Bea|Cy|Dov|Bot \d) `, stdout)
	for _, want := range []string{"playing", "The lobby is open", "Round 1 begins"} {
		assert.Contains(t, stderr, want)
	}
	for line := range strings.Lines(stderr) {
		if !strings.Contains(line, string(reasons.ClientStalled)) { // That one tells of a busy machine, and not of the demo.
			assert.NotContains(t, line, "WARN")
		}
	}
	assert.NotContains(t, stderr, "\r", "it is no terminal")
}

func TestDemoPrintsOneLineOfJSONOnABadNetwork(t *testing.T) {
	t.Parallel()
	code, stdout, stderr := demoCommand(t.Context(), "--matches 2 --duration 1s --loss 20 --latency 100ms --json")
	require.Zero(t, code, stderr)
	assert.Equal(t, 1, strings.Count(stdout, "\n"))
	var got map[string]any
	require.NoError(t, json.Unmarshal([]byte(stdout), &got))
	assert.Subset(t, got, map[string]any{"matches": 2.0, "clients": 8.0, "converged": true, "order_violations": 0.0, "disconnects": 0.0})
	assert.Positive(t, got["predicted_ticks"])
	assert.Contains(t, got, "corrections")
	assert.Contains(t, got, "inputs_late")
	assert.Positive(t, got["reliable_sent"])
	assert.Equal(t, got["reliable_sent"], got["reliable_run"])
	assert.Greater(t, got["round_trip_ms"], 90.0, "the latency is applied")
}

// interruptOn cancels a context once a text is written to it.
type interruptOn struct {
	text   string
	cancel context.CancelFunc
}

func (i interruptOn) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte(i.text)) {
		i.cancel()
	}
	return len(p), nil
}

func TestDemoStopsEarlyAndStillChecksWhenInterrupted(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var stdout bytes.Buffer
	code := run(ctx, strings.Fields("demo --matches 1 --duration 1m"), &stdout, interruptOn{"playing", cancel})
	assert.Zero(t, code, stdout.String())
	assert.Contains(t, stdout.String(), "(interrupted)")
}

func TestDemoExitsWith1WhenItsChecksHaveNotPassed(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var stdout bytes.Buffer
	assert.Equal(t, 1, run(ctx, []string{"demo", "--json"}, &stdout, io.Discard))
	assert.Contains(t, stdout.String(), `"converged":false`)
}

func TestDemoRefusesBadFlags(t *testing.T) {
	for args, want := range map[string]string{
		"--matches 0":       "--matches is 0",
		"--matches -1":      "--matches is -1",
		"--matches 1000000": "from 1 to 500",
		"--matches many":    `invalid value "many"`,
		"--duration 0":      "--duration is 0s",
		"--duration -1s":    "--duration is -1s",
		"--duration 25h":    "to 24h",
		"--duration 10":     `invalid value "10"`,
		"--loss -1":         "--loss is -1",
		"--loss 100":        "from 0 to 99",
		"--loss NaN":        "--loss is NaN",
		"--loss Inf":        "--loss is +Inf",
		"--latency -1ms":    "--latency is -1ms",
		"--latency 1h":      "from 0s to 2s",
		"--json extra":      `"extra" is no flag`,
		"--players 3":       "not defined",
	} {
		code, stdout, stderr := demoCommand(t.Context(), args)
		assert.Equal(t, 2, code, args)
		assert.Empty(t, stdout, args)
		assert.Contains(t, stderr, want, args)
	}
}
