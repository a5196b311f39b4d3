package cell

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/report"
)

// maxSaveErrors bounds the failed saves that are remembered.
const maxSaveErrors = 16

// Workers runs the slow work of one match's actors. It is safe for concurrent use.
type Workers struct {
	env *Env
	// ctx ends with the match, and saveCtx once the saves have finished or run out of time.
	ctx, saveCtx       context.Context
	cancel, cancelSave context.CancelFunc
	// running counts all work, and owed that of actors.Go until its result is delivered.
	running, owed atomic.Int64
	deliver       func(actor uint64, then func(*Instance))

	mu      sync.Mutex
	saving  int
	faults  []error
	stopped bool
	// deadline is nil unless saves were running when the match ended.
	deadline *time.Timer
}

// NewWorkers returns workers that hand each result to deliver, on any goroutine.
// The work's contexts have the values of parent, but do not end with it.
func NewWorkers(parent context.Context, env *Env, deliver func(actor uint64, then func(*Instance))) *Workers {
	w := &Workers{env: env, deliver: deliver}
	w.saveCtx, w.cancelSave = context.WithCancel(context.WithoutCancel(parent))
	w.ctx, w.cancel = context.WithCancel(w.saveCtx)
	return w
}

// Start runs an actor's work on a goroutine of its own.
func (w *Workers) Start(actor uint64, class string, job Go) {
	w.owed.Add(1)
	w.run(class, "Go", func() error { job.Work(w.ctx); return nil }, func(err error) {
		w.deliver(actor, func(in *Instance) { job.Then(in, err) })
		w.owed.Add(-1)
	})
}

// Owed returns how many results of Start have yet to be delivered.
func (w *Workers) Owed() int { return int(w.owed.Load()) }

func (w *Workers) run(class, member string, work func() error, then func(error)) {
	finish := func(err error) {
		then(err)
		w.running.Add(-1)
	}
	if w.running.Add(1) > int64(w.env.Limits.Mailbox) {
		finish(w.env.Report.Refuse(reasons.MailboxFull, class, member, "too much work is running"))
		return
	}
	go func() {
		var err error = report.Because(reasons.ActorPanicked, "the work panicked")
		defer func() { finish(err) }()
		w.env.Protect(class, func() { err = work() })
	}()
}

// Save runs work that may outlive the match.
func (w *Workers) Save(class string, job Save) {
	w.mu.Lock()
	w.saving++
	w.mu.Unlock()
	w.run(class, "Save", func() error { return job.Work(w.saveCtx) }, func(err error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.saving--; err != nil && w.saveCtx.Err() == nil {
			w.fail(class, err)
		}
		w.finishSaves()
	})
}

// Missed notes that an actor has lost its chance of a final save.
func (w *Workers) Missed(class string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fail(class, err)
}

// fail notes a save that has failed. The caller holds mu.
func (w *Workers) fail(class string, err error) {
	why := w.env.Report.Refuse(reasons.SaveFailed, class, "Save", err.Error())
	if len(w.faults) < maxSaveErrors {
		w.faults = append(w.faults, saveError{why, err})
	}
}

// saveError is a failed save. It wraps both its reason and the game's own error.
type saveError struct {
	error
	cause error
}

func (e saveError) Unwrap() []error { return []error{e.error, e.cause} }

// finishSaves ends the wait for saves, if the match is over and has none left. The caller holds mu.
func (w *Workers) finishSaves() {
	if w.stopped && w.saving == 0 {
		if w.cancelSave(); w.deadline != nil {
			w.deadline.Stop()
		}
	}
}

// Stop cancels the context of all work, and starts the time that saves have left.
// It does not wait.
func (w *Workers) Stop() {
	w.cancel()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.stopped && w.saving > 0 {
		w.deadline = time.AfterFunc(w.env.Limits.Save, func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			if w.saving > 0 {
				w.fail("", report.Because(reasons.Timeout, "it was still running at the limit Save"))
			}
			w.cancelSave()
		})
	}
	w.stopped = true
	w.finishSaves()
}

// Saved waits, once Stop has been called, until the saves have finished or run
// out of time, and returns why any failed.
func (w *Workers) Saved() error {
	<-w.saveCtx.Done()
	w.mu.Lock()
	defer w.mu.Unlock()
	return errors.Join(w.faults...)
}
