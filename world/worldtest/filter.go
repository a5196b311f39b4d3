package worldtest

import (
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// Packet is a packet on a link, and what it carries.
type Packet struct {
	// Up says that it goes from the client to the server.
	Up bool
	// Data is the packet as a transport gets it.
	Data  []byte
	Items []Item

	// names is nil in a packet that a test has made up.
	names *names
}

// Kind says what an item is.
type Kind string

// The kinds of item.
const (
	KindSpawn Kind = "spawn"
	KindClose Kind = "close"
	KindCall  Kind = "call"
	KindReply Kind = "reply"
	// KindBlock is an actor's update, and KindAmend a change of its owner, role or components.
	KindBlock Kind = "block"
	KindAmend Kind = "amend"
	// KindProperty is a value within a spawn, a block or an amendment.
	KindProperty  Kind = "property"
	KindHandshake Kind = "handshake"
)

// Item is one thing in a packet, or a piece of it.
type Item struct {
	Kind  Kind
	Actor actors.Ref
	// Class and Name are those of a call or a property, as in the schema. Key
	// is that of a property's component.
	Class, Name string
	Key         uint32
	// Args is a call's arguments.
	Args actors.Message
}

func describe(c link.Cargo) Item {
	it := Item{Kind: KindHandshake, Actor: actors.Ref(c.Actor)}
	if c.Call != nil {
		it.Class, it.Name = c.Call.Class.Name, c.Call.Name
	}
	switch c.Kind {
	case wirepb.Kind_OPEN:
		it.Kind = KindSpawn
	case wirepb.Kind_CLOSE:
		it.Kind = KindClose
	case wirepb.Kind_AMEND:
		it.Kind = KindAmend
	case wirepb.Kind_REPLY:
		it.Kind = KindReply
	case wirepb.Kind_STATE:
		if it.Kind = KindBlock; c.Field != nil {
			it.Kind, it.Class, it.Name, it.Key = KindProperty, c.Class.Name, c.Field.Name, c.Key
		}
	case wirepb.Kind_CALL:
		it.Kind = KindCall
		if t, err := protoregistry.GlobalTypes.FindMessageByName(c.Call.Desc.Input().FullName()); err == nil {
			it.Args = t.New().Interface()
			_ = proto.Unmarshal(c.Args, it.Args) // The sender encoded them.
		}
	}
	return it
}

// Filter selects packets. A test can write its own. In each tick it is also shown
// a keep-alive of each direction, which has no Data and no Items.
type Filter func(p Packet) bool

// Up selects every packet from the client.
func Up(p Packet) bool { return p.Up }

// Down selects every packet to the client.
func Down(p Packet) bool { return !p.Up }

// Carrying selects the packets with an item for which match is true.
func Carrying(match func(Item) bool) Filter {
	return func(p Packet) bool { return slices.ContainsFunc(p.Items, match) }
}

// Call selects the packets that carry a call. The name is as in the schema: "Open"
// for that of any class, or "Door.Open", or "game.Door.Open". One that the match's
// game lacks fails the test, in the first tick in which a link uses the filter.
func Call(name string) Filter { return named(KindCall, name, func(Item) bool { return true }) }

// Property selects the packets that carry a new value of a property of an actor
// or of its components. It is named and checked as for [Call].
func Property(actor actors.Ref, name string) Filter {
	return named(KindProperty, name, func(it Item) bool { return it.Actor == actor })
}

func named(kind Kind, name string, also func(Item) bool) Filter {
	carrying := Carrying(func(it Item) bool { return it.Kind == kind && means(name, it.Class, it.Name) && also(it) })
	return func(p Packet) bool {
		if p.names != nil {
			p.names.check(kind, name)
		}
		return carrying(p)
	}
}

// Spawn selects the packets that carry an actor's arrival.
func Spawn(actor actors.Ref) Filter {
	return Carrying(func(it Item) bool { return it.Kind == KindSpawn && it.Actor == actor })
}

// Close selects the packets that carry an actor's leaving.
func Close(actor actors.Ref) Filter {
	return Carrying(func(it Item) bool { return it.Kind == KindClose && it.Actor == actor })
}
