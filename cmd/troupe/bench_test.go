package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

// TestMain lets a benchmark start the test binary as its server and its driver.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "bench" {
		main()
	}
	os.Exit(m.Run())
}

func TestBenchPassesOnItsStatus(t *testing.T) {
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"bench", "--help"}, 0, "Usage: troupe bench NAME"},
		{[]string{"bench", "chess"}, 2, `"chess" is no benchmark`},
		{[]string{"bench", "arena", "--cpuprofile", filepath.Join(t.TempDir(), "missing", "cpu.pprof")}, 1, "the server: open"},
	} {
		var out bytes.Buffer
		assert.Equal(t, c.code, run(t.Context(), c.args, &out, &out), c.args)
		assert.Contains(t, out.String(), c.want)
	}
}
