// Package impl is for the code that "troupe gen" writes, and for nothing else.
package impl

import (
	"fmt"
	"reflect"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/schema"
)

// Self is a behaviour's link to its actor or component.
type Self = *cell.Part

// Pending converts to an actors.Reply.
type Pending = cell.Pending

// Binding is the generated code of one class. Fields are named by number, and
// calls by their place in the schema.
type Binding struct {
	// Name is the full name of the class's message.
	Name string
	// Messages holds a value of the state's type, and then of each type of
	// argument, reply, input and spawn argument.
	Messages []proto.Message
	// Base is a pointer to the type that behaviours embed.
	Base     any
	Handlers []Handler

	// Nums fills out with the fields that are numbers, by field number.
	Nums   func(state proto.Message, out []int64, e *Encoder)
	Blob   func(state proto.Message, number int32, e *Encoder)
	SetNum func(state proto.Message, number int32, v int64)
	// Move takes a field out of from, and puts it in to.
	Move   func(to, from proto.Message, number int32)
	Encode func(m proto.Message, e *Encoder)

	// Call and Receive report whether b has the handler.
	Call     func(b any, ctx *actors.Context, index int, args proto.Message, reply Pending) bool
	Validate func(b any, ctx *actors.Context, index int, args proto.Message) error
	OnRep    func(b any, ctx *actors.Context, number int32, old proto.Message)
	Receive  func(b any, ctx *actors.Context, m proto.Message, reply Pending) bool
	Input    func(b any, ctx *actors.Context, m proto.Message)
}

// NewClass joins a class to the behaviours that construct returns. bind links a
// new behaviour to its actor, and returns its state.
func NewClass[B any](binding *Binding, construct func() B, bind func(b B, self Self, args proto.Message) proto.Message) actors.Class {
	code := &cell.Code{
		Messages: binding.Messages, Key: binding,
		Nums: binding.Nums, Blob: binding.Blob, SetNum: binding.SetNum, Move: binding.Move, Encode: binding.Encode,
		New: func(self *cell.Part, args proto.Message) (any, proto.Message) {
			b := construct()
			return b, bind(b, self, args)
		},
		Check: func(class *schema.Class, server bool) error {
			if construct == nil {
				return fmt.Errorf("the constructor of %s is nil; pass actors.New[T], or a function that returns a new behaviour", class.Name)
			}
			return check(reflect.TypeFor[B](), binding, class, server)
		},
		Call: func(b any, in *cell.Instance, index int, args proto.Message, reply cell.Request) bool {
			return binding.Call(b, (*actors.Context)(in), index, args, reply.Seal())
		},
		Validate: func(b any, in *cell.Instance, index int, args proto.Message) error {
			return binding.Validate(b, (*actors.Context)(in), index, args)
		},
		OnRep: func(b any, in *cell.Instance, number int32, old proto.Message) {
			binding.OnRep(b, (*actors.Context)(in), number, old)
		},
		Receive: func(b any, in *cell.Instance, m proto.Message, reply cell.Request) bool {
			return binding.Receive != nil && binding.Receive(b, (*actors.Context)(in), m, reply.Seal())
		},
		Input: func(b any, in *cell.Instance, m proto.Message) { binding.Input(b, (*actors.Context)(in), m) },
	}
	var sample B
	addHooks(code, sample)
	addFrameworkHooks(code, sample)
	_, code.Steps = reflect.TypeFor[B]().MethodByName("Step")
	return actors.Class(cell.Define(code))
}
