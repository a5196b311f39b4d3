package ts

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// baseOf returns the client's class that the behaviours of a class extend.
func baseOf(m protoreflect.MessageDescriptor) string {
	if proto.HasExtension(m.Options(), troupepb.E_Component) {
		return "Component"
	}
	return "Actor"
}

// classes writes the classes that a client can have, and the list of them.
func (f *file) classes(all []*schema.Class) {
	var plain []string
	for _, c := range all {
		if c.Kind != troupepb.ActorOptions_GAME_MODE {
			(&class{file: f, Class: c, taken: newScope(members)}).generate()
			plain = append(plain, fmt.Sprintf("  %s(() => new %s()),\n", f.refer(c.Desc, "Class"), f.refer(c.Desc, baseOf(c.Desc))))
		}
	}
	if len(plain) > 0 {
		f.printf("\n/** This file's classes, with behaviours that only hold their state, for newGame. */")
		f.printf("export const classes: readonly $impl.Class[] = [\n%s];", strings.Join(plain, ""))
	}
}

// class is the base class of one class's behaviours, as it is being written.
type class struct {
	*file
	*schema.Class
	taken scope
	// calls and notifies are the entries of its description.
	calls, notifies []string
}

func (c *class) generate() {
	base := baseOf(c.Desc)
	name := c.refer(c.Desc, base)
	c.printf("")
	c.comment("", c.Desc, "A behaviour of "+string(c.Desc.Name())+" extends this class.")
	c.printf("export class %s extends $impl.%s<%s> {", name, base, c.refer(c.Desc, ""))
	for _, call := range c.Calls {
		c.call(call)
	}
	for _, i := range c.ByNumber {
		c.notify(c.Fields[i])
	}
	c.input()
	for _, m := range c.Components {
		component := c.refer(m, "Component")
		c.printf("  /** Its %s, unless that is removed or does not replicate. */", m.Name())
		c.printf("  get %s(): %s | undefined {\n    return this.ctx.component(%[2]s);\n  }", c.taken.claim(lowerCamel(m.Name())), component)
	}
	c.printf("  static readonly schema: $impl.ClassSchema = new $impl.ClassSchema(%s, {", c.refer(c.Desc, ""))
	for _, entry := range c.description() {
		c.printf("    %s,", entry)
	}
	c.printf("  });\n}")
	c.printf("\n/** Joins the class to a behaviour, for newGame. construct returns a new one each time. */")
	c.printf("export function %s(construct: () => %s): $impl.Class {\n  return new $impl.Class(%[2]s.schema, construct);\n}", c.refer(c.Desc, "Class"), name)
}

func (c *class) call(call *schema.Call) {
	stub, handler := c.taken.claim(lowerCamel(call.Desc.Name())), c.taken.claim("on"+upperCamel(call.Desc.Name()))
	args := c.messageName(call.Desc.Input())
	spec := []string{"name: " + quote(call.Name), "handler: " + quote(handler), "to: " + quote(call.To.String()), "args: " + args}
	var given, taken, passed string
	if passed = "{}"; !schema.IsNone(call.Desc.Input()) {
		given, taken, passed = "args: $impl.Init<"+args+">", ", args: "+args, "args"
	}
	doc, result := "Makes the call: "+call.Kind()+".", "void"
	c.comment("  ", call.Desc, doc)
	if call.Replies {
		reply := c.messageName(call.Desc.Output())
		spec, result = append(spec, "reply: "+reply), "$impl.Init<"+reply+">"
		promise, more := c.global("Promise")+"<"+reply+">", strings.TrimPrefix(given+", ", ", ")
		c.printf("  %s(%s): %s;", stub, given, promise)
		c.printf("  /** As above, but the answer comes in its place among the actor's calls. */")
		c.printf("  %s(%sthen: $impl.Answered<%s>): undefined;", stub, more, reply)
		c.printf("  %s(%sthen?: $impl.Answered<%s>): %s | undefined {\n    return $impl.ask(this, %d, %s, then);\n  }", stub, more, reply, promise, call.Index, passed)
	} else {
		c.printf("  %s(%s): $impl.TroupeError | undefined {\n    return $impl.call(this, %d, %s);\n  }", stub, given, call.Index, passed)
	}
	where := ""
	if call.FromClients() {
		where = ", if this client has authority over the actor"
	}
	c.printf("  /** Runs the call %s%s. */\n  %s?(ctx: $impl.Context%s): %s;", call.Name, where, handler, taken, result)
	spec = append(spec, flags(flag{"reliable", call.Reliable}, flag{"ordered", call.Ordered}, flag{"queued", call.Queued}, flag{"anyClient", call.AnyClient})...)
	c.calls = append(c.calls, "      { "+strings.Join(spec, ", ")+" },\n")
}

func (c *class) notify(p schema.Field) {
	if p.Notify == troupepb.PropOptions_NOBODY {
		return
	}
	handler := c.taken.claim("onRep" + upperCamel(p.Desc.Name()))
	c.printf("  /** Is told when %s changes. */\n  %s?(ctx: $impl.Context, old: %s): void;", p.Name, handler, c.fieldType(p.Desc))
	c.notifies = append(c.notifies, fmt.Sprintf("%d: %s", p.Number, quote(handler)))
}

func (c *class) input() {
	if c.Input == nil {
		return
	}
	input := c.messageName(c.Input)
	c.printf("  /** Gives this tick's input to an actor that the client controls. Call it from a tick hook. */")
	c.printf("  sendInput(input: $impl.Init<%s>): $impl.TroupeError | undefined {\n    return $impl.sendInput(this, input);\n  }", input)
	if c.Predicted {
		c.printf("  /** Advances the pawn by one tick, as the server's Step does. Without it the pawn is not predicted. */")
		c.printf("  step?(ctx: $impl.Context, input: %s): void;", input)
	}
}

func (c *class) description() []string {
	spec := []string{`kind: "COMPONENT"`}
	if !c.Component {
		steps := []string{stepOf(c.Fields[schema.X].Step), stepOf(c.Fields[schema.Yaw].Step), stepOf(c.Fields[schema.VelocityX].Step)}
		spec = []string{"kind: " + quote(c.Kind.String()), "steps: [" + strings.Join(steps, ", ") + "]"}
	}
	spec = append(spec, flags(flag{"replicates", c.Defaults.Replicates}, flag{"predicted", c.Predicted}, flag{"delayEvents", c.DelayEvents})...)
	add := func(on bool, key string, value any) {
		if on {
			spec = append(spec, fmt.Sprint(key, ": ", value))
		}
	}
	add(c.Defaults.Frequency != 0, "updateFrequency", c.Defaults.Frequency)
	add(c.Lifespan != 0, "lifespan", c.Lifespan)
	if c.Input != nil {
		add(true, "input", c.messageName(c.Input))
	}
	var components []string
	for _, m := range c.Components {
		components = append(components, quote(string(m.FullName())))
	}
	add(len(components) > 0, "components", "["+strings.Join(components, ", ")+"]")
	add(len(c.notifies) > 0, "notify", "{ "+strings.Join(c.notifies, ", ")+" }")
	add(len(c.calls) > 0, "calls", "[\n"+strings.Join(c.calls, "")+"    ]")
	return spec
}
