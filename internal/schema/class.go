// Package schema turns a game's protobuf descriptors into class tables. The
// generator and the runtime both use it, so they agree on every index.
package schema

import (
	"math"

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
	// Spawns counts what a predicted pawn's steps have spawned.
	Spawns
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
	// Predicted says that it has a step, and DelayEvents that clients hold its
	// calls and its end for the interpolated timeline.
	Predicted, DelayEvents bool

	// Fields holds the Nums fields that are 64-bit numbers and then those that
	// are blobs, each by field number. An actor's start with the built-in ones.
	Fields []Field
	Nums   int
	// ByNumber holds the indexes of the declared fields, by field number.
	ByNumber []int
	// All holds every field, Linear those that are extrapolated, Stepped the
	// quantised numbers, and Everywhere those whose OnRep runs on the server.
	All, Linear, Stepped, Everywhere Mask
	// Predicts holds the fields that a step changes, and Snaps the declared ones
	// among them that hold a quantised float.
	Predicts, Snaps Mask
	// Conditions holds the declared fields under each condition.
	Conditions [troupepb.PropOptions_NEVER + 1]Mask

	Calls []*Call
	// Input and SpawnArgs are nil if the class declares none.
	Input, SpawnArgs protoreflect.MessageDescriptor
	Receives         []protoreflect.MessageDescriptor
	Answers          []Question
	// Components holds the classes of those that each actor starts with.
	Components []protoreflect.MessageDescriptor
	// Lifespan is in seconds, or 0 for none.
	Lifespan float64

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
	Predicted       bool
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
	// Reach is how near a player's pawn must be, or 0 for anywhere.
	Reach float64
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

// NeverSent reports whether no actor of the class ever crosses the network.
func (c *Class) NeverSent() bool {
	return c.Kind == troupepb.ActorOptions_GAME_MODE || c.Kind == troupepb.ActorOptions_GAME_INSTANCE
}

// Spawnable reports whether game code may spawn the class. The runtime spawns the others.
func (c *Class) Spawnable() bool { return c.Kind <= troupepb.ActorOptions_CONTROLLER }

// Placeless reports whether the class's actors stand nowhere in the world.
func (c *Class) Placeless() bool { return c.NeverSent() || c.Everybody() }

// Physical reports whether the class is of the kinds that make up the world, which a controller is not.
func (c *Class) Physical() bool { return c.Kind <= troupepb.ActorOptions_PAWN }

// Everybody reports whether every client has the actors of the class.
func (c *Class) Everybody() bool {
	return c.Kind == troupepb.ActorOptions_GAME_STATE || c.Kind == troupepb.ActorOptions_PLAYER_STATE
}

// Interval returns the least number of ticks between updates.
func (s *Settings) Interval(tickRate int) uint32 {
	if s.Frequency <= 0 {
		return 1
	}
	return uint32(min(math.Ceil(float64(tickRate)/s.Frequency-1e-9), math.MaxInt32))
}

// Lag returns by how many ticks the class's interpolated timeline is behind that
// of others, so that it too lies between two updates. It is a second at most.
func (c *Class) Lag(tickRate int) float64 {
	return float64(min(max(int(c.Defaults.Interval(tickRate))-1, 0), tickRate))
}

// FromClients reports whether a client may send the call.
func (c *Call) FromClients() bool { return c.To == troupepb.CallOptions_SERVER }

// Kind says where and how a call travels. Both sides must agree on it.
func (c *Call) Kind() string {
	kind := "unreliable "
	if c.Reliable {
		kind = "reliable "
	}
	if c.Ordered {
		kind += "ordered "
	}
	if c.Queued {
		kind += "queued "
	}
	kind += c.To.String()
	if c.Replies {
		kind += " with a reply"
	}
	return kind
}
