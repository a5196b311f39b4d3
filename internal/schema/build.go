package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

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

// messages resolves the message types that an actor's options name.
func (b *builder) messages(o *troupepb.ActorOptions) {
	find := func(option, name string) protoreflect.MessageDescriptor {
		m := findMessage(b.Desc, name)
		if m == nil {
			b.fail(b.Desc, "%s names %q, which is no message here; declare or import it", option, name)
		}
		return m
	}
	if o.Input != "" {
		b.Input = find("input", o.Input)
		b.checkMessage(b.Input)
		if b.Kind != troupepb.ActorOptions_PAWN && b.Kind != troupepb.ActorOptions_CONTROLLER {
			b.fail(b.Desc, "only a PAWN or a CONTROLLER takes input; set its kind")
		}
	}
	if o.SpawnArgs != "" {
		b.SpawnArgs = find("spawn_args", o.SpawnArgs)
	}
	handled := map[protoreflect.Name]bool{}
	incoming := func(option, name string) protoreflect.MessageDescriptor {
		m := find(option, name)
		if m == nil {
			return nil
		}
		if handled[m.Name()] {
			b.fail(b.Desc, "it handles two messages named %s; list each once, and give them different names", m.Name())
		}
		handled[m.Name()] = true
		return m
	}
	for _, name := range o.Receives {
		b.Receives = append(b.Receives, incoming("receives", name))
	}
	for _, q := range o.Answers {
		b.Answers = append(b.Answers, Question{incoming("ask", q.Ask), find("reply", q.Reply)})
	}
}

// findMessage resolves a name as protobuf does, from the innermost scope
// outwards, in the file of from and those that it imports.
func findMessage(from protoreflect.Descriptor, name string) protoreflect.MessageDescriptor {
	scope := from.FullName()
	if absolute, ok := strings.CutPrefix(name, "."); ok {
		scope, name = "", absolute
	}
	for ; ; scope = scope.Parent() {
		full := strings.TrimPrefix(string(scope)+"."+name, ".")
		if m := findInFile(from.ParentFile(), full, true); m != nil || scope == "" {
			return m
		}
	}
}

func findInFile(file protoreflect.FileDescriptor, full string, direct bool) protoreflect.MessageDescriptor {
	if rest, ok := strings.CutPrefix(full, string(file.Package())+"."); ok || file.Package() == "" {
		var m protoreflect.MessageDescriptor
		in := file.Messages()
		for name := range strings.SplitSeq(rest, ".") {
			if m = in.ByName(protoreflect.Name(name)); m == nil {
				break
			}
			in = m.Messages()
		}
		if m != nil {
			return m
		}
	}
	for i := range file.Imports().Len() {
		if imported := file.Imports().Get(i); direct || imported.IsPublic {
			if m := findInFile(imported, full, false); m != nil {
				return m
			}
		}
	}
	return nil
}
