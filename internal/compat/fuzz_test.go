package compat

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzCheck compares a schema with base both ways. The verdicts must agree, and each line must have its place.
func FuzzCheck(f *testing.F) {
	body := strings.TrimPrefix(base, preamble)
	for _, pair := range [][2]string{
		{"health", "life"}, {"int32 health = 1", "string health = 9"}, {"uint32 weight", "bytes weight"}, {"kind: PAWN", "kind: PAWN, position_step: 1"},
		{"troupe.component", "troupe.actor"}, {"rpc Fire(Shot)", "rpc Fire(Item)"}, {"kind: GAME_MODE", "kind: GAME_STATE"}, {"reliable: true", "reliable: true, send: FORCE_QUEUE"},
	} {
		f.Add(strings.Replace(body, pair[0], pair[1], 1))
	}
	f.Fuzz(func(t *testing.T, body string) {
		if strings.Contains(body, "import") {
			return // It could name any file of the machine.
		}
		dir := t.TempDir()
		old, changed := filepath.Join(dir, "old.proto"), filepath.Join(dir, "game.proto")
		require.NoError(t, os.WriteFile(old, []byte(base), 0o666))
		require.NoError(t, os.WriteFile(changed, []byte(preamble+body), 0o666))
		same, err := Check(changed, nil, []string{changed})
		if err != nil {
			return // The generator's refusals have their own target.
		}
		require.Zero(t, same, "a schema suits itself")
		forwards, err := Check(old, nil, []string{changed})
		require.NoError(t, err)
		backwards, err := Check(changed, nil, []string{old})
		require.NoError(t, err)
		require.Equal(t, len(forwards.LockOuts) == 0, len(backwards.LockOuts) == 0)
		for _, line := range slices.Concat(forwards.LockOuts, forwards.Losses, forwards.Notes, backwards.LockOuts, backwards.Losses, backwards.Notes) {
			require.Regexp(t, `\.proto:\d+:\d+: (note:|warning:|locks old clients out:|old clients lose) `, line)
		}
	})
}
