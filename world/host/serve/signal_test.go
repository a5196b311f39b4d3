//go:build unix

package serve

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors/reasons"
)

// child returns a command that runs Main, and is killed at the end of the test.
func child(t *testing.T, args string, variables ...string) *exec.Cmd {
	program, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), program, strings.Fields(freePorts+args)...)
	cmd.Env = append(append(os.Environ(), asServer+"=1"), variables...)
	return cmd
}

func spawn(t *testing.T, cmd *exec.Cmd) *server {
	s := &server{t: t}
	cmd.Stderr = &s.log
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // A test that passes has waited already.
	s.await(stdout)
	return s
}

func TestSIGTERMClosesTheRestAtTheDeadlineAndExitsWith0(t *testing.T) {
	t.Parallel()
	cmd := child(t, "", "TROUPE_DRAIN=200ms", "TROUPE_ADMIN_TOKEN=secret")
	s := spawn(t, cmd)
	assert.Equal(t, "unauthorized", s.call("GET /v1/matches").Reason)
	s.token = "secret"
	player, _ := s.join()
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	assert.ErrorIs(t, whyEnded(t, player), reasons.HostStopped)
	assert.NoError(t, cmd.Wait(), s.log.String())
}

func TestADrainEndsAsSoonAsTheLastPlayerHasLeft(t *testing.T) {
	t.Parallel()
	cmd := child(t, "--drain 1h")
	s := spawn(t, cmd)
	player, _ := s.join()
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	eventually(t, "the drain", func() bool { return s.call("GET /readyz").Reason == "draining" })
	assert.Equal(t, "draining", s.call("POST /v1/matches").Reason)
	require.NoError(t, player.Update())
	player.Close()
	assert.NoError(t, cmd.Wait(), s.log.String())
}

func TestASecondSignalEndsTheProcessAtOnce(t *testing.T) {
	t.Parallel()
	cmd := child(t, "--drain 1h")
	s := spawn(t, cmd)
	s.join()
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	eventually(t, "the end", func() bool {
		_ = cmd.Process.Signal(syscall.SIGTERM) // It fails once the process has ended.
		return len(ended) > 0
	})
	assert.ErrorContains(t, <-ended, "terminated")
}

func TestTheExitCodeTellsAWrongFlagFromAFailure(t *testing.T) {
	t.Parallel()
	for args, code := range map[string]int{"--help": 0, "--drain soon": 2, "--tls-cert missing.pem --tls-key missing.pem": 1} {
		cmd := child(t, args)
		output, _ := cmd.CombinedOutput()
		assert.Equal(t, code, cmd.ProcessState.ExitCode(), args)
		assert.NotEmpty(t, output, args)
	}
}
