package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// runGenCommand returns the exit code of "troupe gen", and all that it printed.
func runGenCommand(t *testing.T, args ...string) (int, string) {
	var out bytes.Buffer
	return run(t.Context(), append([]string{"gen"}, args...), &out, &out), out.String()
}

// enterGameModule makes the working folder a new module with one schema, and returns the schema's path.
func enterGameModule(t *testing.T, options string) string {
	t.Chdir(t.TempDir())
	path := filepath.Join("my schemas", "game.proto")
	require.NoError(t, os.Mkdir(filepath.Dir(path), 0o777))
	require.NoError(t, os.WriteFile("go.mod", []byte("module example.com/game\n"), 0o666))
	source := "syntax = 'proto3';\nimport 'troupe/troupe.proto';\noption go_package = 'example.com/game/pb';\nmessage Hero { option (troupe.actor) = {" + options + "}; }"
	require.NoError(t, os.WriteFile(path, []byte(source), 0o666))
	return path
}

func TestGenWritesQuietlyAndLeavesCurrentFilesAlone(t *testing.T) {
	schema, current, stale := enterGameModule(t, ""), filepath.Join("pb", "game.pb.go"), filepath.Join("pb", "game.troupe.go")
	code, out := runGenCommand(t, schema)
	require.Zero(t, code, out)
	assert.Empty(t, out)
	long := time.Unix(1e9, 0)
	require.NoError(t, os.Chtimes(current, long, long))
	require.NoError(t, os.WriteFile(stale, nil, 0o666))

	code, out = runGenCommand(t, schema, "-I", filepath.Dir(schema))
	require.Zero(t, code, out)
	info, err := os.Stat(current)
	require.NoError(t, err)
	assert.True(t, info.ModTime().Equal(long))
	content, err := os.ReadFile(stale)
	require.NoError(t, err)
	assert.Contains(t, string(content), "func SpawnHero(")
}

func TestGenWritesNothingForAFaultySchema(t *testing.T) {
	code, out := runGenCommand(t, enterGameModule(t, "linger: -1"))
	assert.Equal(t, 1, code)
	assert.Contains(t, out, "game.proto:4:1: Hero: linger is -1; make it")
	assert.NoDirExists(t, "pb")
}

func TestGenRefusesArgumentsThatDoNotGoTogether(t *testing.T) {
	for args, want := range map[string]string{
		"":                       "name one or more .proto files",
		"--allow-losses x.proto": "goes with --check",
		"--plugin --ts x":        "give --plugin alone",
		"--plugin -I x":          "give --plugin alone",
		"--plugin x.proto":       "give --plugin alone",
	} {
		code, out := runGenCommand(t, strings.Fields(args)...)
		assert.Equal(t, 2, code, args)
		assert.Contains(t, out, want)
	}
}

func TestGenCheckFailsForALockOutAndWritesNothing(t *testing.T) {
	schema := enterGameModule(t, "")
	old, err := os.ReadFile(schema)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile("old.proto", old, 0o666))
	for addition, want := range map[string]struct {
		code int
		line string
	}{
		"}; int32 ammo = 1;":   {0, ":4:44: note: old clients do not know the field Hero.ammo = 1"},
		"position_step: 0.5};": {1, ":4:1: locks old clients out: the position_step of Hero was 0.01 and is now 0.5; change it back"},
	} {
		require.NoError(t, os.WriteFile(schema, bytes.Replace(old, []byte("};"), []byte(addition), 1), 0o666))
		code, out := runGenCommand(t, "--check", "old.proto", schema)
		assert.Equal(t, want.code, code, out)
		assert.Contains(t, out, schema+want.line)
		assert.NoDirExists(t, "pb")
	}
	code, out := runGenCommand(t, "--check=", schema)
	assert.Equal(t, 1, code, out)
	assert.NoDirExists(t, "pb")
}

func TestGenCheckFailsForALossUnlessThatIsAllowed(t *testing.T) {
	schema := enterGameModule(t, "")
	now, err := os.ReadFile(schema)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile("old.proto", bytes.Replace(now, []byte("};"), []byte("}; int32 ammo = 1;"), 1), 0o666))
	code, out := runGenCommand(t, "--check", "old.proto", schema)
	assert.Equal(t, 1, code, out)
	assert.Contains(t, out, "give --allow-losses")
	code, out = runGenCommand(t, "--check", "old.proto", "--allow-losses", schema)
	assert.Zero(t, code, out)
	assert.Contains(t, out, "old clients lose the field Hero.ammo = 1")

	require.NoError(t, os.WriteFile(schema, bytes.Replace(now, []byte("};"), []byte("}; bool ammo = 1;"), 1), 0o666))
	code, out = runGenCommand(t, "--check", "old.proto", "--allow-losses", schema)
	assert.Equal(t, 1, code, "a lock-out is never allowed: %s", out)
}

func TestGenWritesTypeScriptTooAndChecksThatItIsCurrent(t *testing.T) {
	schema, written := enterGameModule(t, ""), filepath.Join("web", "game.troupe.ts")
	code, out := runGenCommand(t, "--ts", "web", "--check", schema, schema)
	assert.Equal(t, 1, code)
	assert.Contains(t, out, written+" is out of date")
	assert.NoDirExists(t, "web")

	code, out = runGenCommand(t, "--ts", "web", schema)
	require.Zero(t, code, out)
	assert.FileExists(t, filepath.Join("pb", "game.troupe.go"))
	code, out = runGenCommand(t, "--ts", "web", "--check", schema, schema)
	assert.Zero(t, code, out)

	require.NoError(t, errors.Join(os.Remove("go.mod"), os.Remove(written)))
	code, out = runGenCommand(t, "--ts", "web", schema)
	assert.Zero(t, code, "TypeScript needs no Go module: %s", out)
	assert.FileExists(t, written)
}
