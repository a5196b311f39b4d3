package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/troupe-net/troupe/internal/cli"
)

// exitLimit is how long a child has to exit, before it is killed.
const exitLimit = 3 * time.Second

// process is a child as its parent sees it.
type process struct {
	role    string
	cmd     *exec.Cmd
	input   io.Closer
	encoder *json.Encoder
	decoder *json.Decoder
	output  *os.File
	exited  chan struct{}
}

// startProcess starts a child, bound to some cores if there are any, and with a GOMAXPROCS
// of threads unless that is zero. died hears of its end.
func startProcess(role string, threads int, cores []int, log io.Writer, died func(error)) (*process, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// Wait would close a pipe from StdoutPipe while its last reply is being read.
	output, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = theirs.Close() }() // The child has its own.
	cmd := exec.Command(program, "bench")
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), roleVariable+"="+role), theirs, log
	if threads > 0 {
		cmd.Env = append(cmd.Env, fmt.Sprint("GOMAXPROCS=", threads))
	}
	input, err := cmd.StdinPipe()
	if err == nil && len(cores) > 0 {
		err = onCores(cores, cmd.Start)
	} else if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the %s: %w", role, err), output.Close())
	}
	p := &process{role, cmd, input, json.NewEncoder(input), json.NewDecoder(output), output, make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // The state says the same.
		died(fmt.Errorf("the %s ended early (%v); anything that it said is above", role, cmd.ProcessState))
	}()
	return p, nil
}

// call sends a request and awaits its reply. After an error the process is good only for stop.
func (p *process) call(ctx context.Context, r request) (reply, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerLimit,
		fmt.Errorf("the %s did not answer within %v; %w", p.role, answerLimit, errSwamped))
	defer cancel()
	var result reply
	done := make(chan error, 1)
	go func() {
		err := p.encoder.Encode(r)
		if err == nil {
			err = p.decoder.Decode(&result)
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		return reply{}, context.Cause(ctx)
	case err := <-done:
		if err != nil {
			// A broken pipe comes just before the exit status, which says more.
			if cause := cli.Sleep(ctx, exitLimit); cause != nil {
				return reply{}, cause
			}
			return reply{}, fmt.Errorf("talking to the %s: %w", p.role, err)
		}
	}
	if result.Error != "" {
		return reply{}, fmt.Errorf("the %s: %s", p.role, result.Error)
	}
	return result, nil
}

// stop ends the child, and waits for that. Each step fails only if it is not needed.
func (p *process) stop() {
	_ = p.input.Close()
	kill := time.AfterFunc(exitLimit, func() { _ = p.cmd.Process.Kill() })
	<-p.exited
	kill.Stop()
	_ = p.output.Close()
}
