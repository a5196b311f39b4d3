package impl

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// Target is an actor or a component, as a stub names it.
type Target struct {
	Binding *Binding
	Actor   actors.Ref
	Key     uint32
}

// Own returns the target that a behaviour's own stubs name.
func Own(binding *Binding, self Self) Target {
	if self == nil {
		return Target{Binding: binding}
	}
	return Target{binding, actors.Ref(self.Instance().ID()), self.Key()}
}

func (b *Binding) lookup(ctx *actors.Context) (*cell.Instance, *cell.Class, error) {
	in := (*cell.Instance)(ctx)
	class, err := in.Lookup(b, b.Name)
	return in, class, err
}

// None returns the argument of a call that takes none.
func None() proto.Message { return &troupepb.None{} }

// Call makes a call that has no reply.
func Call(ctx *actors.Context, t Target, index int, args proto.Message) error {
	in, class, err := t.Binding.lookup(ctx)
	if err != nil {
		return err
	}
	return in.Call(cell.Target{Actor: uint64(t.Actor), Class: class, Key: t.Key}, index, args, nil)
}

func answered[R proto.Message](then func(*actors.Context, R, error)) cell.Answered {
	return func(in *cell.Instance, reply proto.Message, err error) {
		typed, ok := reply.(R)
		if !ok && err == nil {
			err = in.Refuse(reasons.WrongClass, "Ask", "the reply is a "+string(proto.MessageName(reply)))
		}
		if then != nil {
			then((*actors.Context)(in), typed, err)
		}
	}
}

// CallWithReply makes a call, and gives then its one answer.
func CallWithReply[R proto.Message](ctx *actors.Context, t Target, index int, args proto.Message, then func(*actors.Context, R, error)) {
	in, class, err := t.Binding.lookup(ctx)
	if err != nil {
		in.Reject(answered(then), err)
		return
	}
	_ = in.Call(cell.Target{Actor: uint64(t.Actor), Class: class, Key: t.Key}, index, args, answered(then)) // then gets the error.
}

// Ask sends a message, and gives then its one answer.
func Ask[R proto.Message](ctx *actors.Context, t Target, question proto.Message, then func(*actors.Context, R, error)) {
	in, class, err := t.Binding.lookup(ctx)
	if err != nil {
		in.Reject(answered(then), err)
		return
	}
	in.Send(cell.Target{Actor: uint64(t.Actor), Class: class, Key: t.Key}, question, answered(then))
}

// SendInput sends a tick's input.
func SendInput(ctx *actors.Context, t Target, input proto.Message) error {
	in, class, err := t.Binding.lookup(ctx)
	if err != nil {
		return err
	}
	return in.SendInput(cell.Target{Actor: uint64(t.Actor), Class: class}, input)
}

func initialiser[S proto.Message](init func(S)) func(proto.Message) {
	if init == nil {
		return nil
	}
	return func(state proto.Message) { init(state.(S)) }
}

// Spawn spawns an actor. args is nil if the class takes none.
func Spawn[S proto.Message](ctx *actors.Context, binding *Binding, args proto.Message, init func(S), options []actors.SpawnOption) actors.Ref {
	in, class, err := binding.lookup(ctx)
	if err != nil {
		return 0
	}
	var birth cell.Birth
	if args != nil && args.ProtoReflect().IsValid() {
		birth.Args = args
	}
	for _, o := range options {
		cell.BirthOption(o).Apply(&birth)
	}
	return actors.Ref(in.Spawn(class, initialiser(init), birth))
}

// Is reports whether an actor is alive on this side, and of the class.
func Is(ctx *actors.Context, binding *Binding, actor actors.Ref) bool {
	class := (*cell.Instance)(ctx).ClassOf(uint64(actor))
	return class != nil && class.Name == binding.Name
}

// Nearby returns the actors of a class within radius of a point, nearest first.
func Nearby[R ~struct{ actors.Ref }](ctx *actors.Context, binding *Binding, point actors.Vec3, radius float64) []R {
	in, class, err := binding.lookup(ctx)
	if err != nil {
		return nil
	}
	return typed[R](in.Near(point, radius, class.Class))
}

// All returns the actors of a class, by id.
func All[R ~struct{ actors.Ref }](ctx *actors.Context, binding *Binding) []R {
	in, class, err := binding.lookup(ctx)
	if err != nil {
		return nil
	}
	return typed[R](in.Env().Host.All(class.Class))
}

func typed[R ~struct{ actors.Ref }](ids []uint64) []R {
	refs := make([]R, len(ids))
	for i, id := range ids {
		refs[i] = R{actors.Ref(id)}
	}
	return refs
}

// Add adds a component, and returns its behaviour.
func Add[B any, S proto.Message](ctx *actors.Context, binding *Binding, key uint32, init func(S)) (none B, err error) {
	in, class, err := binding.lookup(ctx)
	if err != nil {
		return none, err
	}
	p, err := in.AddComponent(class, key, initialiser(init))
	if err != nil {
		return none, err
	}
	return p.Behaviour().(B), nil
}

// Remove removes a component.
func Remove(ctx *actors.Context, self Self) error { return (*cell.Instance)(ctx).RemoveComponent(self) }

// SetReplicates switches a component's replication.
func SetReplicates(ctx *actors.Context, self Self, on bool) error {
	return (*cell.Instance)(ctx).SetAccess(self, "SetReplicates", func(a *frame.Access) { a.Private = !on })
}

// SetCustom switches a CUSTOM field.
func SetCustom(ctx *actors.Context, self Self, member string, number int32, on bool) error {
	return (*cell.Instance)(ctx).SetAccess(self, member, func(a *frame.Access) {
		if a.Off = a.Off.With(self.FieldIndex(number)); on {
			a.Off = a.Off.Without(self.FieldIndex(number))
		}
	})
}

// SetAudience names who sees an AUDIENCE field.
func SetAudience(ctx *actors.Context, self Self, member string, number int32, to actors.Audience) error {
	audience := frame.Audience{Players: slices.Clone(to.Players), Groups: slices.Clone(to.Groups)}
	return (*cell.Instance)(ctx).SetAccess(self, member, func(a *frame.Access) { a.Audiences[self.FieldIndex(number)] = audience })
}
