// Package wire holds the packets of a release, and its decoder.
package wire

import (
	"encoding/hex"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/internal/release/testdata/v1/wire/reference"
	"github.com/troupe-net/troupe/internal/wirepb"
)

var golden = flag.String("golden", "", "the file of today's golden packets")

type transcript struct {
	Connection string
	Steps      []struct {
		Step    string
		Means   []string
		Packets []struct{ From, Fate, Hex string }
	}
}

func read(t *testing.T, path string) (transcripts []transcript) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &transcripts))
	require.NotEmpty(t, transcripts)
	return transcripts
}

// Connections that later releases add may use what this one does not know.
func TestTheReleasedDecoderReadsTodaysPackets(t *testing.T) {
	today := read(t, *golden)
	var table *wirepb.Table
	for _, released := range read(t, "packets.json") {
		i := slices.IndexFunc(today, func(tr transcript) bool { return tr.Connection == released.Connection })
		require.NotEqual(t, -1, i, "the golden packets have lost the connection %q", released.Connection)
		d := reference.New(table)
		for _, step := range today[i].Steps {
			var meanings []string
			for _, p := range step.Packets {
				if p.Fate == "lost" {
					continue
				}
				data, err := hex.DecodeString(p.Hex)
				require.NoError(t, err)
				reading, err := d.Decode(data, p.From == "client")
				require.NoError(t, err, step.Step)
				meanings = append(meanings, reading.Meanings...)
			}
			require.Equal(t, step.Means, meanings, step.Step)
		}
		table = d.Table()
	}
}
