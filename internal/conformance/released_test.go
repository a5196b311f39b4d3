package conformance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReleasedPacketsKeepTheirMeaning(t *testing.T) {
	paths, err := filepath.Glob("../release/testdata/v*/wire/packets.json")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		var transcripts []transcript
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(data, &transcripts))
		release := filepath.Base(filepath.Dir(filepath.Dir(path)))
		if !t.Run(release, func(t *testing.T) { decode(t, transcripts) }) {
			t.Errorf("peers of %s send these packets, which -update does not rewrite; give their bytes their old meaning back, and the new feature bytes of its own", release)
		}
	}
}
