// Package schema turns a game's protobuf descriptors into class tables. The
// generator and the runtime both use it, so they agree on every index.
package schema

import (
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/proto/troupepb"
)

// The indexes of the fields with which every actor class starts.
const (
	X = iota
	Y
	Z
	Yaw
	Pitch
	Roll
	VelocityX
	VelocityY
	VelocityZ
	Teleports
	Parent
	// Builtins is their number.
	Builtins
)

// Movement returns the set of the built-in fields.
func Movement() Mask { return Mask{low: 1<<Builtins - 1} }

// Class describes an actor or component class. It is immutable once it is in
// a [Table].
type Class struct {
	// Desc is nil in a class that a client built from the server's table.
	Desc protoreflect.MessageDescriptor
	// Name is the message's full name.
	Name string
	// Index is the class's place in its table.
	Index     int
	Component bool
	Kind      troupepb.ActorOptions_Kind
	Defaults  Settings

	// Fields holds the Nums fields that are 64-bit numbers and then those that
	// are blobs, each by field number. An actor's start with the built-in ones.
	Fields []Field
	Nums   int
	// ByNumber holds the indexes of the declared fields, by field number.
	ByNumber []int
	// All holds every field, Linear those that are extrapolated, Stepped the
	// quantised numbers, and Everywhere those whose OnRep runs on the server.
	All, Linear, Stepped, Everywhere Mask
	// Conditions holds the declared fields under each condition.
	Conditions [troupepb.PropOptions_NEVER + 1]Mask

	Calls []*Call
	// Input and SpawnArgs are nil if the class declares none.
	Input, SpawnArgs protoreflect.MessageDescriptor
	Receives         []protoreflect.MessageDescriptor
	Answers          []Question

	// Local is this side's class of the same name, or nil. A class that was
	// built from descriptors is its own.
	Local *Class
}

// Settings are the defaults of a class that each actor can change.
type Settings struct {
	Replicates        bool
	ReplicateMovement bool
	Dormant           bool
	Relevancy         troupepb.ActorOptions_Relevancy
	CullDistance      float64
	// Linger is in seconds.
	Linger   float64
	Priority float64
	// Frequency is the most updates a second, or 0 for one every tick.
	Frequency float64
}

// Field describes a property.
type Field struct {
	// Desc is nil for a built-in field.
	Desc protoreflect.FieldDescriptor
	Name string
	// Number is negative for a built-in field.
	Number int32
	// Step has no Size unless the field is a quantised number.
	Step            Step
	Condition       troupepb.PropOptions_Condition
	Notify          troupepb.PropOptions_Notify
	NotifyAlways    bool
	ClearWhenHidden bool
	// Ref says that the field is one reference to an actor.
	Ref bool
	// Default is the protobuf encoding of the initial value.
	Default string
	// Local is the field's index in the class's Local, or -1.
	Local int
}

// Call describes an RPC.
type Call struct {
	Desc  protoreflect.MethodDescriptor
	Class *Class
	Name  string
	Index int
	To    troupepb.CallOptions_To

	Reliable, Ordered, Queued bool
	Validate, AnyClient       bool
	// Replies says that the call has a reply type.
	Replies bool
	// Rate is the most calls a second from one client, or 0 for no limit.
	Rate float64
	// Local is this side's call of the same name, or nil.
	Local *Call
}

// Question is a message that an actor answers.
type Question struct {
	Ask, Reply protoreflect.MessageDescriptor
}

// Blobs returns the number of fields that are blobs.
func (c *Class) Blobs() int { return len(c.Fields) - c.Nums }

// FirstDeclared returns the index of the first field that is not built in.
func (c *Class) FirstDeclared() int {
	if c.Component {
		return 0
	}
	return Builtins
}

// FieldIndex returns the index of the field with the given number, or -1.
func (c *Class) FieldIndex(number int32) int {
	for i := range c.Fields {
		if c.Fields[i].Number == number {
			return i
		}
	}
	return -1
}

// ServerOnly reports whether no client can ever have an actor of the class.
func (c *Class) ServerOnly() bool { return c.Kind == troupepb.ActorOptions_GAME_MODE }

// FromClients reports whether a client may send the call.
func (c *Call) FromClients() bool { return c.To == troupepb.CallOptions_SERVER }
