package world

import (
	"cmp"
	"slices"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/convert"
	"github.com/troupe-net/troupe/internal/report"
)

// sharing is who uses the match's mutable services, and when.
type sharing struct {
	// mutable says that the match has any.
	mutable bool
	// serial holds the users in the present round who have yet to run, highest id first.
	serial []*entity
	// holders holds the services of each overrunning actor that uses any.
	holders map[uint64]uint64
	// starved holds the users who wait for one of those.
	starved  []*entity
	steppers []stepper
}

// stepper is the actor in which a service steps.
type stepper struct {
	actor   *entity
	service *cell.Service
}

func (w *World) startServices() error {
	err := w.env.StartServices(convert.Services(w.config.Services))
	w.mutable, w.holders = w.env.Uses(w.env.Game.Director()) != 0, map[uint64]uint64{}
	return err
}

// grant lets an idle actor use mutable services.
func (e *entity) grant(services uint64) {
	if e.services != services {
		e.services = services
		e.shell.Grant(services)
	}
}

// spawnSteppers gives each service that steps its actor. The caller holds mu.
func (w *World) spawnSteppers() {
	for i := range w.env.Services {
		if s := &w.env.Services[i]; s.Step != nil {
			e := w.create(w.env.Game.Director())
			e.grant(1 << i)
			e.lasting, w.steppers = true, append(w.steppers, stepper{e, s})
		}
	}
}

// stepperOf returns the service that steps in an actor, or nil.
func (w *World) stepperOf(e *entity) *cell.Service {
	if i := slices.IndexFunc(w.steppers, func(s stepper) bool { return s.actor == e }); i >= 0 {
		return w.steppers[i].service
	}
	return nil
}

// lineUp puts the round's users of mutable services in their order.
func (w *World) lineUp() {
	for _, e := range w.round {
		if e.services != 0 {
			w.serial = append(w.serial, e)
		}
	}
	slices.SortFunc(w.serial, func(a, b *entity) int { return cmp.Compare(b.ID, a.ID) })
}

func (w *World) isHeld(services uint64) bool {
	for _, held := range w.holders {
		if held&services != 0 {
			return true
		}
	}
	return false
}

// launchNext gives the round's next user its turn, and reports whether there is one.
func (w *World) launchNext() bool {
	for n := len(w.serial); n > 0; n-- {
		e := w.serial[n-1]
		if w.serial = slices.Delete(w.serial, n-1, n); !w.isHeld(e.services) {
			w.waiting.Store(1)
			w.launch(e)
			return true
		}
		enlist(&w.starved, e, &e.starved)
		w.env.Report.Report(report.Error{Reason: reasons.Overrun, Class: e.Class.Name, Member: "Uses", Detail: "an overrunning actor holds a service that this one uses"})
	}
	return false
}

// relieve wakes the users whose services are free again, and ends those that can wait no longer.
func (w *World) relieve() {
	w.starved = slices.DeleteFunc(w.starved, func(e *entity) bool {
		if e.starved = !e.ended && w.isHeld(e.services); !e.starved {
			w.wake(e)
		} else if w.pastHelp(e) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.giveUp(e)
		}
		return !e.starved
	})
}
