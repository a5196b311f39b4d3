package cell

import (
	"context"
	"sync/atomic"

	"github.com/troupe-net/troupe/internal/report"
)

// Workers runs the slow work of one match's actors. It is safe for concurrent use.
type Workers struct {
	env     *Env
	ctx     context.Context
	cancel  context.CancelFunc
	running atomic.Int64
	deliver func(actor uint64, then func(*Instance))
}

// NewWorkers returns workers that hand each result to deliver, on any goroutine.
func NewWorkers(env *Env, deliver func(actor uint64, then func(*Instance))) *Workers {
	w := &Workers{env: env, deliver: deliver}
	w.ctx, w.cancel = context.WithCancel(context.Background())
	return w
}

// Start runs an actor's work on a goroutine of its own.
func (w *Workers) Start(actor uint64, class string, job Go) {
	finish := func(err error) {
		w.deliver(actor, func(in *Instance) { job.Then(in, err) })
		w.running.Add(-1)
	}
	if w.running.Add(1) > int64(w.env.Limits.Mailbox) {
		finish(w.env.Report.Refuse(report.MailboxFull, class, "Go", "too much work is running"))
		return
	}
	go func() {
		var err error = report.Because(report.ActorPanicked, "the work panicked")
		defer func() { finish(err) }()
		if w.env.Protect(class, func() { job.Work(w.ctx) }) {
			err = nil
		}
	}()
}

// Stop cancels the context of all work, without waiting for it.
func (w *Workers) Stop() { w.cancel() }
