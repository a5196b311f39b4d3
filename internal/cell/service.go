package cell

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
)

// ServiceDef is a service that is not yet in a match.
type ServiceDef struct {
	kind      reflect.Type
	construct func() (value any, step func(*Instance))
	mutable   bool
}

// DefineService returns a service that actors find by its type. construct runs
// once for each match, and may return no step.
func DefineService(kind reflect.Type, mutable bool, construct func() (value any, step func(*Instance))) ServiceDef {
	return ServiceDef{kind, construct, mutable}
}

// Service is a service of one match, on one side.
type Service struct {
	ServiceDef
	value any
	// Step is nil unless the service steps each tick.
	Step func(*Instance)
}

// Name returns the service's type.
func (s *Service) Name() string { return s.kind.String() }

// StartServices constructs a side's services, or returns all that is wrong with them.
func (env *Env) StartServices(defs []ServiceDef) error {
	if len(defs) > limits.Services {
		return fmt.Errorf("there are %d services and the limit is %d; join some into one", len(defs), limits.Services)
	}
	var faults []error
	for _, def := range defs {
		switch s := (Service{ServiceDef: def}); {
		case def.construct == nil:
			faults = append(faults, errors.New("a service is the zero value, or has no constructor; get each from actors.Shared or actors.Mutable"))
		case env.findService(def.kind) >= 0:
			faults = append(faults, fmt.Errorf("two services are both a %s; keep one, or give each a type of its own", def.kind))
		case !env.Protect(s.Name(), func() { s.value, s.Step = def.construct() }):
			faults = append(faults, fmt.Errorf("the constructor of the service %s panicked; the log has its stack", def.kind))
		default:
			env.Services = append(env.Services, s)
		}
	}
	for _, c := range env.Game.classes {
		for _, kind := range c.uses {
			if env.Uplink == nil && env.findService(kind) < 0 {
				faults = append(faults, fmt.Errorf("%s uses the service %s, which the match lacks; add it to Services", c.Name, kind))
			}
		}
	}
	return errors.Join(faults...)
}

func (env *Env) findService(kind reflect.Type) int {
	return slices.IndexFunc(env.Services, func(s Service) bool { return s.kind == kind })
}

// Uses returns a bit for each mutable service that a class declares. The
// embedder's actor may use all.
func (env *Env) Uses(class *Class) (services uint64) {
	for i := range env.Services {
		if s := &env.Services[i]; s.mutable && (class == env.Game.director || slices.Contains(class.uses, s.kind)) {
			services |= 1 << i
		}
	}
	return services
}

// Grant lets an idle instance use mutable services. Its host must then run it
// apart from their other users.
func (in *Instance) Grant(services uint64) { in.more().services = services }

// Service returns the service of a type, or nil.
func (in *Instance) Service(kind reflect.Type) any {
	i := in.env.findService(kind)
	if i < 0 || in.env.Services[i].mutable && in.OnServer() && in.more().services&(1<<i) == 0 {
		in.env.Report.Drop(reasons.NoService, in.root.class.Name, kind.String())
		return nil
	}
	return in.env.Services[i].value
}
