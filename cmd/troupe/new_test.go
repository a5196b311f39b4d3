package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// runNewCommand returns the exit code of "troupe new", and all that it printed.
func runNewCommand(t *testing.T, args ...string) (int, string) {
	var out bytes.Buffer
	return run(t.Context(), append([]string{"new"}, args...), &out, &out), out.String()
}

func TestNewUsesTheCloneThatItIsRunInOrGiven(t *testing.T) {
	clone, err := filepath.Abs("../..")
	require.NoError(t, err)
	for _, flags := range [][]string{nil, {"--runtime", "../.."}} {
		dir := filepath.Join(t.TempDir(), "My Game")
		code, out := runNewCommand(t, append([]string{dir}, flags...)...)
		require.Zero(t, code, out)
		assert.Contains(t, out, "Troupe at "+clone+"\n")
		goMod, err := os.ReadFile(filepath.Join(dir, "go.mod"))
		require.NoError(t, err)
		assert.Contains(t, string(goMod), "module example.com/my-game\n")

		code, out = runNewCommand(t, dir)
		assert.Equal(t, 1, code)
		assert.Contains(t, out, "so nothing was written")
	}
}

func TestNewSaysWhatIsWrongAndWritesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "game")
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{nil, 2, "name one folder"},
		{[]string{""}, 2, "name one folder"},
		{[]string{dir, "two"}, 2, "in quotes if it has spaces"},
		{[]string{dir, "--runtime", "."}, 1, "is no clone of Troupe"},
		{[]string{dir, "--module", "a b"}, 1, "give --module a path"},
	} {
		code, out := runNewCommand(t, c.args...)
		assert.Equal(t, c.code, code, c.args)
		assert.Contains(t, out, c.want)
		assert.NoDirExists(t, dir)
	}
}
