package actors

import (
	"reflect"

	"github.com/troupe-net/troupe/internal/cell"
)

// Service is something that a match's actors share, such as a navmesh or a
// physics world. They find it by its type. A match and a client each list their own.
type Service cell.ServiceDef

// StepHook is a mutable service that advances once each tick, after messages have
// settled and before PostTick. It runs in an actor of its own, whose panic ends the match.
type StepHook interface {
	Step(ctx *Context)
}

// Shared returns a service that any actor of any match may use at any time: one that
// never changes, or that is safe for concurrent use, as a database handle is.
func Shared[T any](value T) Service {
	return Service(cell.DefineService(reflect.TypeFor[T](), false, func() (any, func(*cell.Instance)) { return value, nil }))
}

// Mutable returns a service that each match, or each client, constructs for
// itself. Only the classes that declare it with [Uses] may use it.
func Mutable[T any](construct func() T) Service {
	if construct == nil {
		return Service{}
	}
	return Service(cell.DefineService(reflect.TypeFor[T](), true, func() (any, func(*cell.Instance)) {
		value := any(construct())
		if s, ok := value.(StepHook); ok {
			return value, func(in *cell.Instance) { s.Step((*Context)(in)) }
		}
		return value, nil
	}))
}

// Uses returns a class, with the mutable service T declared. A component's counts
// for the actors whose class lists it. Such actors run one at a time, in order of
// id, so the service needs no lock. While one of them overruns, the service's step
// and its other users miss ticks.
func Uses[T any](class Class) Class { return Class(cell.Def(class).Using(reflect.TypeFor[T]())) }

// ServiceOf returns this side's service of type T. If there is none, or the actor's
// class has not declared a mutable one, that is reported as [reasons.NoService], and
// the result is zero. A mutable one must not be used outside the actor's callbacks.
func ServiceOf[T any](c *Context) T {
	service, _ := c.in().Service(reflect.TypeFor[T]()).(T)
	return service
}
