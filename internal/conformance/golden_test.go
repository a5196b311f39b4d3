package conformance

import (
	"encoding/hex"
	"encoding/json"
	"flag"
	"go/build"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/internal/conformance/reference"
	"github.com/troupe-net/troupe/internal/wirepb"
)

var update = flag.Bool("update", false, "rewrite "+goldenPath)

const goldenPath = "testdata/packets.json"

// transcript is one connection. The first brings the table that later ones may lack.
type transcript struct {
	Connection string  `json:"connection"`
	Steps      []*step `json:"steps"`
}

type step struct {
	Name string `json:"step"`
	// Means comes from the script, and never from a decoder.
	Means   []string  `json:"means"`
	Packets []*packet `json:"packets"`
}

type packet struct {
	From string `json:"from"`
	// Fate is "lost" if the packet never arrives, and "late" if others have passed it.
	Fate   string   `json:"fate,omitempty"`
	Hex    string   `json:"hex"`
	Layout []string `json:"layout,omitempty"`
}

// decode fills in the layouts, and requires that each step means what the script says.
func decode(t *testing.T, transcripts []transcript) {
	var table *wirepb.Table
	for _, tr := range transcripts {
		d := reference.New(table)
		for _, s := range tr.Steps {
			var meanings []string
			for _, p := range s.Packets {
				if p.Fate == lost {
					continue
				}
				data, err := hex.DecodeString(p.Hex)
				require.NoError(t, err)
				reading, err := d.Decode(data, p.From == fromClient)
				require.NoError(t, err, "%s: %s", s.Name, p.Hex)
				p.Layout, meanings = reading.Layout, append(meanings, reading.Meanings...)
			}
			assert.Equal(t, s.Means, meanings, s.Name)
		}
		table = d.Table()
	}
}

func golden(t *testing.T) (transcripts []transcript) {
	data, err := os.ReadFile(goldenPath)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &transcripts))
	require.NotEmpty(t, transcripts)
	return transcripts
}

func TestRuntimeSendsTheGoldenPackets(t *testing.T) {
	played := play(t)
	decode(t, played)
	got, err := json.MarshalIndent(played, "", " ")
	require.NoError(t, err)
	if *update && !t.Failed() {
		require.NoError(t, os.WriteFile(goldenPath, append(got, '\n'), 0o644))
	}
	want, err := json.MarshalIndent(golden(t), "", " ")
	require.NoError(t, err)
	if diff := firstDifference(string(want), string(got)); diff != "" {
		t.Fatalf("the packets have changed:\n%s\nif that is meant, bring docs/protocol.md up to date and run this test with -update", diff)
	}
}

func firstDifference(want, got string) string {
	var name string
	wanted := strings.Split(want, "\n")
	for i, line := range strings.Split(got, "\n") {
		if strings.Contains(line, `"step":`) {
			name = line
		}
		if line != wanted[i] {
			return name + "\n-" + wanted[i] + "\n+" + line
		}
	}
	return ""
}

func TestReferenceDecodesTheGoldenPackets(t *testing.T) { decode(t, golden(t)) }

func TestGoldenPacketsUseEveryFeature(t *testing.T) {
	var layouts strings.Builder // With the meanings.
	for _, tr := range golden(t) {
		for _, s := range tr.Steps {
			layouts.WriteString(strings.Join(s.Means, "\n") + "\n")
			for _, p := range s.Packets {
				for _, line := range p.Layout {
					layouts.WriteString(p.From + " " + line + "\n")
				}
			}
		}
	}
	features := []string{
		`client seq .* and \d+-`, `server seq .* and \d+-`, `server before: .* CALL`, `server after: .* queued`,
		`client .* CALL seq \d+ piece 1`, `server .* CALL seq \d+ piece 1`, `CALL seq \d+ age`, `CALL order \d+ waits for`,
		`STATE seq`, `STATE bulk seq \d+ piece`, `input: .* frames [2-8]`, `input: .* frames 0`,
		`last shape`, `previous shape`, `age 1 gap 1`, `age [2-9] gap [2-9]`, `zeroed`, `age [1-9]\d* gap 0 mask`, `patch of`,
		`component \d+ same`, `component \d+ fresh mask`, `component \d+ level`,
		`enter: epoch 1 gone 0\n`, `enter: epoch 1 gone [1-9]\d* load`, `enter: epoch 2 .* load`, `has first [2-9]`,
		`frames [2-8] views \[\d+ \d+`, `frames 1 .* check`, `frames 0 check`, `\(spawns\)`,
	}
	features = append(features, `players \[\d+ \d+`, `owned by player`, `runs .* by player`, `runs .* seen from`,
		`seen from .* from its step`, `of tick \d+ from its step`, `was placed as`, `is spawn \d`, `goodbye as replaced`)
	for cause := range wirepb.Close_Cause_value {
		features = append(features, "closes as "+cause)
	}
	for kind := range wirepb.Kind_value {
		features = append(features, `channel \d+ `+kind)
	}
	for _, feature := range features {
		assert.True(t, regexp.MustCompile(feature).MatchString(layouts.String()), "no packet has %s", feature)
	}
}

func TestTheManualsExampleIsGolden(t *testing.T) {
	page, err := os.ReadFile("../../docs/protocol.md")
	require.NoError(t, err)
	file, err := os.ReadFile(goldenPath)
	require.NoError(t, err)
	var example strings.Builder
	for _, line := range regexp.MustCompile(`(?m)^ *((?:[0-9a-f]{2} )+) `).FindAllSubmatch(page, -1) {
		example.WriteString(strings.ReplaceAll(string(line[1]), " ", ""))
	}
	data, err := hex.DecodeString(example.String())
	require.NoError(t, err)
	var p wirepb.Packet
	require.NoError(t, proto.Unmarshal(data, &p))
	require.NotEmpty(t, p.Blocks)
	assert.True(t, strings.Contains(string(file), hex.EncodeToString(p.Blocks)), "no golden packet has the blocks %x; bring the example up to date", p.Blocks)
}

func TestReferenceIsIndependent(t *testing.T) {
	pkg, err := build.ImportDir("reference", 0)
	require.NoError(t, err)
	for _, path := range pkg.Imports {
		if strings.Contains(path, ".") {
			assert.Contains(t, []string{"github.com/troupe-net/troupe/internal/wirepb", "google.golang.org/protobuf/proto"}, path)
		}
	}
}
