package cell

import (
	"errors"
	"strings"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/report"
)

// PreLogin asks the game mode about a login. The answer is a Decide effect, now or later.
func (in *Instance) PreLogin(login Login) {
	in.decide(func() error { return in.root.class.code.PreLogin(in.root.behaviour, in, login) }, func(in *Instance, err error) {
		var refusal *report.Error
		if err != nil {
			refusal = report.Because(reasons.Refused, err.Error())
		}
		if errors.Is(err, reasons.MatchFull) {
			refusal = report.Because(reasons.MatchFull, strings.TrimPrefix(strings.TrimPrefix(err.Error(), string(reasons.MatchFull)), ": "))
		}
		in.Effect(Decide{login.Link, refusal})
	})
}

// decide runs a hook, and gives its result to verdict, unless it defers that.
// An error counts either way, and only the first verdict does.
func (in *Instance) decide(hook func() error, verdict func(*Instance, error)) {
	x, decided := in.more(), false
	once := func(in *Instance, err error) {
		if decided {
			in.env.Report.Drop(reasons.AlreadyAnswered, in.root.class.Name, "Defer")
			return
		}
		decided = true
		verdict(in, err)
	}
	x.verdict = once
	err := hook()
	deferred := x.verdict == nil
	if x.verdict = nil; err != nil || !deferred {
		once(in, err)
	}
}

// Defer takes over the verdict of the running hook.
func (in *Instance) Defer() func(*Instance, error) {
	x := in.more()
	verdict := x.verdict
	if x.verdict = nil; verdict == nil {
		_ = in.Refuse(reasons.Refused, "Defer", "only PreLogin and LoadLevel can defer, and each once")
		return func(*Instance, error) {}
	}
	return verdict
}
