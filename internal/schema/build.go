package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/proto/troupepb"
)

// Errorf returns an error that starts with where d is declared. Only the
// generator knows the line; compiled descriptors keep just the file.
func Errorf(d protoreflect.Descriptor, format string, args ...any) error {
	file := d.ParentFile()
	where := file.Path()
	if at := file.SourceLocations().ByDescriptor(d); at.Path != nil {
		where = fmt.Sprintf("%s:%d:%d", where, at.StartLine+1, at.StartColumn+1)
	}
	return fmt.Errorf("%s: %s: %w", where, d.Name(), fmt.Errorf(format, args...))
}

// builder collects every fault of a class, so that one run shows them all.
type builder struct {
	*Class
	faults []error
	seen   map[protoreflect.FullName]bool // The messages that were checked.
}

func (b *builder) fail(d protoreflect.Descriptor, format string, args ...any) {
	b.faults = append(b.faults, Errorf(d, format, args...))
}

// IsClass reports whether a message declares an actor or component class.
func IsClass(m protoreflect.MessageDescriptor) bool {
	return proto.HasExtension(m.Options(), troupepb.E_Actor) || proto.HasExtension(m.Options(), troupepb.E_Component)
}

// File returns the classes of a file, or all that is wrong with them.
func File(file protoreflect.FileDescriptor) ([]*Class, error) {
	var classes []*Class
	var faults []error
	var walk func(protoreflect.MessageDescriptors)
	walk = func(messages protoreflect.MessageDescriptors) {
		for i := range messages.Len() {
			m := messages.Get(i)
			if IsClass(m) {
				c, err := Build(m)
				classes, faults = append(classes, c), append(faults, err)
			}
			walk(m.Messages())
		}
	}
	walk(file.Messages())
	for i := range file.Services().Len() {
		faults = append(faults, checkService(file.Services().Get(i)))
	}
	return classes, errors.Join(faults...)
}

// Build returns the class that a message declares.
func Build(m protoreflect.MessageDescriptor) (*Class, error) {
	b := builder{Class: &Class{Desc: m, Name: string(m.FullName())}, seen: map[protoreflect.FullName]bool{}}
	b.Local = b.Class
	actor, _ := proto.GetExtension(m.Options(), troupepb.E_Actor).(*troupepb.ActorOptions)
	component, _ := proto.GetExtension(m.Options(), troupepb.E_Component).(*troupepb.ComponentOptions)
	switch {
	case actor != nil && component != nil:
		b.fail(m, "it is both an actor and a component; remove one of the options")
	case actor != nil:
		b.settings(actor)
		b.builtins(actor)
		b.messages(actor)
		b.prediction(actor)
	case component != nil:
		b.Component = true
		b.Defaults.Replicates = component.Replicates == nil || *component.Replicates
		b.mail(component.Receives, component.Answers)
	default:
		b.fail(m, "it is no class; add option (troupe.actor) or (troupe.component)")
	}
	b.fields()
	b.calls()
	return b.Class, errors.Join(b.faults...)
}

func (b *builder) settings(o *troupepb.ActorOptions) {
	number := func(name string, v *float64, standard float64, zeroAllowed bool) float64 {
		if v == nil {
			return standard
		}
		if !(*v >= 0) || math.IsInf(*v, 0) || *v == 0 && !zeroAllowed {
			b.fail(b.Desc, "%s is %v; make it a positive number", name, *v)
		}
		return *v
	}
	b.Kind = o.Kind
	b.Defaults = Settings{
		Replicates:        (o.Replicates == nil || *o.Replicates) && !b.NeverSent(),
		ReplicateMovement: o.ReplicateMovement || o.Predicted,
		Dormant:           o.Dormant,
		Relevancy:         o.Relevancy,
		CullDistance:      number("cull_distance", o.CullDistance, 150, false),
		Linger:            number("linger", o.Linger, 5, true),
		Priority:          number("priority", o.Priority, 1, false),
		Frequency:         number("update_frequency", o.UpdateFrequency, 0, false),
	}
	if b.Lifespan = number("lifespan", o.Lifespan, 0, false); o.Lifespan != nil && b.Kind > troupepb.ActorOptions_PAWN {
		b.fail(b.Desc, "the runtime decides how long a %s lives; remove lifespan", b.Kind)
	}
	if b.NeverSent() && o.GetReplicates() {
		b.fail(b.Desc, "a %s never replicates; remove replicates, and keep what clients see in another actor", b.Kind)
	}
	if b.Everybody() {
		if o.Relevancy != troupepb.ActorOptions_BY_DISTANCE && o.Relevancy != troupepb.ActorOptions_ALWAYS || !b.Defaults.Replicates {
			b.fail(b.Desc, "every client has a %s; remove relevancy and replicates, and hide fields with a condition", b.Kind)
		}
		b.Defaults.Relevancy = troupepb.ActorOptions_ALWAYS
	}
	if b.Kind == troupepb.ActorOptions_CONTROLLER {
		if o.Relevancy != troupepb.ActorOptions_BY_DISTANCE && o.Relevancy != troupepb.ActorOptions_OWNER_ONLY {
			b.fail(b.Desc, "only its own client has a CONTROLLER; remove relevancy")
		}
		b.Defaults.Relevancy = troupepb.ActorOptions_OWNER_ONLY
	}
}

func (b *builder) builtins(o *troupepb.ActorOptions) {
	step := func(name string, size *float64, standard float64, angle bool) Step {
		s, err := NewStep(*cmp.Or(size, &standard), nil, nil, angle)
		if err != nil {
			b.fail(b.Desc, "%s: %w", name, err)
		}
		return s
	}
	fine := 0.01
	if o.Predicted { // Each step is rounded, so this times the tick rate is the grain of its speed.
		fine = 0.001
	}
	position := step("position_step", o.PositionStep, fine, false)
	rotation := step("rotation_step", o.RotationStep, 360.0/4096, true)
	velocity := step("velocity_step", o.VelocityStep, 0.01, false)
	for i, f := range [Builtins]Field{
		X: {Name: "(x)", Step: position}, Y: {Name: "(y)", Step: position}, Z: {Name: "(z)", Step: position},
		Yaw: {Name: "(yaw)", Step: rotation}, Pitch: {Name: "(pitch)", Step: rotation}, Roll: {Name: "(roll)", Step: rotation},
		VelocityX: {Name: "(vx)", Step: velocity}, VelocityY: {Name: "(vy)", Step: velocity}, VelocityZ: {Name: "(vz)", Step: velocity},
		Teleports: {Name: "(teleports)"}, Parent: {Name: "(parent)"}, Spawns: {Name: "(spawns)"},
	} {
		f.Number = int32(-1 - i)
		b.add(f)
	}
	b.Linear = Mask{}.With(X).With(Y).With(Z)
}

func (b *builder) prediction(o *troupepb.ActorOptions) {
	if b.Predicted, b.DelayEvents = o.Predicted, o.DelayEvents; !o.Predicted {
		return
	}
	if b.Predicts = Movement().Without(Parent); b.Kind != troupepb.ActorOptions_PAWN || o.Input == "" {
		b.fail(b.Desc, "only a PAWN with input is predicted; set its kind, and name its input message")
	}
}
