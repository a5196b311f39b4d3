// Package report keeps things from failing silently. Whatever is dropped,
// ignored or refused gets a named reason, is counted, and is logged once.
package report

import (
	"maps"
	"os"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/troupe-net/troupe/actors/reasons"
)

// maxLogged bounds the cases that are remembered as logged. Further ones are
// only counted.
const maxLogged = 4096

type key struct {
	reason        reasons.Reason
	class, member string
}

// Reporter counts and logs. It is safe for concurrent use.
type Reporter struct {
	log    *zap.Logger
	parent *Reporter

	mu     sync.Mutex
	counts map[reasons.Reason]uint64
	logged map[key]bool // Kept by the topmost reporter alone.
	// journal is nil unless somebody is looking.
	journal atomic.Pointer[Journal]
}

// New returns a reporter that writes to log.
func New(log *zap.Logger) *Reporter { return &Reporter{log: log} }

// Child returns a reporter with its own counts, which also add to r's. A case
// is logged once among r and all its children.
func (r *Reporter) Child(log *zap.Logger) *Reporter { return &Reporter{log: log, parent: r} }

// Log returns the reporter's logger.
func (r *Reporter) Log() *zap.Logger { return r.log }

// Drop reports one dropped thing.
func (r *Reporter) Drop(reason reasons.Reason, class, member string) {
	r.Report(Error{Reason: reason, Class: class, Member: member})
}

// Miss reports a thing that did not reach its target in ordinary play: an unreliable
// one, or a call that crossed its actor's end on the way.
func (r *Reporter) Miss(reason reasons.Reason, class, member string) {
	r.Report(Error{Reason: reason, Class: class, Member: member, Routine: true})
}

// Count counts something that its caller logs in its own way.
func (r *Reporter) Count(reason reasons.Reason) {
	r.note(&Error{Reason: reason})
	r.count(key{reason: reason, member: "(counted)"})
}

// Refuse reports one refused thing, and returns the error for the caller.
func (r *Reporter) Refuse(reason reasons.Reason, class, member, detail string) error {
	e := Error{Reason: reason, Class: class, Member: member, Detail: detail}
	r.Report(e)
	return &e
}

// Report counts e, and logs it if it is the first of its class, member and reason.
func (r *Reporter) Report(e Error) {
	if r.note(&e); !r.count(key{e.Reason, e.Class, e.Member}) {
		return
	}
	fields := []zap.Field{zap.String("reason", string(e.Reason))}
	for _, f := range [][2]string{{"class", e.Class}, {"member", e.Member}, {"detail", e.Detail}, {"fix", e.advice()}} {
		if f[1] != "" {
			fields = append(fields, zap.String(f[0], f[1]))
		}
	}
	r.log.Log(e.level(), e.event()+" (logged once)", fields...)
}

func (r *Reporter) count(k key) (first bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts == nil {
		r.counts = map[reasons.Reason]uint64{}
	}
	r.counts[k.reason]++
	if r.parent != nil {
		return r.parent.count(k)
	}
	if r.logged[k] || len(r.logged) >= maxLogged {
		return false
	}
	if r.logged == nil {
		r.logged = map[key]bool{}
	}
	r.logged[k] = true
	return true
}

// Counts returns how often each reason was reported.
func (r *Reporter) Counts() map[reasons.Reason]uint64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	counts := make(map[reasons.Reason]uint64, len(r.counts))
	maps.Copy(counts, r.counts)
	return counts
}

// Console returns log, or if that is nil one that writes warnings and errors to
// standard error, so that a game which sets none still hears of its mistakes.
func Console(log *zap.Logger) *zap.Logger {
	if log != nil {
		return log
	}
	encoder := zapcore.NewConsoleEncoder(zap.NewDevelopmentEncoderConfig())
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(os.Stderr), zap.WarnLevel))
}
