package scenario

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryScenarioPasses(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, s := range Parse(file, data) {
			t.Run(strings.TrimSuffix(filepath.Base(file), ".txt")+"/"+s.Name, func(t *testing.T) {
				assert.Empty(t, s.Run(nil))
			})
		}
	}
}

func failures(text string) (lines []string) {
	for _, s := range Parse("f", []byte(text)) {
		for _, f := range s.Run(nil) {
			lines = append(lines, f.String())
		}
	}
	return lines
}

const prelude = "scenario s\nclient alice\nspawn door owner=alice a=1 blob=9 list=[1,2]\nsettle\n"

func TestEachExpectationCanFail(t *testing.T) {
	for script, want := range map[string]string{
		"expect alice":                                     "f:5: want no events, got +door door.a=1",
		"expect alice door.a=1 +door":                      "f:5: want door.a=1 +door, got +door door.a=1",
		"call door L local times=3\nexpect server L*2":     "f:6: want L*2, got L*3",
		"check alice door.a 2":                             "f:5: want door.a 2, got 1",
		"check alice door.part1.n 2":                       "f:5: want door.part1.n 2, got 0",
		"check alice door.list [2, 1]":                     "f:5: want door.list [2,1], got [1,2]",
		"check alice door.map {1:1}":                       "f:5: want door.map {1:1}, got {}",
		"check alice door.blob 10":                         "f:5: want door.blob 10, got 9",
		"check alice door.ref door":                        "f:5: want door.ref door, got none",
		"check alice door absent":                          "f:5: want door absent, got present",
		"check alice door autonomous":                      "f:5: want door autonomous, got simulated",
		"check alice closed kicked":                        "f:5: want alice closed kicked, got connected",
		"dropped stale":                                    "f:5: want a drop as stale, got none at all",
		"destroy alice:door\nclear\ndropped not_authority": "f:7: want a drop as not_authority, got none at all",
		"destroy door\nset door.a 2":                       "f:6: want door present on server, got absent",
		"lose alice door.a\nset door.a 2\nsettle":          "f:7: want the match settled, got calls or state unacknowledged after 60 virtual seconds",
	} {
		assert.Equal(t, []string{want}, failures(prelude+script), script)
	}
}

func TestAnUnknownWordOrNameIsAnErrorWithItsLine(t *testing.T) {
	for script, want := range map[string]string{
		"jump door":                   `unknown command "jump"`,
		"set dor.a 1":                 `unknown actor "dor"`,
		"set door.c 1":                `unknown property "c"`,
		"set door.part3.n 1":          `unknown component "part3"`,
		"set bob:door.a 1":            `unknown client "bob"`,
		"set door.a one":              `"one" is no value of a`,
		"set door.a 1 2":              `"1 2" is no value of a`,
		"set door.list 1,2":           `is no list`,
		"set door.map {1}":            `is no map`,
		"set door.ref lamp":           `unknown actor "lamp"`,
		"call door R everyone":        `unknown destination "everyone"`,
		"call door R client reliably": `unknown flag "reliably"`,
		"call door R client times=-1": `is no count`,
		"lose alice R9":               `unknown item "R9"`,
		"lose alice +lamp":            `unknown actor "lamp"`,
		"owner door carol":            `unknown owner "carol"`,
		"spawn lamp relevancy=never":  `unknown relevancy "never"`,
		"spawn lamp at=NaN,0":         `is no point`,
		"check alice door there":      `unknown state "there"`,
		"expect bob":                  `unknown client "bob"`,
		"heal backwards":              `unknown word "backwards"`,
		"tick 1 2":                    `write it as "tick [N]"`,
		"client alice":                `has been connected`,
		"destroy lamp\nspawn lamp":    `is not there yet`,
	} {
		got := failures(prelude + script)
		if assert.Len(t, got, 1, script) {
			assert.Contains(t, got[0], "f:5: ", script)
			assert.Contains(t, got[0], want, script)
		}
	}
	assert.Equal(t, []string{`f:1: the file has no scenario; start one with "scenario NAME"`}, failures("# Nothing.\n"))
	assert.Equal(t, []string{`f:2: "tick" stands before any scenario; start one with "scenario NAME"`}, failures("\ntick\nscenario s"))
}

func TestFilesReadTheSameHoweverTheyWereSaved(t *testing.T) {
	plain := prelude + "check alice door.a 2 # Wrong.\n"
	want := failures(plain)
	require.Equal(t, []string{"f:5: want door.a 2, got 1"}, want)
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + plain)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(plain, "\n", "\r"),
		"BOM":             "\ufeff" + plain,
		"tabs":            strings.ReplaceAll(plain, " ", "\t"),
		"trailing spaces": strings.ReplaceAll(plain, "\n", "  \n  "),
		"UTF-16":          string(wide),
	} {
		assert.Equal(t, want, failures(text), name)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(prelude + "call alice:door.part1 R server reliable size=9 ref=door\nlose alice +door door.a R\nexpect alice R*2\ncheck alice closed x")
	f.Add("scenario\nspawn :\nset .. 1\nmove a , 1\nclient\n\xff\xfe")
	f.Fuzz(func(t *testing.T, text string) {
		scenarios := Parse("f", []byte(text))
		require.NotEmpty(t, scenarios)
		for _, s := range scenarios {
			for _, fault := range s.faults {
				assert.Positive(t, fault.Line)
			}
		}
	})
}
