package starter

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb/dirhash"
)

const smallGoMod = "module " + troupeModule + "\n\ngo 1.26.0\n"

func smallClone(t *testing.T) string {
	return put(t, filepath.Join(t.TempDir(), "my trôupe (2)"), map[string]string{"go.mod": smallGoMod, "go.sum": ""})
}

func TestTheCloneIsFoundFromWhereTheProgramRunsOrWasBuilt(t *testing.T) {
	a, b, elsewhere := smallClone(t), smallClone(t), t.TempDir()
	trimmed := troupeModule + "/internal/starter/runtime.go"
	for name, o := range map[string]origin{
		"run in it":      {workDir: filepath.Join(a, "docs"), source: filepath.Join(b, "x.go")},
		"installed":      {workDir: elsewhere, source: filepath.Join(a, "internal", "x.go"), module: debug.Module{Path: troupeModule, Version: "v0.1.0+dirty"}},
		"built in place": {workDir: elsewhere, source: trimmed, executable: filepath.Join(a, "troupe")},
	} {
		found, err := o.find(t.Context())
		require.NoError(t, err, name)
		assert.Equal(t, Runtime{Dir: a}, found, name)
	}
	for _, source := range []string{trimmed, filepath.Join(elsewhere, "moved", "x.go")} {
		_, err := origin{workDir: elsewhere, source: source}.find(t.Context())
		assert.ErrorContains(t, err, "give its path with --runtime PATH")
	}
}

func TestAGamePointsAtItsClone(t *testing.T) {
	clone, dir := smallClone(t), t.TempDir()
	t.Chdir(clone)
	found, err := Clone(".")
	require.NoError(t, err)
	require.NoError(t, Write(Game{Dir: dir, Runtime: found}))
	assert.Equal(t, filepath.ToSlash(clone), goModOf(t, dir).Replace[0].New.Path)

	_, err = Clone(dir)
	assert.ErrorContains(t, err, "is no clone of Troupe; give --runtime the folder")
	require.NoError(t, os.Remove("go.sum"))
	assert.ErrorContains(t, Write(Game{Dir: t.TempDir(), Runtime: found}), "give --runtime a whole clone")
}

// publish serves a small v0.3.0 of Troupe from a folder to a new module cache, and returns its sum.
func publish(t *testing.T) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for name, content := range map[string]string{"go.mod": smallGoMod, "go.sum": "example.com/x v1.0.0 h1:x=\n"} {
		f, err := w.Create(troupeModule + "@v0.3.0/" + name)
		require.NoError(t, err)
		_, err = io.WriteString(f, content)
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	base := troupeModule + "/@v/v0.3.0"
	proxy := put(t, t.TempDir(), map[string]string{base + ".info": `{"Version":"v0.3.0"}`, base + ".mod": smallGoMod, base + ".zip": archive.String()})
	for name, value := range map[string]string{
		"GOPROXY": "file:///" + strings.TrimPrefix(filepath.ToSlash(proxy), "/"), "GONOPROXY": "none", "GOMODCACHE": t.TempDir(), "GOFLAGS": "-modcacherw",
	} {
		t.Setenv(name, value)
	}
	sum, err := dirhash.HashZip(filepath.Join(proxy, base+".zip"), dirhash.Hash1)
	require.NoError(t, err)
	return sum
}

func TestAFetchedProgramGivesAGameItsOwnVersion(t *testing.T) {
	built := debug.Module{Path: troupeModule, Version: "v0.3.0", Sum: publish(t)}
	found, err := origin{module: built}.find(t.Context())
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, Write(Game{Dir: dir, Runtime: found}))
	goMod := goModOf(t, dir)
	assert.Empty(t, goMod.Replace)
	assert.Equal(t, troupeModule+"@v0.3.0", goMod.Require[0].Mod.String())
	sums := read(t, filepath.Join(dir, "go.sum"))
	for _, line := range []string{troupeModule + " v0.3.0 " + built.Sum + "\n", troupeModule + " v0.3.0/go.mod h1:", "example.com/x v1.0.0"} {
		assert.Contains(t, sums, line)
	}

	_, err = origin{module: debug.Module{Path: troupeModule, Version: "v0.3.0", Sum: "h1:other="}}.find(t.Context())
	assert.ErrorContains(t, err, "this program was built from h1:other=")
	_, err = origin{module: debug.Module{Path: troupeModule, Version: "v0.4.0", Sum: built.Sum}}.find(t.Context())
	assert.ErrorContains(t, err, "or give --runtime the path of a clone")
}
