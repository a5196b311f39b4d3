package gen

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// class writes the types and functions that a game uses for one class.
type class struct {
	*file
	*schema.Class
	// name is that of the state's struct, and base that of what behaviours embed.
	name, base, ref, binding string
	// properties holds the declared fields, as in Class.Fields.
	properties []property
	// members is the names that a behaviour's methods cannot share.
	members  names
	handlers []handler
}

type property struct {
	*schema.Field
	code *protogen.Field
	// place is its index among the declared numbers, or among the blobs.
	place int
	num   bool
}

func newClass(f *file, described *schema.Class) *class {
	m := f.messages[described.Desc.FullName()]
	c := &class{file: f, Class: described, name: m.GoIdent.GoName, members: names{}}
	c.base = c.name + "Actor"
	if c.Component {
		c.base = c.name + "Component"
	}
	c.base, c.ref, c.binding = c.declare(c.base), c.declare(c.name+"Ref"), f.prefix+"_"+c.name
	for i := c.FirstDeclared(); i < len(c.Fields); i++ {
		p := property{Field: &c.Fields[i], code: m.Fields[c.Fields[i].Desc.Index()], place: i - c.Nums}
		if i < c.Nums {
			p.num, p.place = true, i-c.FirstDeclared()
		}
		c.properties = append(c.properties, p)
	}
	for name := range strings.FieldsSeq("State Args Ref Key Read Proto Remove SetReplicates SendInput " + c.base +
		" BeginPlay Tick EndPlay PostRepNotifies RoleChanged Undelivered IsRelevantFor PostTick " + ownHooks(described)) {
		c.members[name] = "Troupe itself"
	}
	return c
}

// ownHooks names the hooks that only some classes have, and this one does.
func ownHooks(c *schema.Class) string {
	if c.Predicted {
		return "Corrected"
	}
	if c.Component {
		return "ConnectionChanged SpectatorChanged"
	}
	return map[troupepb.ActorOptions_Kind]string{
		troupepb.ActorOptions_CONTROLLER:    "PawnChanged ConnectionChanged SpectatorChanged",
		troupepb.ActorOptions_PLAYER_STATE:  "ConnectionChanged SpectatorChanged",
		troupepb.ActorOptions_GAME_MODE:     "PreLogin PostLogin Logout ConnectionChanged SpectatorChanged HostDraining",
		troupepb.ActorOptions_GAME_INSTANCE: "LoadLevel PlacedDestroyed HostDraining",
	}[c.Kind]
}

func (c *class) declare(name string) string { return c.claim(c.taken, name, c.Desc) }

func (c *class) generate() {
	c.generateBase()
	c.generateRef()
	if c.Component {
		c.generateComponent()
	} else {
		c.generateActor()
	}
	c.generateQuestions()
	c.generateCalls()
	c.generateSwitches()
	c.generateView()
	c.generateHandlers()
	c.generateBinding()
}

func (c *class) generateBase() {
	behaviour, constructor := c.declare(c.name+"Behaviour"), c.declare(c.name+"Class")
	c.printf("\n// %s is what a behaviour of %s embeds.\ntype %[1]s struct {", c.base, c.name)
	c.printf("// State holds the properties. On the server, what is assigned to it replicates.\nState %s", c.name)
	if c.SpawnArgs != nil {
		c.printf("// Args is what the actor was spawned with. On a client's copy it is empty.\nArgs *%s", c.typeName(c.SpawnArgs))
	}
	c.printf("self impl.Self\n}")
	c.printf("\n// %s is a pointer to a struct that embeds %s.\ntype %[1]s interface{ base%[3]s() *%[2]s }", behaviour, c.base, c.name)
	c.printf("\nfunc (b *%s) base%s() *%[1]s { return b }", c.base, c.name)
	c.printf("\nfunc (b *%s) target() impl.Target { return impl.Own(&%s, b.self) }", c.base, c.binding)
	c.printf("\n// %s joins the class to a behaviour, for NewGame. construct returns a new one each time.", constructor)
	c.printf("func %s[B %s](construct func() B) actors.Class {", constructor, behaviour)
	c.printf("return impl.NewClass(&%s, construct, func(behaviour B, self impl.Self, args actors.Message) actors.Message {", c.binding)
	c.printf("b := behaviour.base%s()\nb.self = self", c.name)
	if c.SpawnArgs != nil {
		c.printf("b.Args = args.(*%s)", c.typeName(c.SpawnArgs))
	}
	c.printf("return &b.State\n})\n}")
}

func (c *class) generateRef() {
	if c.Component {
		c.printf("\n// %s refers to the %s with a key on an actor.\ntype %[1]s struct {\nactors.Ref\nKey uint32\n}", c.ref, c.name)
		c.printf("\nfunc (r %s) target() impl.Target { return impl.Target{Binding: &%s, Actor: r.Ref, Key: r.Key} }", c.ref, c.binding)
		return
	}
	c.printf("\n// %s refers to a %s.\ntype %[1]s struct{ actors.Ref }", c.ref, c.name)
	c.printf("\nfunc (r %s) target() impl.Target { return impl.Target{Binding: &%s, Actor: r.Ref} }", c.ref, c.binding)
}

