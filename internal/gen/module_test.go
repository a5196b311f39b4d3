package gen

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/pluginpb"
)

// run runs the go command in a folder, with no network.
func run(t *testing.T, dir string, args ...string) string {
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "go %s:\n%s", strings.Join(args, " "), out)
	return string(out)
}

// gameModule copies testdata/game into a module that requires this checkout, and what that requires.
func gameModule(t *testing.T) string {
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/game")))
	const troupe = "github.com/troupe-net/troupe"
	requirements := strings.Replace(readFile(t, filepath.Join(root, "go.mod")), "module "+troupe, "module example.com/game", 1)
	windows := "\ufeff" + strings.ReplaceAll(readFile(t, "testdata/game/play/crate.proto"), "\n", "\r\n")
	for name, content := range map[string]string{
		"go.mod":           requirements + fmt.Sprintf("\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", troupe, root),
		"go.sum":           readFile(t, filepath.Join(root, "go.sum")),
		"play/crate.proto": windows,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	return dir
}

func TestAGameInAnotherModuleGeneratesCompilesAndPlays(t *testing.T) {
	dir := gameModule(t)
	run(t, dir, "generate", ".")
	t.Run("plays", func(t *testing.T) {
		out := run(t, dir, "test", "-v", ".")
		assert.Contains(t, out, "--- PASS: TestAHeroOpensACrate")
		assert.Contains(t, out, "--- PASS: TestEveryKindPlaysItsPart")
	})
	t.Run("the command is a plugin", func(t *testing.T) {
		request, err := compile([]string{dir}, []string{"play/hero.proto"})
		require.NoError(t, err)
		request.Parameter = new("Mplay/hero.proto=example.com/game/play,Mloot/loot.proto=example.com/game/loot")
		in, err := proto.Marshal(request)
		require.NoError(t, err)
		cmd := exec.CommandContext(t.Context(), "go", "run", "../../cmd/troupe", "gen", "-plugin")
		cmd.Stdin = bytes.NewReader(in)
		out, err := cmd.Output()
		require.NoError(t, err)
		response := &pluginpb.CodeGeneratorResponse{}
		require.NoError(t, proto.Unmarshal(out, response))
		require.Len(t, response.File, 1, response.GetError())
		assert.Equal(t, readFile(t, filepath.Join(dir, "play", "hero.troupe.go")), response.File[0].GetContent())
	})
	t.Run("odd names compile", func(t *testing.T) { assert.Empty(t, run(t, dir, "build", "-gcflags=-e", "./odd")) })
}
