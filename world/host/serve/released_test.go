package serve

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/internal/cli"
)

func TestEachReleasedFlagKeepsItsVariable(t *testing.T) {
	paths, err := filepath.Glob("../../../internal/release/testdata/v*/commands.txt")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		record, err := os.ReadFile(path)
		require.NoError(t, err)
		released := regexp.MustCompile(`(?m)^troupe serve --(\S+): (switch|takes)`).FindAllStringSubmatch(string(record), -1)
		require.NotEmpty(t, released)
		for _, match := range released {
			name := "TROUPE_" + strings.ToUpper(strings.ReplaceAll(match[1], "-", "_"))
			t.Setenv(name, name)
			flags := cli.NewFlags("serve", "", io.Discard, io.Discard)
			value := flags.String(match[1], "", "")
			assert.Empty(t, readEnvironment(flags))
			assert.Equal(t, name, *value, "deployments set %s for --%s; go on reading it", name, match[1])
		}
	}
}
