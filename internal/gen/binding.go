package gen

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// generateBinding writes what the runtime calls.
func (c *class) generateBinding() {
	var sent []protoreflect.MessageDescriptor // What crosses the network, besides the state.
	add := func(m protoreflect.MessageDescriptor) {
		if m != nil && !slices.ContainsFunc(sent, func(o protoreflect.MessageDescriptor) bool { return o.FullName() == m.FullName() }) {
			sent = append(sent, m)
		}
	}
	for _, call := range c.Calls {
		if add(call.Desc.Input()); call.Replies {
			add(call.Desc.Output())
		}
	}
	add(c.Input)

	c.printf("\nvar %s = impl.Binding{\nName: %q,\nBase: (*%s)(nil),\nMessages: []actors.Message{", c.binding, c.Name, c.base)
	for _, m := range slices.Concat([]protoreflect.MessageDescriptor{c.Desc}, sent, []protoreflect.MessageDescriptor{c.SpawnArgs}) {
		if m != nil {
			c.printf("(*%s)(nil),", c.typeName(m))
		}
	}
	c.printf("},\nHandlers: []impl.Handler{")
	for _, h := range c.handlers {
		c.printf("{Interface: (*%s)(nil), Source: %q, Required: %t},", h.contract, line(h.source), h.required)
	}
	c.printf("},")
	c.generateNums()
	c.generateBlobs()
	if len(sent) > 0 {
		c.printf("Encode: func(m actors.Message, e *impl.Encoder) {\nswitch m := m.(type) {")
		for _, m := range sent {
			c.printf("case *%s:\n%s(m, e)", c.typeName(m), c.encoder(m))
		}
		c.printf("}\n},")
	}
	c.generateDispatch()
	c.printf("}")
}

func (c *class) generateNums() {
	nums := c.properties[:c.Nums-c.FirstDeclared()]
	if len(nums) == 0 {
		c.printf("Nums: func(actors.Message, []int64, *impl.Encoder) {},")
		return
	}
	c.printf("Nums: func(state actors.Message, out []int64, e *impl.Encoder) {\nm := state.(*%s)", c.name)
	for _, p := range nums {
		if step := c.step(p.Desc); step != "" {
			c.printf("e.Quantise(&out[%d], %d, float64(m.%s), &%s)", p.place, p.Number, p.code.GoName, step)
		} else {
			c.printf("out[%d] = %s", p.place, c.toNum(p.Desc, "m."+p.code.GoName))
		}
	}
	c.printf("},\nSetNum: func(state actors.Message, number int32, v int64) {\nswitch m := state.(*%s); number {", c.name)
	for _, p := range nums {
		c.printf("case %d:\nm.%s = %s", p.Number, p.code.GoName, c.fromNum(p.code, "v"))
	}
	c.printf("}\n},")
}

func (c *class) generateBlobs() {
	if blobs := c.properties[c.Nums-c.FirstDeclared():]; len(blobs) > 0 {
		c.printf("Blob: func(state actors.Message, number int32, e *impl.Encoder) {\nswitch m := state.(*%s); number {", c.name)
		for _, p := range blobs {
			c.printf("case %d:", p.Number)
			c.encodeField(p.code)
		}
		c.printf("}\n},")
	}
	if len(c.properties) == 0 {
		return
	}
	c.printf("Move: func(to, from actors.Message, number int32) {\nvar zero %s\nswitch t, f := to.(*%[1]s), from.(*%[1]s); number {", c.name)
	for _, p := range c.properties {
		c.printf("case %d:", p.Number)
		if inOneof(p.code) {
			c.printf("if _, ok := f.%s.(*%s); ok {\nt.%[1]s, f.%[1]s = f.%[1]s, zero.%[1]s\n}", p.code.Oneof.GoName, p.code.GoIdent.GoName)
		} else {
			c.printf("t.%s, f.%[1]s = f.%[1]s, zero.%[1]s", p.code.GoName)
		}
	}
	c.printf("}\n},")
}
