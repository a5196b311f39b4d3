package world

// The phases of a tick that follow its messages.
const (
	stepServices = iota
	postTick
	phases
)

// startPhase starts the round in which services step, and later that of
// PostTick. It reports whether either had anybody to run.
func (w *World) startPhase() bool {
	idle := func(e *entity) bool { return !e.ending && !e.overrun && !e.starved }
	for w.phase < phases && len(w.steppers)+len(w.postTicking) > 0 {
		some := false
		if w.phase++; w.phase-1 == stepServices {
			for _, s := range w.steppers {
				if idle(s.actor) {
					w.tell(s.actor, s.service.Step)
					some = true
				}
			}
		} else {
			for _, e := range w.postTicking {
				if idle(e) {
					w.enqueue(e, mail{header: &w.postTickMail})
					some = true
				}
			}
		}
		if some {
			w.rounds = max(w.rounds, 1)
			return w.startRound(false)
		}
	}
	return false
}
