package state_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/state/statepb"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

// Protobuf refuses by default to link two versions of one package, so the tests
// that need them run in a process of their own.
func TestP12_SchemasEvolve(t *testing.T) {
	// Reading the sources makes the cache of test results depend on them.
	require.NoError(t, os.CopyFS(t.TempDir(), os.DirFS("testdata/evolution")))
	cmd := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-v", "./testdata/evolution")
	cmd.Env = append(os.Environ(), "GOLANG_PROTOBUF_REGISTRATION_CONFLICT=ignore")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Contains(t, string(out), "--- PASS: TestP12_")
}

func TestP12_ABuildBelowTheMinimumIsRefused(t *testing.T) {
	m := start(t, func(c *worldtest.Config) { c.World.MinBuild = 42 })
	_, game := newSide(t, "clients")
	old, current, newer := m.Connect("old", client.Config{Game: game, Build: 41}),
		m.Connect("current", client.Config{Game: game, Build: 42}), m.Connect("newer", client.Config{Game: game, Build: 43})
	m.Tick(30)
	for _, err := range []error{old.Err(), old.ServerErr()} {
		assert.ErrorIs(t, err, reasons.Incompatible)
		assert.Regexp(t, "41.*42|42.*41", err)
	}
	assert.Zero(t, old.Player().Controller)
	assert.NotZero(t, current.Player().Controller)
	assert.NotZero(t, newer.Player().Controller)
}

func TestP12_TheOrderOfRegistrationDoesNotMatter(t *testing.T) {
	m := start(t)
	game, err := actors.NewGame(pb.ZooClass(actors.New[pb.ZooActor]), pb.RockClass(actors.New[pb.RockActor]))
	require.NoError(t, err)
	c := m.Connect("ann", client.Config{Game: game})
	var r pb.RockRef
	m.Do(func(ctx *actors.Context) { r = pb.SpawnRock(ctx, func(s *pb.Rock) { s.N = 3 }) })
	m.Settle()
	rock, ok := client.Behaviour[*pb.RockActor](c.Client, r.Ref)
	require.True(t, ok)
	assert.EqualValues(t, 3, rock.State.N)
}
