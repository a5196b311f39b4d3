package world

import (
	"sync/atomic"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/report"
)

// served is the request that is running.
type served struct {
	request
	target            *entity
	started, returned atomic.Bool
}

// beginRequests serves the requests that wait, in the name of the coming tick.
func (w *World) beginRequests() {
	w.requests, w.tick = w.desk.takeRequests()
	w.step = serving
	w.serve()
}

// serve settles the present request, and starts the next.
func (w *World) serve() {
	for {
		if s := w.served; s != nil {
			w.usher()
			if w.rounds++; w.rounds <= w.config.Limits.Rounds && w.startRound(false) {
				return
			}
			w.served = nil
			s.answer(s.outcome())
		}
		if len(w.requests) == 0 {
			w.step = resting
			w.desk.release(false, w.nextWake())
			return
		}
		w.start(w.requests[0])
		w.requests = w.requests[1:]
	}
}

func (w *World) start(r request) {
	if r.inspect != nil {
		r.answer(r.inspect())
		return
	}
	w.open()
	s := &served{request: r, target: w.director}
	if r.actor != 0 {
		s.target = w.entities[r.actor]
	} else if r.mail {
		s.target = w.needCourier()
	}
	if s.target == nil || s.target.ending {
		r.answer(w.env.Report.Refuse(reasons.NoActor, "", "Run", ""))
		return
	}
	w.served, w.rounds = s, 0
	w.tell(s.target, func(in *cell.Instance) {
		s.started.Store(true)
		r.run(in)
		s.returned.Store(true)
	})
}

// needCourier returns the courier, or nil if the match is ending without one.
func (w *World) needCourier() *entity {
	if (w.courier == nil || w.courier.ended) && w.ending.why == nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.courier = w.create(w.env.Game.Director())
		w.courier.lasting = true
		w.courier.grant(0)
	}
	return w.courier
}

func (s *served) outcome() error {
	switch {
	case s.returned.Load():
		return nil
	case s.target.overrun || s.target.starved:
		return report.Because(reasons.Overrun, "the function is still to finish")
	case s.started.Load():
		return report.Because(reasons.ActorPanicked, "the function panicked, and the log has its stack")
	}
	return report.Because(reasons.NoActor, "")
}

func (r request) answer(err error) {
	if r.result != nil {
		r.result <- err
	}
}

// between runs fn on the world's actor between ticks, and returns its error, or why
// the match has ended. In that case fn may still be running.
func (w *World) between(fn func() error) error { return w.desk.await(request{inspect: fn}) }

// fetch is [World.between] for a function with a result.
func fetch[T any](w *World, fn func() (T, error)) (none T, err error) {
	var result T
	if err := w.between(func() (err error) { result, err = fn(); return err }); err != nil {
		return none, err
	}
	return result, nil
}

// fetchFor is fetch, for the connection of a player who is in the level.
func fetchFor[T any](w *World, id actors.PlayerID, fn func(*peer) T) (T, error) {
	return fetch(w, func() (none T, err error) {
		p, why := w.clientOf(id)
		if why != nil {
			return none, why
		}
		return fn(p), nil
	})
}
