//go:build !race

// These tests watch other processes, in which the race detector finds nothing.

package release

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReleasesKeepWorking(t *testing.T) { holdTo(t, surfaces, samples) }

// holdTo checks the tree against every release.
func holdTo(t *testing.T, surfaces []surface, samples []sample) {
	tree, err := load(t.Context(), checkout(t), t.TempDir())
	require.NoError(t, err)
	names, err := releases(tree.path(records))
	require.NoError(t, err)
	require.Contains(t, names, "v1", "the first release's record is missing; restore it")
	for _, name := range names {
		record := filepath.Join(tree.path(records), name)
		require.NoError(t, checkSeal(record))
		for _, s := range surfaces {
			t.Run(name+"/"+s.file, func(t *testing.T) {
				released, err := readFacts(filepath.Join(record, s.file))
				require.NoError(t, err)
				now, err := s.read(tree, released)
				require.NoError(t, err)
				if losses := released.lost(now); len(losses) > 0 {
					t.Errorf("Programs written for %s count on what is gone:\n%s\n%s", name, strings.Join(losses, "\n"), s.advice)
				}
			})
		}
		for _, s := range samples {
			t.Run(name+"/"+s.name, func(t *testing.T) {
				if err := s.try(tree, record); err != nil {
					t.Errorf("What users of %s keep has stopped working, in %s: %v\n%s", name, s.name, err, s.advice)
				}
			})
		}
	}
}

// checkout returns the module's folder. It lists all that is in there, because "go test" keeps
// a result until something changes that the test itself has looked at.
func checkout(t *testing.T) string {
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	require.NoError(t, filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git") {
			return fs.SkipDir
		}
		return err
	}))
	return root
}
