package load

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/internal/cli"
	"github.com/troupe-net/troupe/world/client"
)

func (r *rig) command(t *testing.T, flags string) (status int, stdout, stderr string) {
	var out, log strings.Builder
	status = cli.Status(command("load", r.config)(t.Context(), strings.Fields(flags), &out, &log), &log)
	return status, out.String(), log.String()
}

func TestTheCommandPrintsJSONOrATable(t *testing.T) {
	r := newRig(t, 0)
	t.Setenv(tokenVariable, secret)
	r.config.Join.AdminToken = "outdated"
	status, stdout, stderr := r.command(t, "--clients 3 --json")
	require.Zero(t, status, stderr)
	var report Report
	require.NoError(t, json.Unmarshal([]byte(stdout), &report))
	assert.Equal(t, 3, report.Joins)

	status, stdout, stderr = r.command(t, "--admin-token wrong --duration 3600s")
	assert.Equal(t, 1, status)
	assert.Contains(t, stdout, "Failed joins       8 unauthorized")
	assert.Contains(t, stderr, "8 of the joins failed as unauthorized")
}

func TestFlagsOverrideTheConfig(t *testing.T) {
	t.Setenv(tokenVariable, "")
	given := Config{Setup: func(*Client) {}, Clients: 7, Join: client.JoinOrCreate{Player: "bot", AdminToken: secret}}
	flags := func() *cli.Flags { return cli.NewFlags("load", "", io.Discard, io.Discard) }
	given.Network.Up.Loss = 0.1
	c, err := parse(given, flags(), nil)
	require.NoError(t, err)
	assert.Equal(t, client.JoinOrCreate{URL: "http://127.0.0.1:8080", Player: "bot", AdminToken: secret}, c.Join)
	assert.Equal(t, 7, c.Clients)
	assert.Equal(t, given.Network, c.Network)

	c, err = parse(given, flags(), strings.Fields("--url http://127.0.0.1:1 --game duel --pool eu --clients 9 --ramp 2s --duration 1.5s "+
		"--rejoin --frame-rate 60 --skim 0.5 --loss 2 --latency 100ms"))
	require.NoError(t, err)
	each := emulate.Conditions{Loss: 0.02, Delay: 50 * time.Millisecond}
	c.Setup = nil
	assert.Equal(t, Config{
		Join:    client.JoinOrCreate{URL: "http://127.0.0.1:1", Game: "duel", Pool: "eu", Player: "bot", AdminToken: secret},
		Clients: 9, Ramp: 2 * time.Second, Duration: 1500 * time.Millisecond, Rejoin: true, FrameRate: 60, Skim: 0.5,
		Network: emulate.Config{Up: each, Down: each},
	}, c)
}

func TestWrongFlagsAreNamed(t *testing.T) {
	r := newRig(t, 0)
	for _, flags := range []string{
		"--clients 0", "--clients 60001", "--duration 0s", "--duration 200h", "--duration 30", "--ramp -1s", "--frame-rate 1",
		"--skim 95", "--loss 101", "--loss NaN", "--latency -1s", "--latency 5", "--nonsense", "operand",
	} {
		status, stdout, stderr := r.command(t, flags)
		assert.Equal(t, 2, status, flags)
		assert.Empty(t, stdout, flags)
		first, _, _ := strings.Cut(stderr, "\n")
		assert.Contains(t, first, strings.TrimLeft(strings.Fields(flags)[0], "-"))
	}
	status, help, _ := r.command(t, "--help")
	assert.Zero(t, status)
	assert.Contains(t, help, "-admin-token")
	assert.NotContains(t, help, secret)
}
