package starter

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/modfile"
)

func thisClone(t *testing.T) Runtime {
	clone, err := Clone("../..")
	require.NoError(t, err)
	return clone
}

func put(t *testing.T, dir string, files map[string]string) string {
	for name, content := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o666))
	}
	return dir
}

// contents returns each file under a folder, and each folder as "/".
func contents(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if all[path] = "/"; err == nil && !entry.IsDir() {
			all[path] = read(t, filepath.Join(dir, path))
		}
		return err
	}))
	return all
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func goModOf(t *testing.T, dir string) *modfile.File {
	file, err := modfile.Parse("go.mod", []byte(read(t, filepath.Join(dir, "go.mod"))), nil)
	require.NoError(t, err)
	return file
}

func TestAnyFolderGivesAUsableName(t *testing.T) {
	for folder, want := range map[string]string{
		"mygame": "mygame", "My Game (copy 2)": "my-game-copy-2", ".x_y.": "x-y", "英雄": "game", `"; $(x)`: "x",
		"con": "con-game", "v1": "v1-game", "vendor": "vendor-game", strings.Repeat("a", 200): strings.Repeat("a", 32),
	} {
		assert.Equal(t, want, nameOf(folder))
	}
}

func TestAGameJoinsWhatIsInItsFolder(t *testing.T) {
	dir := put(t, filepath.Join(t.TempDir(), "Space Race"), map[string]string{"LICENSE": "mine", "cmd/tool/main.go": "mine"})
	require.NoError(t, Write(Game{Dir: dir, Module: "git.example.org/us/race/v2", Runtime: thisClone(t)}))
	files := contents(t, dir)
	assert.Equal(t, "mine", files["LICENSE"])
	assert.Equal(t, "mine", files["cmd/tool/main.go"])
	assert.Contains(t, files["cmd/server/main.go"], `"git.example.org/us/race/v2/game"`)
	assert.Contains(t, files["cmd/server/main.go"], `Name: "space-race"`)
	assert.Contains(t, files["gamepb/game.troupe.go"], "func SpawnBell(")
	assert.Contains(t, files["web/public/index.html"], "<title>space-race</title>")
	assert.Contains(t, files["web/.gitignore"], "node_modules")
	for name, content := range files {
		assert.NotRegexp(t, "mygame|troupe/internal", content, name)
	}
}

// The page is built with the client's source, so it needs the client's packages.
func TestThePageAsksForThePackagesThatTheClientIsTestedWith(t *testing.T) {
	var page, client struct{ Dependencies, DevDependencies map[string]string }
	require.NoError(t, json.Unmarshal([]byte(read(t, "template/web/package.json")), &page))
	require.NoError(t, json.Unmarshal([]byte(read(t, "../../web/package.json")), &client))
	delete(client.Dependencies, "ws") // Only Node uses it.
	assert.Equal(t, client.Dependencies, page.Dependencies)
	assert.Subset(t, client.DevDependencies, page.DevDependencies)
}

func TestNothingIsOverwrittenOrLeftHalfDone(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"already has README.md, go.mod, so nothing was written": {"game/go.mod": "mine", "game/README.md": "mine"},
		"already has gamepb/game.pb.go":                         {"game/gamepb/game.pb.go": "mine"},
		"gamepb is a file; name another folder":                 {"game/gamepb": "mine"},
		"game is a file; name another folder":                   {"game": "mine"},
	} {
		dir := put(t, t.TempDir(), files)
		before := contents(t, dir)
		assert.ErrorContains(t, Write(Game{Dir: filepath.Join(dir, "game"), Runtime: thisClone(t)}), want)
		assert.Equal(t, before, contents(t, dir))
	}
}

func TestABadModulePathIsRefused(t *testing.T) {
	for _, module := range []string{"my game", "/game", troupeModule, troupeModule + "/world"} {
		dir := filepath.Join(t.TempDir(), "pong")
		assert.ErrorContains(t, Write(Game{Dir: dir, Module: module, Runtime: thisClone(t)}), "such as example.com/pong")
		assert.NoDirExists(t, dir)
	}
}
