package compare

import (
	"context"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoGrandchildOutlivesItsHarness(t *testing.T) {
	for name, ending := range map[string]string{"it exits": "", "it is stopped": "trap - TERM; echo; wait"} {
		t.Run(name, func(t *testing.T) {
			// The pipe ends when the last process that holds it has.
			output, theirs, err := os.Pipe()
			require.NoError(t, err)
			defer func() { assert.NoError(t, output.Close()) }()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			cmd := exec.CommandContext(ctx, "sh", "-c", "trap '' TERM; sleep 30 & "+ending)
			cmd.Stdout = theirs
			done := make(chan error)
			go func() { done <- runFamily(cmd) }()
			require.NoError(t, output.SetReadDeadline(time.Now().Add(10*time.Second)))
			if ending != "" {
				_, err = output.Read(make([]byte, 1))
				require.NoError(t, err)
				cancel()
			}
			assert.Equal(t, ending == "", <-done == nil)
			require.NoError(t, theirs.Close())
			_, err = io.ReadAll(output)
			assert.NoError(t, err)
		})
	}
}
