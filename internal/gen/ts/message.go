package ts

import (
	"encoding/base64"
	"fmt"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

func (f *file) enum(d protoreflect.EnumDescriptor) {
	name, taken := f.refer(d, ""), newScope("__proto__")
	f.printf("")
	f.comment("", d)
	f.printf("export const %s = {", name)
	for i := range d.Values().Len() {
		v := d.Values().Get(i)
		f.comment("  ", v)
		f.printf("  %s: %d,", taken.claim(string(v.Name())), v.Number())
	}
	f.printf("} as const;\nexport type %s = (typeof %[1]s)[keyof typeof %[1]s];", name)
}

// message writes a message's type and its description. class may be nil.
func (f *file) message(d protoreflect.MessageDescriptor, class *schema.Class) {
	name, taken := f.refer(d, ""), newScope(inherited)
	var specs []string
	f.printf("")
	f.comment("", d)
	f.printf("export interface %s {", name)
	for _, field := range schema.SortedFields(d) {
		key := taken.claim(lowerCamel(field.Name()))
		f.comment("  ", field)
		if mayBeUnset(field) {
			f.printf("  %s?: %s;", key, f.fieldType(field))
		} else {
			f.printf("  %s: %s;", key, f.fieldType(field))
		}
		spec := f.describe(field, key)
		if class != nil {
			spec = append(spec, property(class, field)...)
		}
		specs = append(specs, "  { "+strings.Join(spec, ", ")+" },\n")
	}
	f.printf("}\nexport const %s: $impl.MessageType<%[1]s> = /* @__PURE__ */ new $impl.MessageType(%s, () => [\n%s]);", name, quote(string(d.FullName())), strings.Join(specs, ""))
}

// optional is as in a class table.
func optional(d protoreflect.FieldDescriptor) bool {
	return d.HasPresence() && d.Message() == nil || d.ContainingOneof() != nil
}

// mayBeUnset reports whether a field can be undefined. A plain reference is 0 instead.
func mayBeUnset(d protoreflect.FieldDescriptor) bool {
	return optional(d) || d.HasPresence() && !isRef(d.Message())
}

func (f *file) fieldType(d protoreflect.FieldDescriptor) string {
	switch {
	case d.IsMap():
		return fmt.Sprintf("%s<%s, %s>", f.global("Map"), f.elementType(d.MapKey()), f.elementType(d.MapValue()))
	case d.IsList():
		return f.elementType(d) + "[]"
	case mayBeUnset(d):
		return f.elementType(d) + " | undefined"
	}
	return f.elementType(d)
}

func (f *file) elementType(d protoreflect.FieldDescriptor) string {
	switch kind := d.Kind(); {
	case d.Message() != nil:
		return f.messageName(d.Message())
	case d.Enum() != nil:
		return f.refer(d.Enum(), "")
	case kind == protoreflect.BoolKind:
		return "boolean"
	case kind == protoreflect.StringKind:
		return "string"
	case kind == protoreflect.BytesKind:
		return f.global("Uint8Array")
	case strings.HasSuffix(kind.String(), "64"):
		return "bigint"
	}
	return "number"
}

// messageName names both a message's type and its description.
func (f *file) messageName(m protoreflect.MessageDescriptor) string {
	if isRef(m) {
		return "$impl.Ref"
	}
	return f.refer(m, "")
}

// describe returns the entries of a field's description.
func (f *file) describe(d protoreflect.FieldDescriptor, key string) []string {
	element := schema.Element(d)
	spec := []string{fmt.Sprint("number: ", d.Number()), "key: " + quote(key)}
	if key != string(d.Name()) {
		spec = append(spec, "name: "+quote(string(d.Name())))
	}
	if element.Message() != nil {
		spec = append(spec, "type: "+f.messageName(element.Message()))
	} else {
		spec = append(spec, "type: "+quote(element.Kind().String()))
	}
	if d.IsMap() {
		spec = append(spec, "mapKey: "+quote(d.MapKey().Kind().String()))
	}
	spec = append(spec, flags(flag{"list", d.IsList()}, flag{"optional", optional(d)})...)
	if oneof := d.ContainingOneof(); oneof != nil && !oneof.IsSynthetic() {
		spec = append(spec, fmt.Sprint("oneof: ", oneof.Index()+1))
	}
	if step, _ := schema.StepOf(d); step.Size != 0 { // A bad one is refused where it replicates.
		spec = append(spec, "step: "+stepOf(step))
	}
	return spec
}

// property returns the entries that only the field of a class has.
func property(class *schema.Class, d protoreflect.FieldDescriptor) (spec []string) {
	p := class.Fields[class.FieldIndex(int32(d.Number()))]
	if p.Condition != troupepb.PropOptions_NONE {
		spec = append(spec, "condition: "+quote(p.Condition.String()))
	}
	if p.Default != "" {
		spec = append(spec, "initial: "+quote(base64.StdEncoding.EncodeToString([]byte(p.Default))))
	}
	return append(spec, flags(flag{"notifyAlways", p.NotifyAlways}, flag{"clearWhenHidden", p.ClearWhenHidden}, flag{"predicted", p.Predicted})...)
}

func stepOf(s schema.Step) string {
	usual, _ := schema.NewStep(s.Size, nil, nil, false) // Its size has been checked.
	text := fmt.Sprint("{ size: ", s.Size)
	if s.Min != usual.Min || s.Max != usual.Max {
		text += fmt.Sprint(", min: ", s.Min, ", max: ", s.Max)
	}
	if s.Wrap != 0 {
		text += fmt.Sprint(", wrap: ", s.Wrap)
	}
	return text + " }"
}

type flag struct {
	name string
	on   bool
}

// flags returns the entries of those that are on.
func flags(all ...flag) (entries []string) {
	for _, f := range all {
		if f.on {
			entries = append(entries, f.name+": true")
		}
	}
	return entries
}
