package harness

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/internal/usage"
)

// stubborn is a role that fails to start matches, and hangs when asked to freeze.
type stubborn struct{}

func (stubborn) handle(ctx context.Context, r request) (reply, error) {
	switch r.Op {
	case opStart:
		return reply{}, errors.New("no room")
	case opFreeze:
		<-ctx.Done()
	}
	return reply{}, nil
}

// serveStubborn returns a child that runs on a goroutine, and where its outcome goes.
func serveStubborn(t *testing.T) (*process, <-chan error) {
	childIn, parentOut := io.Pipe()
	parentIn, childOut := io.Pipe()
	t.Cleanup(func() { assert.NoError(t, errors.Join(parentOut.Close(), parentIn.Close())) })
	ended := make(chan error, 1)
	go func() { ended <- serve(context.Background(), stubborn{}, childIn, childOut) }()
	return &process{role: serverRole, input: parentOut, encoder: json.NewEncoder(parentOut), decoder: json.NewDecoder(parentIn)}, ended
}

func TestAChildsErrorReachesTheParent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, _ := serveStubborn(t)
		_, err := p.call(t.Context(), request{Op: opStart})
		assert.EqualError(t, err, "the server: no room")
	})
}

func TestAHungChildIsReportedAndEndsWithItsInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, ended := serveStubborn(t)
		_, err := p.call(t.Context(), request{Op: opBegin})
		require.NoError(t, err)
		_, err = p.call(t.Context(), request{Op: opFreeze})
		require.ErrorContains(t, err, "the server did not answer within 30s")
		require.NoError(t, p.input.Close())
		assert.NoError(t, <-ended)
	})
}

func TestAForgottenChildStopsByItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, ended := serveStubborn(t)
		config, began := Config{Warmup: 5 * time.Second, Duration: 10 * time.Minute}, time.Now()
		_, err := p.call(t.Context(), request{Op: opBegin, Config: config})
		require.NoError(t, err)
		assert.ErrorContains(t, <-ended, "outlived its run")
		assert.Equal(t, config.lifetime(), time.Since(began))
	})
}

func TestAnUnknownRoleIsRefused(t *testing.T) {
	t.Setenv(roleVariable, "referee")
	require.True(t, IsChild())
	assert.ErrorContains(t, Child(t.Context(), nil, io.Discard), `TROUPE_BENCH_ROLE is "referee"`)
}

func TestUsageIsRead(t *testing.T) {
	used, err := usage.Read()
	require.NoError(t, err)
	assert.Greater(t, used.ResidentKiB, int64(1024))
	assert.Less(t, used.ResidentKiB, int64(4<<20))
}
