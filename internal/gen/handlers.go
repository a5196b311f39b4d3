package gen

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// handler is a method that a behaviour may have.
type handler struct {
	// table is the function of the binding that runs it, and label its case there.
	table, label string
	// contract is the interface that holds the method.
	contract, method string
	// arguments follows ctx in the call.
	arguments string
	source    protoreflect.Descriptor
	required  bool
}

// handler writes a handler's interface.
func (c *class) handler(h handler, doc, parameters, result string) {
	c.claim(c.members, h.method, h.source)
	h.contract = c.binding + "_" + h.method
	c.printf("\ntype %s interface {\n// %s %s.\n%[2]s(ctx *actors.Context%[4]s) %s\n}", h.contract, h.method, doc, parameters, result)
	c.handlers = append(c.handlers, h)
}

// argument returns how the message m is passed to a handler.
func (c *class) argument(m protoreflect.MessageDescriptor) string {
	if schema.IsNone(m) {
		return ""
	}
	return ", m.(*" + c.typeName(m) + ")"
}

// reply returns the parameter and the argument for a reply.
func (c *class) reply(m protoreflect.MessageDescriptor) (parameter, argument string) {
	t := c.sprintf("actors.Reply[*%s]", c.typeName(m))
	return ", reply " + t, ", " + t + "(reply)"
}

func (c *class) generateHandlers() {
	for _, call := range c.Calls {
		input, name := call.Desc.Input(), c.method(call)
		h := handler{table: "Call", label: fmt.Sprint(call.Index), method: "On" + name, arguments: c.argument(input), source: call.Desc}
		h.required = call.To == troupepb.CallOptions_SERVER
		parameters := c.parameter("args", input)
		if call.Validate {
			v := h
			v.table, v.method = "Validate", "Validate"+name
			c.handler(v, "checks a client's "+name+". An error disconnects that client", parameters, "error")
		}
		if call.Replies {
			parameter, argument := c.reply(call.Desc.Output())
			parameters, h.arguments = parameters+parameter, h.arguments+argument
		}
		c.handler(h, "runs the call "+name, parameters, "")
	}
	for _, p := range c.properties {
		if p.Notify != troupepb.PropOptions_NOBODY {
			h := handler{table: "OnRep", label: fmt.Sprint(p.Number), method: "OnRep" + p.code.GoName, source: p.Desc}
			h.arguments = fmt.Sprintf(", m.(*%s).Get%s()", c.name, p.code.GoName)
			c.handler(h, "is told when "+p.Name+" changes", ", old "+c.goType(p.code), "")
		}
	}
	receiver := func(verb string, m protoreflect.MessageDescriptor) handler {
		name := c.messages[m.FullName()].GoIdent.GoName
		return handler{table: "Receive", label: "*" + c.typeName(m), method: verb + name, arguments: c.argument(m), source: c.Desc, required: true}
	}
	for _, m := range c.Receives {
		c.handler(receiver("Receive", m), "takes the message "+string(m.Name()), c.parameter("message", m), "")
	}
	for _, q := range c.Answers {
		h := receiver("Answer", q.Ask)
		parameter, argument := c.reply(q.Reply)
		h.arguments += argument
		c.handler(h, "answers the question "+string(q.Ask.Name()), c.parameter("question", q.Ask)+parameter, "")
	}
	if c.Input != nil {
		h := handler{table: "Input", method: "OnInput", arguments: c.argument(c.Input), source: c.Desc, required: true}
		doc := "takes its player's input for a tick, before Tick"
		if c.Predicted {
			h.method, doc = "Step", "advances the pawn by one tick, after Tick. With no input the message is empty"
		}
		c.handler(h, doc+". It must not keep the message", c.parameter("input", c.Input), "")
	}
}

// generateDispatch writes the functions of the binding that run handlers.
func (c *class) generateDispatch() {
	for _, t := range []struct{ table, signature, selector, run, otherwise string }{
		{"Call", "index int, m actors.Message, reply impl.Pending) bool", "index", "%s\nreturn true", "return false"},
		{"Validate", "index int, m actors.Message) error", "index", "return %s", "return nil"},
		{"OnRep", "number int32, m actors.Message)", "number", "%s", ""},
		{"Receive", "m actors.Message, reply impl.Pending) bool", "m.(type)", "%s\nreturn true", "return false"},
		{"Input", "m actors.Message)", "", "%s", ""},
	} {
		handlers := slices.DeleteFunc(slices.Clone(c.handlers), func(h handler) bool { return h.table != t.table })
		if len(handlers) == 0 {
			continue
		}
		c.printf("%s: func(b any, ctx *actors.Context, "+t.signature+" {", t.table)
		run := func(h handler) {
			c.printf("if h, ok := b.(%s); ok {\n%s\n}", h.contract, fmt.Sprintf(t.run, "h."+h.method+"(ctx"+h.arguments+")"))
		}
		if t.selector == "" { // There is only one.
			run(handlers[0])
		} else {
			c.printf("switch %s {", t.selector)
			for _, h := range handlers {
				c.printf("case %s:", h.label)
				run(h)
			}
			c.printf("}")
		}
		if t.otherwise != "" {
			c.printf("%s", t.otherwise)
		}
		c.printf("},")
	}
}
