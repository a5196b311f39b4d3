package gen

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/internal/schema"
)

// encoder returns the name of the function that encodes a message.
func (f *file) encoder(d protoreflect.MessageDescriptor) string {
	if _, ok := f.encoders[d.FullName()]; !ok {
		m := f.messages[d.FullName()]
		f.encoders[d.FullName()] = fmt.Sprintf("%s_encode%d%s", f.prefix, len(f.encoders), m.GoIdent.GoName)
		f.toEncode = append(f.toEncode, m)
	}
	return f.encoders[d.FullName()]
}

// step returns the name of a field's step, or "" if it has none.
func (f *file) step(d protoreflect.FieldDescriptor) string {
	step, _ := schema.StepOf(d) // The schema has been checked.
	if step.Size == 0 {
		return ""
	}
	if !slices.Contains(f.steps, step) {
		f.steps = append(f.steps, step)
	}
	return fmt.Sprintf("%s_steps[%d]", f.prefix, slices.Index(f.steps, step))
}

func (f *file) generateEncoders() {
	for i := 0; i < len(f.toEncode); i++ {
		m := f.toEncode[i]
		f.printf("\nfunc %s(m *%s, e *impl.Encoder) {", f.encoder(m.Desc), f.typeName(m.Desc))
		if len(m.Fields) > 0 {
			f.printf("if m == nil {\nreturn\n}")
		}
		for _, field := range slices.SortedFunc(slices.Values(m.Fields), func(a, b *protogen.Field) int { return cmp.Compare(a.Desc.Number(), b.Desc.Number()) }) {
			f.encodeField(field)
		}
		f.printf("}")
	}
	if len(f.steps) > 0 {
		f.printf("\nvar %s_steps = [...]impl.Step{", f.prefix)
		for _, s := range f.steps {
			f.printf("{Size: %v, Per: %v, Min: %v, Max: %v, Wrap: %d},", s.Size, s.Per, s.Min, s.Max, s.Wrap)
		}
		f.printf("}")
	}
}

func inOneof(field *protogen.Field) bool {
	return field.Oneof != nil && !field.Oneof.Desc.IsSynthetic()
}

// encodeField writes the statement that encodes one field of m to e.
func (f *file) encodeField(field *protogen.Field) {
	d, value := field.Desc, "m."+field.GoName
	number, step := int(d.Number()), f.step(d)
	switch {
	case d.IsMap():
		keys := "Keys"
		if d.MapKey().Kind() == protoreflect.BoolKind {
			keys = "BoolKeys"
		}
		f.printf("for _, k := range impl.%s(%s, make([]%s, 0, 16)) {", keys, value, f.goType(field.Message.Fields[0]))
		f.printf("if entry, ok := e.Open(%d); ok {", number)
		f.encodeValue(d.MapKey(), 1, "k", "")
		f.encodeValue(d.MapValue(), 2, value+"[k]", step)
		f.printf("e.Close(entry)\n}")
	case d.IsList():
		f.printf("for _, v := range %s {", value)
		f.encodeValue(d, number, "v", step)
	case inOneof(field):
		f.printf("if v, ok := m.%s.(*%s); ok && v != nil {", field.Oneof.GoName, f.qualify(field.GoIdent))
		f.encodeValue(d, number, "v."+field.GoName, step)
	case d.HasPresence():
		f.printf("if %s != nil {", value)
		f.encodeValue(d, number, "m.Get"+field.GoName+"()", step)
	case step != "":
		f.printf("if v := %s(e.Snap(float64(%s), &%s)); v != 0 {", f.goType(field), value, step)
		f.encodeValue(d, number, "v", "")
	default:
		if kind := d.Kind(); kind == protoreflect.StringKind || kind == protoreflect.BytesKind {
			f.printf("if len(%s) != 0 {", value)
		} else {
			f.printf("if %s != 0 {", f.toNum(d, value))
		}
		f.encodeValue(d, number, value, "")
	}
	f.printf("}")
}

func (f *file) encodeValue(d protoreflect.FieldDescriptor, number int, value, step string) {
	if step != "" {
		value = fmt.Sprintf("e.Snap(float64(%s), &%s)", value, step)
	}
	call := func(method, conversion string) {
		if conversion != "" {
			value = conversion + "(" + value + ")"
		}
		f.printf("e.%s(%d, %s)", method, number, value)
	}
	switch d.Kind() {
	case protoreflect.MessageKind:
		f.printf("if mark, ok := e.Open(%d); ok {\n%s(%s, e)\ne.Close(mark)\n}", number, f.encoder(d.Message()), value)
	case protoreflect.StringKind:
		call("String", "")
	case protoreflect.BytesKind:
		call("Bytes", "")
	case protoreflect.BoolKind:
		call("Bool", "")
	case protoreflect.FloatKind:
		call("Float", "float32")
	case protoreflect.DoubleKind:
		call("Double", "")
	case protoreflect.Sint32Kind, protoreflect.Sint64Kind:
		call("Zigzag", "int64")
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind:
		call("Fixed32", "uint32")
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind:
		call("Fixed64", "uint64")
	default:
		call("Varint", "uint64")
	}
}

// toNum returns the expression for the number that stands for a value with no step.
func (f *file) toNum(d protoreflect.FieldDescriptor, value string) string {
	switch d.Kind() {
	case protoreflect.BoolKind:
		return f.sprintf("impl.FromBool(%s)", value)
	case protoreflect.FloatKind:
		return f.sprintf("impl.FromFloat(%s)", value)
	case protoreflect.DoubleKind:
		return f.sprintf("impl.FromDouble(%s)", value)
	case protoreflect.MessageKind:
		return "int64(" + value + ".GetId())"
	}
	return "int64(" + value + ")"
}

// fromNum returns the expression for the value that a number stands for.
func (f *file) fromNum(field *protogen.Field, num string) string {
	if step := f.step(field.Desc); step != "" {
		return fmt.Sprintf("%s(%s.Value(%s))", f.goType(field), step, num)
	}
	switch field.Desc.Kind() {
	case protoreflect.BoolKind:
		return num + " != 0"
	case protoreflect.FloatKind:
		return f.sprintf("impl.ToFloat(%s)", num)
	case protoreflect.DoubleKind:
		return f.sprintf("impl.ToDouble(%s)", num)
	case protoreflect.MessageKind:
		return f.sprintf("actors.Ref(%s).Proto()", num)
	}
	return f.goType(field) + "(" + num + ")"
}

// goType returns the type of a field's getter.
func (f *file) goType(field *protogen.Field) string {
	if field.Desc.IsMap() {
		return "map[" + f.goType(field.Message.Fields[0]) + "]" + f.goType(field.Message.Fields[1])
	}
	list := ""
	if field.Desc.IsList() {
		list = "[]"
	}
	switch kind := field.Desc.Kind(); kind {
	case protoreflect.MessageKind:
		return list + "*" + f.typeName(field.Message.Desc)
	case protoreflect.EnumKind:
		return list + f.qualify(field.Enum.GoIdent)
	case protoreflect.BytesKind:
		return list + "[]byte"
	case protoreflect.FloatKind:
		return list + "float32"
	case protoreflect.DoubleKind:
		return list + "float64"
	case protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		return list + "int32"
	case protoreflect.Sint64Kind, protoreflect.Sfixed64Kind:
		return list + "int64"
	case protoreflect.Fixed32Kind:
		return list + "uint32"
	case protoreflect.Fixed64Kind:
		return list + "uint64"
	default:
		return list + kind.String()
	}
}
