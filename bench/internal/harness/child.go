package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/troupe-net/troupe/internal/usage"
)

// roleVariable is the environment variable that makes a process a child.
const roleVariable = "TROUPE_BENCH_ROLE"

const (
	serverRole = "server"
	driverRole = "driver"
	floorRole  = "floor"
	rigRole    = "rig"
)

// role is a child's work. It gets one request at a time, and what it starts
// ends with the process.
type role interface {
	handle(ctx context.Context, r request) (reply, error)
}

// IsChild reports whether [Run] started this process.
func IsChild() bool { return os.Getenv(roleVariable) != "" }

// Child does the work of a process that [Run] started, which must exit once it
// returns. It returns when its input ends, as it does if the parent dies, and
// in any case once the run has had all the time that it can need.
func Child(ctx context.Context, in io.Reader, out io.Writer) error {
	switch name := os.Getenv(roleVariable); name {
	case serverRole:
		return serve(ctx, &server{}, in, out)
	case driverRole:
		return serve(ctx, &driver{}, in, out)
	case floorRole:
		return serve(ctx, &floor{}, in, out)
	case rigRole:
		return serve(ctx, &rig{}, in, out)
	default:
		return fmt.Errorf("%s is %q; unset it, since only a benchmark sets it for its own processes", roleVariable, name)
	}
}

// serve answers on another goroutine, so that a request that hangs cannot keep the process alive.
func serve(ctx context.Context, r role, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	expiry := time.NewTimer(answerLimit)
	defer expiry.Stop()
	ended := make(chan error, 2)
	requests := make(chan request, 1)
	go func() {
		defer close(requests)
		for decoder := json.NewDecoder(in); ; {
			var next request
			if err := decoder.Decode(&next); err != nil {
				ended <- err
				return
			}
			if next.Op == opBegin {
				expiry.Reset(next.Config.lifetime())
			}
			requests <- next
		}
	}()
	go func() { ended <- answer(ctx, r, requests, out) }()
	select {
	case err := <-ended:
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	case <-expiry.C:
		return errors.New("a benchmark's process has outlived its run, and stops")
	case <-ctx.Done():
		return nil
	}
}

func answer(ctx context.Context, r role, requests <-chan request, out io.Writer) error {
	encoder := json.NewEncoder(out)
	for next := range requests {
		result, err := r.handle(ctx, next)
		if err != nil {
			result = reply{Error: err.Error()}
		}
		if err := encoder.Encode(result); err != nil {
			return err
		}
	}
	return nil
}

// measure returns the part of a sample that both roles share.
func measure(began time.Time) (sample, error) {
	used, err := usage.Read()
	if err != nil {
		return sample{}, fmt.Errorf("reading its CPU time and memory: %w", err)
	}
	return sample{Uptime: time.Since(began), Usage: used}, nil
}
