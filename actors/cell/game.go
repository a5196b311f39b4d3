package cell

import (
	"errors"
	"fmt"
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/internal/codec"
	"github.com/troupe-net/troupe/internal/geom"
	"github.com/troupe-net/troupe/internal/report"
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
	Input    func(b any, in *Instance, m proto.Message)

	BeginPlay, Tick, PostRepNotifies, RoleChanged func(b any, in *Instance)

	EndPlay       func(b any, in *Instance, why report.Reason)
	Undelivered   func(b any, in *Instance, to uint64, m proto.Message, why report.Reason)
	IsRelevantFor func(b any, in *Instance, player Player, from geom.Vec3) bool
}

// Def is a class that is not yet in a game.
type Def struct{ code *Code }

// Define returns the class that code implements.
func Define(code *Code) Def { return Def{code} }

// Class is a class in a game.
type Class struct {
	*schema.Class
	code     *Code
	types    map[protoreflect.FullName]protoreflect.MessageType
	defaults []byte
}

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

// Game is the classes of one side of a game. Any number of matches can share it.
type Game struct {
	table   *schema.Table
	classes []*Class // As in the table.
	byKey   map[any]*Class
	// mode may be nil. director is the class of the embedder's own actor.
	mode, controller, director *Class

	onServer error
	encoders sync.Pool
}

// NewGame returns the game of the given classes, or all that is wrong with them
// on either side.
func NewGame(defs []Def) (*Game, error) {
	g := &Game{byKey: map[any]*Class{}}
	g.encoders.New = func() any { return new(codec.Encoder) }
	var classes []*Class
	var faults []error
	for _, def := range defs {
		if def.code == nil {
			return nil, errors.New("a class is the zero value; get each from its generated function, such as HeroClass")
		}
		c, err := newClass(def.code)
		if err != nil {
			return nil, err
		}
		classes, g.byKey[def.code.Key] = append(classes, c), c
		faults = append(faults, g.assign(c), def.code.Check(c.Class, false))
		g.onServer = errors.Join(g.onServer, def.code.Check(c.Class, true))
	}
	var err error
	if g.controller == nil {
		g.controller, err = newClass(bareController())
		classes, faults = append(classes, g.controller), append(faults, err)
	}
	if g.director, err = newClass(bareController()); err != nil {
		return nil, err
	}
	g.director.Name, g.director.Kind, g.director.Defaults.Replicates = "(embedder)", troupepb.ActorOptions_GAME_MODE, false
	return g, errors.Join(append(faults, g.index(classes))...)
}

// assign notes a class that the runtime spawns by itself.
func (g *Game) assign(c *Class) error {
	var place **Class
	switch c.Kind {
	case troupepb.ActorOptions_GAME_MODE:
		place = &g.mode
	case troupepb.ActorOptions_CONTROLLER:
		place = &g.controller
	default:
		return nil
	}
	if *place != nil && (*place).Name != c.Name {
		return fmt.Errorf("%s and %s are both of kind %s; register only one", (*place).Name, c.Name, c.Kind)
	}
	*place = c
	return nil
}

func (g *Game) index(classes []*Class) (err error) {
	described := make([]*schema.Class, len(classes))
	for i, c := range classes {
		described[i] = c.Class
	}
	if g.table, err = schema.NewTable(described); err != nil {
		return err
	}
	g.classes = make([]*Class, len(classes))
	for _, c := range classes {
		g.classes[c.Index] = c
	}
	return nil
}

// Table returns the game's class table.
func (g *Game) Table() *schema.Table { return g.table }

// Class returns the game's class for an entry of its table.
func (g *Game) Class(c *schema.Class) *Class { return g.classes[c.Index] }

// Mode returns the class that is spawned when a match starts, or nil.
func (g *Game) Mode() *Class { return g.mode }

// Controller returns the class that is spawned for each player.
func (g *Game) Controller() *Class { return g.controller }

// Director returns the class of the actor in which an embedder's functions run.
func (g *Game) Director() *Class { return g.director }

// CheckServer returns what keeps the game's behaviours from running a server.
func (g *Game) CheckServer() error { return g.onServer }

func (g *Game) encoder() *codec.Encoder {
	e := g.encoders.Get().(*codec.Encoder)
	codec.Begin(e)
	return e
}

func (g *Game) classOf(c *schema.Class) *Class {
	if c == g.director.Class {
		return g.director
	}
	return g.Class(c)
}
