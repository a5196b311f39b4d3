package schema

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/proto/troupepb"
)

// messages resolves the message types that an actor's options name.
func (b *builder) messages(o *troupepb.ActorOptions) {
	if o.Input != "" {
		b.Input = b.find("input", o.Input)
		b.checkMessage(b.Input)
		if b.Kind != troupepb.ActorOptions_PAWN && b.Kind != troupepb.ActorOptions_CONTROLLER {
			b.fail(b.Desc, "only a PAWN or a CONTROLLER takes input; set its kind")
		}
	}
	if o.SpawnArgs != "" {
		b.SpawnArgs = b.find("spawn_args", o.SpawnArgs)
	}
	b.mail(o.Receives, o.Answers)
	for _, name := range o.Components {
		switch m := b.find("components", name); {
		case m == nil:
		case !proto.HasExtension(m.Options(), troupepb.E_Component):
			b.fail(b.Desc, "components names %q, which is no component; give that message option (troupe.component) = {}", name)
		case slices.ContainsFunc(b.Components, func(other protoreflect.MessageDescriptor) bool { return other.Name() == m.Name() }):
			b.fail(b.Desc, "it has two components named %s; list each once, and add further ones with Add%[1]s", m.Name())
		default:
			b.Components = append(b.Components, m)
			b.checkCallsOf(m)
		}
	}
}

// checkCallsOf refuses a component with a call that cannot work on this kind of actor.
func (b *builder) checkCallsOf(m protoreflect.MessageDescriptor) {
	if !b.Placeless() || proto.HasExtension(m.Options(), troupepb.E_Actor) {
		return
	}
	component, _ := Build(m) // Its own faults are reported where it is declared.
	for _, call := range component.Calls {
		switch {
		case b.NeverSent() && call.To > troupepb.CallOptions_LOCAL:
			b.fail(b.Desc, "a %s never replicates, so %s.%s must be LOCAL; list the component on another actor", b.Kind, m.Name(), call.Name)
		case call.Reach > 0:
			b.fail(b.Desc, "a %s stands nowhere, so no pawn is within reach of %s.%s; remove reach, or list the component on a pawn", b.Kind, m.Name(), call.Name)
		}
	}
}

// mail resolves what a class takes from other actors.
func (b *builder) mail(receives []string, answers []*troupepb.ActorOptions_Question) {
	handled := map[protoreflect.Name]bool{}
	incoming := func(option, name string) protoreflect.MessageDescriptor {
		m := b.find(option, name)
		if m == nil {
			return nil
		}
		if handled[m.Name()] {
			b.fail(b.Desc, "it handles two messages named %s; list each once, and give them different names", m.Name())
		}
		handled[m.Name()] = true
		return m
	}
	for _, name := range receives {
		b.Receives = append(b.Receives, incoming("receives", name))
	}
	for _, q := range answers {
		b.Answers = append(b.Answers, Question{incoming("ask", q.Ask), b.find("reply", q.Reply)})
	}
}

func (b *builder) find(option, name string) protoreflect.MessageDescriptor {
	m := findMessage(b.Desc, name)
	if m == nil {
		b.fail(b.Desc, "%s names %q, which is no message here; declare or import it", option, name)
	}
	return m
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
