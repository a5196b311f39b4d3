package starter

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func output(t *testing.T, dir, program string, args ...string) string {
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s %s:\n%s%s", program, strings.Join(args, " "), out, &stderr)
	return string(out)
}

func fileURL(path string) string { return "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/") }

// release tags this clone's files in a new git repository, which the go command then
// takes for the module's. That fills a new module cache, from the repository and from
// the present cache, and git may use nothing but files.
func release(t *testing.T, version string) {
	repository := t.TempDir()
	downloads := filepath.Join(strings.TrimSpace(output(t, ".", "go", "env", "GOMODCACHE")), "cache", "download")
	for name, value := range map[string]string{
		"GOMODCACHE": t.TempDir(), "GOFLAGS": "-modcacherw -mod=readonly", "GOWORK": "off", "GOTOOLCHAIN": "local",
		"GOPROXY": fileURL(downloads), "GONOPROXY": troupeModule, "GOSUMDB": "off",
		"GIT_ALLOW_PROTOCOL": "file", "GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1",
		"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "url." + fileURL(repository) + ".insteadOf", "GIT_CONFIG_VALUE_0": "https://" + troupeModule,
	} {
		t.Setenv(name, value)
	}
	clone := thisClone(t).Dir
	output(t, repository, "git", "init", "--bare")
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--message", "Release"}, {"tag", version}} {
		output(t, clone, "git", append([]string{"--git-dir", repository, "--work-tree", clone, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	}
}

// It loads the game's packages without compiling them: in a new module cache that
// takes minutes, and the tutorial's test compiles the same files.
func TestAGameHasAllThatItNeedsFromAReleasedModule(t *testing.T) {
	release(t, "v0.1.0")
	var built debug.Module
	require.NoError(t, json.Unmarshal([]byte(output(t, t.TempDir(), "go", "mod", "download", "-json", troupeModule+"@latest")), &built))
	found, err := origin{module: built}.find(t.Context())
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, Write(Game{Dir: dir, Runtime: found}))

	// This fails for a missing package, sum, requirement or embedded file.
	loaded := output(t, dir, "go", "list", "-deps", "-test", "-f", "{{.ImportPath}} {{.Module}} {{.EmbedFiles}}", "./...", "tool")
	for _, pkg := range []string{"/world/host/serve", "/world/worldtest", "/cmd/troupe"} {
		assert.Contains(t, loaded, "\n"+troupeModule+pkg+" "+troupeModule+" v0.1.0 [")
	}
	assert.Contains(t, loaded, "template/gamepb/game.proto")
}