func (c *class) generateActor() {
	if c.Spawnable() {
		parameter, args := "", "nil"
		if c.SpawnArgs != nil {
			parameter, args = "args *"+c.typeName(c.SpawnArgs)+", ", "args"
		}
		spawn := c.declare("Spawn" + c.name)
		c.printf("\n// %s spawns a %s, which begins in the next round. init, if not nil, sets its first state.", spawn, c.name)
		c.printf("func %s(ctx *actors.Context, %sinit func(state *%s), options ...actors.SpawnOption) %s {", spawn, parameter, c.name, c.ref)
		c.printf("return %s{impl.Spawn(ctx, &%s, %s, init, options)}\n}", c.ref, c.binding, args)
	}
	as, all := c.declare("As"+c.name), c.declare("All"+c.name)
	c.printf("\n// %s returns a typed reference, and whether the actor is a %s that is alive on this side.", as, c.name)
	c.printf("func %s(ctx *actors.Context, actor actors.Ref) (%s, bool) {\nreturn %[2]s{actor}, impl.Is(ctx, &%s, actor)\n}", as, c.ref, c.binding)
	c.printf("\n// %s returns each %s that this side can read, by id.", all, c.name)
	c.printf("func %s(ctx *actors.Context) []%s { return impl.All[%[2]s](ctx, &%s) }", all, c.ref, c.binding)
	if !c.Placeless() {
		nearby := c.declare("Nearby" + c.name)
		c.printf("\n// %s returns each %s within radius of a point, nearest first.", nearby, c.name)
		c.printf("func %s(ctx *actors.Context, point actors.Vec3, radius float64) []%s {\nreturn impl.Nearby[%[2]s](ctx, &%s, point, radius)\n}", nearby, c.ref, c.binding)
	}
	for _, m := range c.Components {
		id := c.messages[m.FullName()].GoIdent
		beside := func(suffix string) string { return c.qualify(id.GoImportPath.Ident(id.GoName + suffix)) }
		name := c.claim(c.members, id.GoName, c.Desc)
		c.printf("\n// %s returns the actor's %[1]s, or nil if this side lacks it.", name)
		c.printf("func (b *%s) %s(ctx *actors.Context) *%s { return %s(ctx, 0) }", c.base, name, beside("Component"), beside("Of"))
		c.printf("\n// %s refers to the actor's %[1]s.\nfunc (r %s) %[1]s() %[3]s { return %[3]s{Ref: r.Ref} }", name, c.ref, beside("Ref"))
	}
	if c.Input != nil {
		c.stubs("SendInput sends this tick's input, from the client or the bot that controls the actor.",
			c.sprintf("SendInput(ctx *actors.Context, input *%s) error", c.typeName(c.Input)), c.sprintf("return impl.SendInput(ctx, RECEIVER.target(), input)"))
	}
}

func (c *class) generateQuestions() {
	for _, q := range c.Answers {
		ask := c.claim(c.members, "Ask"+c.messages[q.Ask.FullName()].GoIdent.GoName, c.Desc)
		c.printf("\n// %s sends a copy of a question. then, if not nil, gets exactly one reply or error.", ask)
		c.printf("func (r %s) %s(ctx *actors.Context, question *%s, then func(ctx *actors.Context, reply *%s, err error)) {", c.ref, ask, c.typeName(q.Ask), c.typeName(q.Reply))
		c.printf("impl.Ask(ctx, r.target(), question, then)\n}")
	}
}

func (c *class) generateComponent() {
	add, of := c.declare("Add"+c.name), c.declare(c.name+"Of")
	c.printf("\n// %s adds a %s to the running actor, and begins it. The key tells it from others of\n// its class. init, if not nil, sets its first state.", add, c.name)
	c.printf("func %s(ctx *actors.Context, key uint32, init func(state *%s)) (*%s, error) {", add, c.name, c.base)
	c.printf("b, err := impl.Add[%sBehaviour](ctx, &%s, key, init)\nif err != nil {\nreturn nil, err\n}\nreturn b.base%[1]s(), nil\n}", c.name, c.binding)
	c.printf("\n// %s returns the running actor's %s with a key, or nil.\nfunc %[1]s(ctx *actors.Context, key uint32) *%[3]s {", of, c.name, c.base)
	c.printf("if b, ok := actors.Component[%sBehaviour](ctx, key); ok {\nreturn b.base%[1]s()\n}\nreturn nil\n}", c.name)
	c.printf("\n// Key returns the key with which the component was added.\nfunc (b *%s) Key() uint32 { return b.target().Key }", c.base)
	c.printf("\n// Remove ends the component.\nfunc (b *%s) Remove(ctx *actors.Context) error { return impl.Remove(ctx, b.self) }", c.base)
	c.printf("\n// SetReplicates switches the component's replication. Turned off, it leaves the clients.")
	c.printf("func (b *%s) SetReplicates(ctx *actors.Context, on bool) error { return impl.SetReplicates(ctx, b.self, on) }", c.base)
}

