package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/troupe-net/troupe/bench/internal/workload"
	"github.com/troupe-net/troupe/internal/cli"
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
	// rigSlowdown is how much slower than real time a rig's may pass.
	rigSlowdown = 30
)

// errSwamped marks the errors that too many matches can cause.
var errSwamped = errors.New("try fewer matches")

// lifetime is all the time that a run can need.
func (c Config) lifetime() time.Duration {
	playing := c.Warmup + c.Duration
	if c.InProcess {
		playing *= rigSlowdown
	}
	return joinLimit + playing + checkLimit + 2*answerLimit
}

// run is the parent, which tells the children what to do and when.
type run struct {
	config   Config
	workload workload.Workload
	log      *progress
	// ctx ends with the caller's, or when a child has died.
	ctx, callers context.Context
	died         context.CancelCauseFunc
	// server and driver are the same if the child is a rig.
	server, driver *process
	children       []*process
	// pass lets some of the matches' time go by.
	pass func(time.Duration) error
}

// samples is one moment, as both children saw it.
type samples struct{ server, driver sample }

// Run runs a benchmark, and leaves no process behind. Progress and the
// children's logs go to log. A run that went badly still has a result, whose
// Err says so.
func Run(ctx context.Context, config Config, log io.Writer) (result Result, err error) {
	r, err := newRun(ctx, config, log)
	if err != nil {
		return result, err
	}
	defer r.end(&err)
	where := place(2)
	if !where.Pinned {
		r.log.Say("not pinned: %s", where.NotPinned)
	}
	// Each gets half of the cores, which is one or none.
	half, role := len(where.Cores)/2, serverRole
	if config.Floor {
		role = floorRole
	}
	if r.server, err = r.start(role, half, where.Cores[:half]); err != nil {
		return result, err
	}
	if r.driver, err = r.start(driverRole, half, where.Cores[half:]); err != nil {
		return result, err
	}
	result, err = r.measure()
	result.Placement = where
	return result, err
}

func newRun(ctx context.Context, config Config, log io.Writer) (*run, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	r := &run{config: config, workload: config.resolve(), log: newProgress(log), callers: ctx}
	r.ctx, r.died = context.WithCancelCause(ctx)
	r.pass = func(d time.Duration) error { return cli.Sleep(r.ctx, d) }
	return r, nil
}

func (r *run) start(role string, threads int, cores []int) (*process, error) {
	p, err := startProcess(role, threads, cores, r.log, r.died)
	if err == nil {
		r.children = append(r.children, p)
	}
	return p, err
}

// end stops the children, and says so if the error came of an interruption.
func (r *run) end(err *error) {
	for _, p := range r.children {
		p.stop()
	}
	r.died(nil)
	if r.log.Erase(); *err != nil && r.callers.Err() != nil {
		*err = fmt.Errorf("the benchmark was stopped: %w", context.Cause(r.callers))
	}
}

func (r *run) measure() (Result, error) {
	if _, err := r.both(request{Op: opBegin, Config: r.config}); err != nil {
		return Result{}, err
	}
	emptyHeap, err := r.heap() // The baseline of resident memory then includes what sampling takes.
	if err != nil {
		return Result{}, err
	}
	idle, err := r.after(idleTime, opSample)
	if err != nil {
		return Result{}, err
	}
	if err := r.join(); err != nil {
		return Result{}, err
	}
	first, last, err := r.window()
	if err != nil {
		return Result{}, err
	}
	fullHeap, err := r.heap()
	if err != nil {
		return Result{}, err
	}
	result := summarise(r.config, idle, first, last, fullHeap-emptyHeap)
	if r.config.Floor {
		result.judgeLoad(r.workload, result.InputsAppliedPct, last.driver.Driver)
		return result, nil
	}
	final, diffs, err := r.check()
	if err != nil {
		return Result{}, err
	}
	result.judge(r.workload, result.InputsAppliedPct, final, diffs)
	return result, nil
}

// window returns the samples at the ends of the measured window.
func (r *run) window() (first, last samples, err error) {
	r.log.stage("warming up for %v", r.config.Warmup)
	if err := r.wait(time.Now(), r.config.Warmup, 1); err != nil {
		return first, last, err
	}
	if first, err = r.sample(opOpen); err != nil {
		return first, last, err
	}
	opened, length := time.Now(), r.config.Duration
	if r.log.stage("measuring for %v", length); r.config.Faults {
		if err := r.wait(opened, length, 0.25); err != nil {
			return first, last, err
		}
		r.log.Say("making one actor panic and one block, which the server will log")
		if _, err := r.server.call(r.ctx, request{Op: opFault}); err != nil {
			return first, last, err
		}
	}
	if err := r.wait(opened, length, 1); err != nil {
		return first, last, err
	}
	last, err = r.sample(opClose)
	return first, last, err
}

// wait shows a stage's progress until a share of its length has passed.
func (r *run) wait(began time.Time, length time.Duration, share float64) error {
	for until := began.Add(time.Duration(share * float64(length))); time.Now().Before(until); {
		if err := cli.Sleep(r.ctx, min(time.Until(until), pollTime)); err != nil {
			return err
		}
		r.log.show(float64(time.Since(began)) / float64(length))
	}
	return nil
}

// heap returns the bytes that are live in the server.
func (r *run) heap() (int64, error) {
	answer, err := r.server.call(r.ctx, request{Op: opHeap})
	return int64(answer.Sample.Server.HeapBytes), err
}

func (r *run) both(q request) (samples, error) {
	server, err := r.server.call(r.ctx, q)
	if err != nil || r.driver == r.server {
		return samples{server.Sample, server.Sample}, err
	}
	driver, err := r.driver.call(r.ctx, q)
	return samples{server.Sample, driver.Sample}, err
}

func (r *run) sample(o op) (samples, error) { return r.both(request{Op: o}) }

// after lets time pass, and then samples both children.
func (r *run) after(wait time.Duration, o op) (samples, error) {
	if err := r.pass(wait); err != nil {
		return samples{}, err
	}
	return r.sample(o)
}
