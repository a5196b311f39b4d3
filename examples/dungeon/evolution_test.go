package dungeon

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/internal/gen"
)

// The older schema is the present one without two lines. Its Go and testdata/older_test.go
// join this package through an overlay, in a process that may link two versions of a schema.
func TestAnOlderSchemaStillPlays(t *testing.T) {
	dir := t.TempDir()
	write := func(name string, data []byte) string {
		path := filepath.Join(dir, name)
		require.NoError(t, os.WriteFile(path, data, 0o600))
		return path
	}
	schema, err := os.ReadFile("dungeonpb/dungeon.proto")
	require.NoError(t, err)
	newer := regexp.MustCompile(`(?m)^ *(string looter|rpc Conclude)\b.*$`)
	require.Len(t, newer.FindAll(schema, -1), 2)
	write("go.mod", []byte("module example.com/olderpb\n"))
	generated, err := gen.Generate(nil, []string{write("older.proto", newer.ReplaceAll(schema, nil))})
	require.NoError(t, err)

	// Reading the test makes the cache of test results depend on it.
	test, err := os.ReadFile("testdata/older_test.go")
	require.NoError(t, err)
	files := map[string]string{"older_test.go": write("older_test.go", test)}
	for path, source := range generated {
		files[filepath.Join("olderpb", filepath.Base(path))] = write(filepath.Base(path), source)
	}
	overlay, err := json.Marshal(map[string]any{"Replace": files})
	require.NoError(t, err)

	cmd := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-v", "-overlay", write("overlay.json", overlay), "-run", "^TestOlderClient$")
	cmd.Env = append(os.Environ(), "GOLANG_PROTOBUF_REGISTRATION_CONFLICT=ignore")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Contains(t, string(out), "--- PASS: TestOlderClient")
}
