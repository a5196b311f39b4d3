package ts_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/internal/gen"
)

// The tests in web/ compile and run generated code. These need only Go.

// generate returns the code of the first of some schemas, which are given as names and texts.
func generate(t *testing.T, schemas ...string) (map[string][]byte, error) {
	t.Chdir(t.TempDir())
	for pair := range slices.Chunk(schemas, 2) {
		require.NoError(t, os.MkdirAll(filepath.Dir(pair[0]), 0o777))
		require.NoError(t, os.WriteFile(pair[0], []byte(`syntax = "proto3"; import "troupe/troupe.proto";`+"\n"+pair[1]), 0o666))
	}
	return gen.TypeScript([]string{"."}, schemas[:1], "out")
}

func TestTheClientsOwnCodeIsCurrent(t *testing.T) {
	t.Chdir("../../..")
	code, err := gen.TypeScript([]string{"proto"}, []string{"proto/troupe/gameplay.proto", "proto/troupe/troupe.proto", "proto/troupe/wire.proto"}, "web/src/pb")
	require.NoError(t, err)
	require.Len(t, code, 3)
	for path, want := range code {
		got, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, string(want), string(got), `run "go generate ./internal/gen/ts"`)
	}
}

func TestImportsGetCodeOnlyIfTheirTypesAreUsed(t *testing.T) {
	code, err := generate(t,
		"play/hero.proto", `import "loot/coin.proto"; import "idle.proto"; message Hero { Coin coin = 1; troupe.Vec3 at = 2; }`,
		"loot/coin.proto", "message Coin {}", "idle.proto", "message Idle {}")
	require.NoError(t, err)
	hero := filepath.FromSlash("out/play/hero.troupe.ts")
	assert.ElementsMatch(t, []string{hero, filepath.FromSlash("out/loot/coin.troupe.ts")}, slices.Collect(maps.Keys(code)))
	assert.Contains(t, string(code[hero]), `import * as $1 from "../loot/coin.troupe.js";`)
	assert.Contains(t, string(code[hero]), `import { troupepb as $2 } from "@troupe-net/client";`)
}

func TestACommentStaysText(t *testing.T) {
	code, err := generate(t, "a.proto", "// */ alert(1) /* @ts-ignore\u2028b\u202ec\nmessage A {}")
	require.NoError(t, err)
	assert.Contains(t, string(code[filepath.FromSlash("out/a.troupe.ts")]), "\n/** *\\/ alert(1) /* \\@ts-ignore b c */\nexport interface A {")
}

func TestAFaultOfTheSchemaIsReportedWithItsLine(t *testing.T) {
	_, err := generate(t, "a.proto", "message A { option (troupe.actor) = {linger: -1}; }")
	assert.ErrorContains(t, err, "a.proto:2:1: A: linger is -1")
}
