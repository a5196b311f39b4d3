package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/troupe-net/troupe/bench/internal/workload"
)

const (
	// answerLimit bounds a child's answer, joinLimit the joining of all clients,
	// and checkLimit their catching up with the frozen server.
	answerLimit = 30 * time.Second
	joinLimit   = 3 * time.Minute
	checkLimit  = 20 * time.Second
	// idleTime is how long the empty server rests before its memory is read.
	idleTime = 300 * time.Millisecond
	pollTime = 200 * time.Millisecond
	// checkedClients is how many clients are compared with the server.
	checkedClients = 16
)

// lifetime is all the time that a run can need.
func (c Config) lifetime() time.Duration {
	return joinLimit + seconds(c.Warmup+c.Seconds) + checkLimit + 2*answerLimit
}

// run is the parent, which tells the children what to do and when.
type run struct {
	config         Config
	workload       workload.Workload
	log            io.Writer
	server, driver *process
}

// samples is one moment, as both children saw it.
type samples struct{ server, driver sample }

// Run runs a benchmark, and leaves no process behind. Progress and the
// children's logs go to log. A run that went badly still has a result, whose
// Err says so.
func Run(ctx context.Context, config Config, log io.Writer) (Result, error) {
	if err := config.Validate(); err != nil {
		return Result{}, err
	}
	r := &run{config: config, workload: config.resolve(), log: &sharedWriter{w: log}}
	cores, unpinned := chooseCores()
	if unpinned != nil {
		r.say("not pinned: %v", unpinned)
		cores = []int{-1, -1}
	}
	alive, died := context.WithCancelCause(ctx)
	defer died(nil)
	var err error
	if r.server, err = startProcess(serverRole, cores[0], r.log, died); err != nil {
		return Result{}, err
	}
	defer r.server.stop()
	if r.driver, err = startProcess(driverRole, cores[1], r.log, died); err != nil {
		return Result{}, err
	}
	defer r.driver.stop()

	result, err := r.measure(alive)
	if err != nil && ctx.Err() != nil {
		return Result{}, fmt.Errorf("the benchmark was stopped: %w", context.Cause(ctx))
	}
	if result.Pinned = unpinned == nil; result.Pinned {
		result.Cores = cores
	} else {
		result.NotPinned = unpinned.Error()
	}
	return result, err
}

func (r *run) say(format string, args ...any) { _, _ = fmt.Fprintf(r.log, format+"\n", args...) }

func (r *run) measure(ctx context.Context) (Result, error) {
	if _, err := r.both(ctx, request{Op: opBegin, Config: r.config}); err != nil {
		return Result{}, err
	}
	if _, err := r.after(ctx, 0, opSample); err != nil { // The baseline includes what sampling takes.
		return Result{}, err
	}
	idle, err := r.after(ctx, idleTime, opSample)
	if err != nil {
		return Result{}, err
	}
	r.say("%s: joining %d × %d clients", r.workload.Name, r.workload.Matches, r.workload.Clients)
	if err := r.join(ctx); err != nil {
		return Result{}, err
	}
	r.say("warming up for %v s", r.config.Warmup)
	first, err := r.after(ctx, seconds(r.config.Warmup), opOpen)
	if err != nil {
		return Result{}, err
	}
	r.say("measuring for %v s", r.config.Seconds)
	closes := time.Now().Add(seconds(r.config.Seconds))
	if r.config.Faults {
		if err := r.injectFaults(ctx); err != nil {
			return Result{}, err
		}
	}
	last, err := r.after(ctx, time.Until(closes), opClose)
	if err != nil {
		return Result{}, err
	}
	r.say("comparing clients with the server")
	final, diffs, err := r.check(ctx)
	if err != nil {
		return Result{}, err
	}
	result := summarise(r.config, idle, first, last)
	result.judge(final, diffs)
	return result, nil
}

func (r *run) injectFaults(ctx context.Context) error {
	if err := sleep(ctx, seconds(r.config.Seconds/4)); err != nil {
		return err
	}
	r.say("making one actor panic and one block, which the server will log")
	_, err := r.server.call(ctx, request{Op: opFault})
	return err
}

func (r *run) both(ctx context.Context, q request) (samples, error) {
	server, err := r.server.call(ctx, q)
	if err != nil {
		return samples{}, err
	}
	driver, err := r.driver.call(ctx, q)
	return samples{server.Sample, driver.Sample}, err
}

// after waits, and then samples both children.
func (r *run) after(ctx context.Context, wait time.Duration, o op) (samples, error) {
	if err := sleep(ctx, wait); err != nil {
		return samples{}, err
	}
	return r.both(ctx, request{Op: o})
}

// join returns once every match is full, and every client has its pawn.
func (r *run) join(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, joinLimit,
		fmt.Errorf("the clients had not all joined after %v; try fewer matches or a better network", joinLimit))
	defer cancel()
	w := r.workload
	for range w.Matches {
		started, err := r.server.call(ctx, request{Op: opStart})
		if err != nil {
			return err
		}
		if _, err := r.driver.call(ctx, request{Op: opJoin, Tokens: started.Tokens}); err != nil {
			return err
		}
	}
	for {
		now, err := r.after(ctx, pollTime, opSample)
		switch driver := now.driver.Driver; {
		case err != nil:
			return err
		case driver.Disconnects > 0:
			return errors.New("a client could not join: " + driver.FirstDisconnect)
		case driver.Playing == w.Matches*w.Clients && now.server.Server.Filled == int64(w.Matches):
			return nil
		}
	}
}

// check freezes the matches, and waits for the clients to catch up. It returns
// the last totals, and how the clients that it compared still differ.
func (r *run) check(ctx context.Context) (final samples, diffs []string, err error) {
	if _, err := r.server.call(ctx, request{Op: opFreeze}); err != nil {
		return samples{}, nil, err
	}
	deadline := time.Now().Add(checkLimit)
	clients := decoders(r.workload.Matches * r.workload.Clients)
	for i, n := 0, min(checkedClients, clients); i < n; i++ {
		// The first and the last are among them.
		found, err := r.converge(ctx, i*(clients-1)/max(n-1, 1)*decodeEvery, deadline)
		if err != nil {
			return samples{}, nil, err
		}
		diffs = append(diffs, found...)
	}
	for {
		final, err = r.after(ctx, pollTime, opSample)
		driver := final.driver.Driver
		if err != nil || driver.Multicasts >= final.server.Server.MulticastsOwed || driver.Disconnects > 0 || time.Now().After(deadline) {
			return final, diffs, err
		}
	}
}

// converge compares a client with its match until they agree, it has ended, or the time is up.
func (r *run) converge(ctx context.Context, client int, deadline time.Time) ([]string, error) {
	match := client / r.workload.Clients
	for {
		seen, err := r.driver.call(ctx, request{Op: opLook, Index: client})
		if err != nil {
			return nil, err
		}
		compared, err := r.server.call(ctx, request{Op: opDiff, Index: match, View: seen.View})
		if err != nil || len(compared.Diffs) == 0 {
			return nil, err
		}
		if seen.View.Actors == 0 || time.Now().After(deadline) {
			return []string{fmt.Sprintf("player %d of match %d differs from the server in %d ways, the first being: %s",
				seen.View.Player, match+1, len(compared.Diffs), compared.Diffs[0])}, nil
		}
		if err := sleep(ctx, pollTime); err != nil {
			return nil, err
		}
	}
}
