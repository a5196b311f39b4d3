package cli

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type score struct{ Points int }

func (score) String() string { return "a table\n" }

func (s score) Err() error {
	if s.Points == 0 {
		return errors.New("no points")
	}
	return nil
}

func play(_ context.Context, args []string, stdout, stderr io.Writer) error {
	flags := NewFlags("game play", "[FLAGS]", stdout, stderr)
	points := flags.Int("points", 1, "the `number` to score")
	var loss float64
	var latency time.Duration
	flags.Network(&loss, &latency)
	flags.JSON()
	if err := flags.Read(args, func() error {
		var faults Faults
		faults.Loss(loss, 50)
		faults.Time("--latency", latency, 0, time.Second)
		return faults.Err()
	}); err != nil {
		return err
	}
	return flags.Print(score{*points}, nil)
}

func TestStatusAndStreams(t *testing.T) {
	const hint = "\nRun \"game play --help\" for the flags.\n"
	const usage = "Usage: game MOVE [FLAGS]\n\n  play      score\n\nRun \"game MOVE --help\" for its flags.\n"
	menu := Menu{Name: "game", Noun: "move", Commands: []Command{{"play", "score", play}}}
	type outcome struct {
		status         int
		stdout, stderr string
	}
	run := func(args string) outcome {
		var stdout, stderr strings.Builder
		status := Status(menu.Run(t.Context(), strings.Fields(args), &stdout, &stderr), &stderr)
		return outcome{status, stdout.String(), stderr.String()}
	}
	for args, want := range map[string]outcome{
		"":                       {2, "", usage},
		"--help":                 {0, usage, ""},
		"--json play":            {2, "", "\"--json\" is no move; name one first, and then its flags\n\n" + usage},
		"play":                   {0, "a table\n", ""},
		"play --json --points 0": {1, "{\"Points\":0}\n", "no points\n"},
		"play on":                {2, "", `"on" is no flag; game play takes flags only` + hint},
		"play --fast":            {2, "", "flag provided but not defined: -fast" + hint},
		"play --latency 100": {2, "",
			`invalid value "100" for flag -latency: parse error; --latency is the time to add to a round trip, such as 100ms` + hint},
		"play --loss NaN --latency 2s": {2, "",
			"--loss is NaN; make it a percentage from 0 to 50\n--latency is 2s; make it from 0s to 1s" + hint},
	} {
		assert.Equal(t, want, run(args), args)
	}
	help := run("play --help")
	assert.Regexp(t, `(?s)^Usage: game play \[FLAGS\]\n\n.*-points number`, help.stdout)
	assert.Equal(t, outcome{stdout: help.stdout}, help)
}

func TestFlagsMayFollowOperandsButNotTwoDashes(t *testing.T) {
	flags := NewFlags("gen", "", io.Discard, io.Discard)
	flags.Bool("v", false, "")
	flags.Bool("w", false, "")
	operands, err := flags.Operands(strings.Fields("a -v b -- -x -w"))
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "-x", "-w"}, operands)
	assert.True(t, flags.Given("v"))
	assert.False(t, flags.Given("w"))
}

func TestATerminalLineIsRedrawnAndMakesWayForTheLog(t *testing.T) {
	var out strings.Builder
	s := &Screen{out: &out, Columns: 7}
	s.Show("much too long")
	s.Show("two")
	s.Say("log")
	s.Show("next")
	assert.Equal(t, "\rmuch t"+"\rtwo   "+"\r   \rlog\n"+"\rnext", out.String())
}

func TestAWarningIsShownOnlySoOften(t *testing.T) {
	var out strings.Builder
	log := NewScreen(&out).Logger(2)
	for range 5 {
		log.Warn("again")
	}
	assert.Equal(t, 2, strings.Count(out.String(), "again"))
}
