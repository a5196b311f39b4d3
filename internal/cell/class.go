package cell

import (
	"reflect"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/codec"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// Code is a class's generated code, joined to a behaviour type. Fields are
// named by number and calls by index. A hook that the type lacks is nil.
type Code struct {
	// Messages holds a value of the state's type, and then of each type of
	// argument, reply and input.
	Messages []proto.Message
	// Key identifies the class in generated stubs.
	Key any
	// New constructs a behaviour, and returns it with its state.
	New func(self *Part, args proto.Message) (behaviour any, state proto.Message)
	// Check returns what is wrong with the behaviour type on one side.
	Check func(class *schema.Class, server bool) error

	Nums   func(state proto.Message, out []int64, e *codec.Encoder)
	Blob   func(state proto.Message, number int32, e *codec.Encoder)
	SetNum func(state proto.Message, number int32, v int64)
	// Move takes a field out of from, and puts it in to.
	Move   func(to, from proto.Message, number int32)
	Encode func(m proto.Message, e *codec.Encoder)

	Call     func(b any, in *Instance, index int, args proto.Message, reply Request) bool
	Validate func(b any, in *Instance, index int, args proto.Message) error
	OnRep    func(b any, in *Instance, number int32, old proto.Message)
	Receive  func(b any, in *Instance, m proto.Message, reply Request) bool
	// Input runs OnInput, or in a predicted class Step. Steps says that the type has Step.
	Input func(b any, in *Instance, m proto.Message)
	Steps bool

	BeginPlay, Tick, PostTick, PostRepNotifies, RoleChanged func(b any, in *Instance)

	EndPlay       func(b any, in *Instance, why reasons.Reason)
	Undelivered   func(b any, in *Instance, to uint64, m proto.Message, why reasons.Reason)
	IsRelevantFor func(b any, in *Instance, player Player, from geom.Vec3) bool
	Corrected     func(b any, in *Instance, c Correction)
	PawnChanged   func(b any, in *Instance, pawn uint64)

	PreLogin                                       func(b any, in *Instance, login Login) error
	PostLogin, ConnectionChanged, SpectatorChanged func(b any, in *Instance, player Player)
	Logout                                         func(b any, in *Instance, player Player, why reasons.Reason)
	HostDraining                                   func(b any, in *Instance, left time.Duration)
	LoadLevel                                      func(b any, in *Instance, name string) error
	PlacedDestroyed                                func(b any, in *Instance, key string)
}

// Def is a class that is not yet in a game.
type Def struct {
	code *Code
	// uses holds the types of the mutable services that its actors use.
	uses []reflect.Type
	// fallback says that it gives way to any other class of its kind.
	fallback bool
}

// Define returns the class that code implements.
func Define(code *Code) Def { return Def{code: code} }

// Using returns the class, with a mutable service declared.
func (d Def) Using(service reflect.Type) Def {
	d.uses = append(slices.Clip(d.uses), service)
	return d
}

// AsFallback returns the class as one that gives way to any other of its kind.
func (d Def) AsFallback() Def {
	d.fallback = true
	return d
}

// Class is a class in a game.
type Class struct {
	*schema.Class
	code     *Code
	types    map[protoreflect.FullName]protoreflect.MessageType
	defaults []byte
	uses     []reflect.Type
	// components holds the classes that each actor starts with.
	components []*Class
}

// Code returns the class's code, so that a host can tell which hooks it has.
func (c *Class) Code() *Code { return c.code }

// Takes reports whether a message, which may be nil, is of the class's
// spawn_args. The class may be nil.
func (c *Class) Takes(args proto.Message) bool {
	return c != nil && args != nil && c.SpawnArgs != nil && c.SpawnArgs.FullName() == proto.MessageName(args)
}

// Args returns a copy of the first of some messages that the class takes, or nil.
func (c *Class) Args(offered ...proto.Message) proto.Message {
	if i := slices.IndexFunc(offered, c.Takes); i >= 0 {
		return Clone(offered[i])
	}
	return nil
}

// Handles reports whether the class or one of its components lists a message under
// receives, or with question under answers. The class may be nil.
func (c *Class) Handles(m proto.Message, question bool) bool {
	switch name := proto.MessageName(m); {
	case c == nil:
		return false
	case slices.ContainsFunc(c.components, func(part *Class) bool { return part.Handles(m, question) }):
		return true
	case question:
		return slices.ContainsFunc(c.Answers, func(q schema.Question) bool { return q.Ask.FullName() == name })
	default:
		return slices.ContainsFunc(c.Receives, func(d protoreflect.MessageDescriptor) bool { return d.FullName() == name })
	}
}

// NewArgs returns an empty message of the class's spawn_args, or nil. The class may be nil.
func (c *Class) NewArgs() proto.Message {
	if c == nil || c.SpawnArgs == nil {
		return nil
	}
	return c.newMessage(c.SpawnArgs)
}

// steps reports whether this side can run the class's step.
func (c *Class) steps() bool { return c.Predicted && c.code.Steps }

// Judges reports whether the class has its own relevancy test.
func (c *Class) Judges() bool { return c.code.IsRelevantFor != nil }

func (c *Class) newMessage(d protoreflect.MessageDescriptor) proto.Message {
	return c.types[d.FullName()].New().Interface()
}

func newClass(code *Code) (*Class, error) {
	built, err := schema.Build(code.Messages[0].ProtoReflect().Descriptor())
	c := &Class{Class: built, code: code, types: map[protoreflect.FullName]protoreflect.MessageType{}}
	for _, m := range code.Messages {
		c.types[m.ProtoReflect().Descriptor().FullName()] = m.ProtoReflect().Type()
	}
	for i := range built.Fields {
		c.defaults = append(c.defaults, built.Fields[i].Default...)
	}
	return c, err
}

// bareController returns the code of a controller with no fields or behaviour.
func bareController() *Code {
	return &Code{
		Messages: []proto.Message{(*troupepb.DefaultController)(nil)},
		New:      func(*Part, proto.Message) (any, proto.Message) { return nil, &troupepb.DefaultController{} },
		Check:    func(*schema.Class, bool) error { return nil },
		Nums:     func(proto.Message, []int64, *codec.Encoder) {},
		Receive:  func(any, *Instance, proto.Message, Request) bool { return false },
	}
}
