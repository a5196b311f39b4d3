package main

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/troupe-net/troupe/internal/cli"
)

// TestMain lets a benchmark start the test binary as its server and its driver.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "bench" {
		main()
	}
	os.Exit(m.Run())
}

// run runs the program, and returns its exit status.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	return cli.Status(menu().Run(ctx, args, stdout, stderr), stderr)
}

func TestEveryCommandHasHelpAndRefusesAnUnknownFlag(t *testing.T) {
	for _, c := range menu().Commands {
		var help, refusal bytes.Buffer
		assert.Zero(t, run(t.Context(), []string{c.Name, "--help"}, &help, &help), c.Name)
		assert.Contains(t, help.String(), "Usage: troupe "+c.Name+" ")
		assert.Equal(t, 2, run(t.Context(), []string{c.Name, "--nonsense"}, io.Discard, &refusal), c.Name)
		assert.Contains(t, refusal.String(), "-nonsense")
	}
}

func TestBenchPassesOnItsStatus(t *testing.T) {
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"bench", "chess"}, 2, `"chess" is no benchmark`},
		{[]string{"bench", "arena", "--cpu-profile", filepath.Join(t.TempDir(), "missing", "cpu.pprof")}, 1, "the server: open"},
	} {
		var out bytes.Buffer
		assert.Equal(t, c.code, run(t.Context(), c.args, &out, &out), c.args)
		assert.Contains(t, out.String(), c.want)
	}
}