// stubs writes one method on both the behaviour's base and the reference.
func (c *class) stubs(doc, signature, body string) {
	for _, receiver := range [][2]string{{"b", "*" + c.base}, {"r", c.ref}} {
		c.printf("\n// %s\nfunc (%s %s) %s {\n%s\n}", doc, receiver[0], receiver[1], signature, strings.Replace(body, "RECEIVER", receiver[0], 1))
	}
}

// method returns the Go name of a call.
func (c *class) method(call *schema.Call) string {
	return c.source.Services[call.Desc.Parent().Index()].Methods[call.Desc.Index()].GoName
}

// parameter returns the declaration of a message parameter, which is empty for None.
func (c *class) parameter(name string, m protoreflect.MessageDescriptor) string {
	if schema.IsNone(m) {
		return ""
	}
	return fmt.Sprintf(", %s *%s", name, c.typeName(m))
}

func (c *class) generateCalls() {
	for _, call := range c.Calls {
		name, args := c.claim(c.members, c.method(call), call.Desc), "args"
		if schema.IsNone(call.Desc.Input()) {
			args = c.sprintf("impl.None()")
		}
		doc := fmt.Sprintf("%s makes the call: %s.", name, call.Kind())
		head := c.sprintf("%s(ctx *actors.Context%s", name, c.parameter("args", call.Desc.Input()))
		if call.Replies {
			c.stubs(doc+" then, if not nil, gets exactly one reply or error.",
				c.sprintf("%s, then func(ctx *actors.Context, reply *%s, err error))", head, c.typeName(call.Desc.Output())),
				c.sprintf("impl.CallWithReply(ctx, RECEIVER.target(), %d, %s, then)", call.Index, args))
		} else {
			c.stubs(doc, head+") error", c.sprintf("return impl.Call(ctx, RECEIVER.target(), %d, %s)", call.Index, args))
		}
	}
}

// generateSwitches writes the methods by which the server says who sees a property.
func (c *class) generateSwitches() {
	for _, p := range c.properties {
		switch p.Condition {
		case troupepb.PropOptions_CUSTOM:
			name := c.claim(c.members, "Set"+p.code.GoName+"Replicates", p.Desc)
			c.printf("\n// %s says whether clients get %s. At first they do.\nfunc (b *%s) %[1]s(ctx *actors.Context, on bool) error {", name, p.Name, c.base)
			c.printf("return impl.SetCustom(ctx, b.self, %q, %d, on)\n}", name, p.Number)
		case troupepb.PropOptions_AUDIENCE:
			name := c.claim(c.members, "Set"+p.code.GoName+"Audience", p.Desc)
			c.printf("\n// %s says who gets %s. At first nobody does.\nfunc (b *%s) %[1]s(ctx *actors.Context, to actors.Audience) error {", name, p.Name, c.base)
			c.printf("return impl.SetAudience(ctx, b.self, %q, %d, to)\n}", name, p.Number)
		}
	}
}

func (c *class) generateView() {
	view := c.declare(c.name + "View")
	c.printf("\n// %s is a read-only copy of a %s.\ntype %[1]s struct {\nactors.View\nnums [%[3]d]int64\nblobs impl.Blobs\n}", view, c.name, c.Nums-c.FirstDeclared())
	c.printf("\n// Read returns the %s as Context.Read finds it, or false.\nfunc (r %s) Read(ctx *actors.Context) (%s, bool) {", c.name, c.ref, view)
	c.printf("view, nums, blobs, ok := impl.Read(ctx, r.target())\nv := %s{View: view, blobs: blobs}\ncopy(v.nums[:], nums)\nreturn v, ok\n}", view)
	for _, p := range c.properties {
		c.printf("\n// Get%s returns the property %s.\nfunc (v %s) Get%[1]s() %[4]s {", p.code.GoName, p.Name, view, c.goType(p.code))
		if p.num {
			c.printf("return %s\n}", c.fromNum(p.code, fmt.Sprintf("v.nums[%d]", p.place)))
		} else {
			c.printf("var m %s\nv.blobs.Decode(%d, &m)\nreturn m.Get%s()\n}", c.name, p.place, p.code.GoName)
		}
		if !p.num && p.Desc.HasPresence() {
			c.printf("\n// Has%s reports whether the property %s is set.\nfunc (v %s) Has%[1]s() bool { return v.blobs.Has(%[4]d) }", p.code.GoName, p.Name, view, p.place)
		}
	}
}
