package compare

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/internal/cli"
)

const fakeVariable = "COMPARE_FAKE"

// TestMain makes the test's program a fake harness, if a plan has started it.
func TestMain(m *testing.M) {
	if os.Getenv(fakeVariable) == "" {
		os.Exit(m.Run())
	}
	figures := func(ticks int) {
		fmt.Printf("noise\n{\"peer\":\"fake\",%q:%s,%q:%d}\n", cpuKey, os.Args[2], ticksKey, ticks)
	}
	switch os.Args[1] {
	case "steady":
		figures(30)
	case "slow":
		figures(20)
	case "dropping":
		figures(30)
		os.Exit(1)
	case "crashing":
		fmt.Fprintln(os.Stderr, "the cause\nout of memory")
		os.Exit(3)
	case "hanging":
		time.Sleep(time.Minute)
	}
}

func fakes(t *testing.T, names ...string) plan {
	self, err := os.Executable()
	require.NoError(t, err)
	p := plan{matches: []int{5}, rounds: 1, env: []string{fakeVariable + "=1", "GORACE=atexit_sleep_ms=0"}, limit: time.Minute}
	for _, name := range names {
		p.servers = append(p.servers, server{name, func(matches int) []string { return []string{self, name, strconv.Itoa(matches)} }})
	}
	return p
}

func TestServersTakeTurns(t *testing.T) {
	p := fakes(t, "steady", "slow")
	p.matches, p.rounds = []int{5, 7}, 2
	var order []string
	for _, r := range p.execute(t.Context(), io.Discard).runs {
		order = append(order, fmt.Sprint(r.Round, r.Server, r.Figures[cpuKey]))
	}
	assert.Equal(t, []string{"1steady5", "1slow5", "1steady7", "1slow7", "2slow5", "2steady5", "2slow7", "2steady7"}, order)
}

func TestBadRunsReachTheFiles(t *testing.T) {
	out := filepath.Join(t.TempDir(), "new")
	var stdout strings.Builder
	err := conduct(t.Context(), fakes(t, "steady", "slow", "dropping", "crashing", "silent"), out, &stdout, io.Discard)

	assert.ErrorContains(t, err, "2 of the runs gave no figures")
	assert.Contains(t, stdout.String(), "| 1 good | 1 overloaded | 1 invalid | 1 failed | 1 failed |")
	assert.Contains(t, stdout.String(), "failed (exit status 3: out of memory)")
	for name, want := range map[string]string{"table.md": stdout.String(), "lateness.svg": ">crashing<", "runs.jsonl": "the cause"} {
		content, err := os.ReadFile(filepath.Join(out, name))
		require.NoError(t, err)
		assert.Contains(t, string(content), want)
	}
}

func TestAHarnessThatHangsIsStopped(t *testing.T) {
	p := fakes(t, "hanging")
	p.limit = 50 * time.Millisecond
	assert.Equal(t, []run{{Server: "hanging", Matches: 5, Round: 1, Verdict: failed, Why: "it was stopped after 50ms"}}, p.execute(t.Context(), io.Discard).runs)
}

func TestAnInterruptKeepsTheRunsSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	p := fakes(t, "steady", "hanging")
	hang := p.servers[1].command
	p.servers[1].command = func(matches int) []string {
		time.AfterFunc(20*time.Millisecond, cancel)
		return hang(matches)
	}
	var stdout strings.Builder
	assert.ErrorContains(t, conduct(ctx, p, t.TempDir(), &stdout, io.Discard), "stopped after 1 of its runs")
	assert.Contains(t, stdout.String(), "| 1 good | none |")
}

func TestFlagsChooseTheCommands(t *testing.T) {
	s, err := parse(strings.Fields("--matches 50,10,50 --seconds 3s --warmup 2s --without Colyseus,floor"), io.Discard, io.Discard)
	require.NoError(t, err)
	assert.Equal(t, []int{10, 50}, s.matches)
	var commands []string
	for _, server := range s.servers("troupe", "peers") {
		commands = append(commands, filepath.ToSlash(strings.Join(server.command(10), " ")))
	}
	assert.Equal(t, []string{"troupe bench arena --json --matches 10 --seconds 3s --warmup 2s", "bash peers/gows/run.sh 10 3 packed"}, commands)
}

func TestWrongFlagsAreNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, flags := range []string{"--matches 0", "--matches 5,x", "--rounds 0", "--seconds 0s", "--seconds 1.5s", "--warmup 0s", "--without troupe", "operand"} {
		var stderr strings.Builder
		args := strings.Fields(flags)
		assert.ErrorIs(t, Run(t.Context(), args, io.Discard, &stderr), cli.ErrUsage, flags)
		first, _, _ := strings.Cut(stderr.String(), "\n")
		assert.Contains(t, first, strings.TrimLeft(args[0], "-"))
	}
}

func TestThePeersAreFoundOnlyInAClone(t *testing.T) {
	peers, err := findPeers()
	require.NoError(t, err)
	assert.FileExists(t, filepath.Join(peers, "colyseus", "run.sh"))
	t.Chdir(t.TempDir())
	_, err = findPeers()
	assert.ErrorContains(t, err, "in a clone")
}

func TestAnOldOrMissingNodeIsExplained(t *testing.T) {
	assert.NoError(t, checkNode("v22.1.0\n", nil))
	assert.ErrorContains(t, checkNode("v20.19.2\n", nil), "Node 22 or newer, and the PATH has v20.19.2;")
	assert.ErrorContains(t, checkNode("", os.ErrNotExist), "--without colyseus")
}
