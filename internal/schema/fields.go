package schema

import (
	"cmp"
	"errors"
	"slices"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/proto/troupepb"
)

func propOptions(f protoreflect.FieldDescriptor) *troupepb.PropOptions {
	o, _ := proto.GetExtension(f.Options(), troupepb.E_Prop).(*troupepb.PropOptions)
	return cmp.Or(o, &troupepb.PropOptions{})
}

// Element returns the descriptor of a field's values, which for a map is not
// the field itself.
func Element(f protoreflect.FieldDescriptor) protoreflect.FieldDescriptor {
	if f.IsMap() {
		return f.MapValue()
	}
	return f
}

// StepOf returns the step of a field's floats. It has no Size if there is none.
func StepOf(f protoreflect.FieldDescriptor) (Step, error) {
	o := propOptions(f)
	if o.Step == nil {
		if o.Min != nil || o.Max != nil || o.Angle {
			return Step{}, errors.New("min, max and angle apply to a quantised float; add a step")
		}
		return Step{}, nil
	}
	if kind := Element(f).Kind(); kind != protoreflect.FloatKind && kind != protoreflect.DoubleKind {
		return Step{}, errors.New("only a float or a double has a step; remove it, or put it on the floats inside the message")
	}
	return NewStep(*o.Step, o.Min, o.Max, o.Angle)
}

func isRef(f protoreflect.FieldDescriptor) bool {
	return f.Message() != nil && f.Message().FullName() == "troupe.Ref" && !f.IsList() && f.ContainingOneof() == nil
}

// isNum reports whether a property is held as one 64-bit number.
func isNum(f protoreflect.FieldDescriptor) bool {
	if f.Cardinality() == protoreflect.Repeated || f.HasPresence() {
		return isRef(f)
	}
	return f.Kind() != protoreflect.StringKind && f.Kind() != protoreflect.BytesKind
}

// SortedFields returns a message's fields by number.
func SortedFields(m protoreflect.MessageDescriptor) []protoreflect.FieldDescriptor {
	fields := make([]protoreflect.FieldDescriptor, m.Fields().Len())
	for i := range fields {
		fields[i] = m.Fields().Get(i)
	}
	slices.SortFunc(fields, func(a, b protoreflect.FieldDescriptor) int { return cmp.Compare(a.Number(), b.Number()) })
	return fields
}

func (b *builder) fields() {
	declared := SortedFields(b.Desc)
	if len(declared) > limits.Fields {
		b.fail(b.Desc, "it has %d fields and the limit is %d; move some into components or nested messages", len(declared), limits.Fields)
		return
	}
	b.checkMessage(b.Desc)
	b.ByNumber = make([]int, len(declared))
	for _, nums := range []bool{true, false} {
		b.Nums = len(b.Fields)
		for place, f := range declared {
			if isNum(f) == nums {
				b.ByNumber[place] = len(b.Fields)
				b.add(b.field(f))
			}
		}
	}
}

func (b *builder) field(d protoreflect.FieldDescriptor) Field {
	o := propOptions(d)
	f := Field{
		Desc: d, Name: string(d.Name()), Number: int32(d.Number()), Ref: isRef(d),
		Condition: o.Condition, Notify: o.Notify, NotifyAlways: o.NotifyAlways, ClearWhenHidden: o.ClearWhenHidden, Predicted: o.Predicted,
	}
	if f.Predicted {
		b.checkPredicted(&f)
	}
	if isNum(d) {
		f.Step, _ = StepOf(d) // checkMessage has reported the fault.
	}
	if f.NotifyAlways && f.Notify == troupepb.PropOptions_NOBODY {
		f.Notify = troupepb.PropOptions_CLIENTS
	}
	if o.Default != nil {
		f.Default = b.initialValue(d, *o.Default)
		for _, other := range b.Fields {
			if oneof := d.ContainingOneof(); oneof != nil && other.Default != "" && other.Desc.ContainingOneof() == oneof {
				b.fail(d, "a oneof has one default; remove this one or that of %s", other.Name)
			}
		}
	}
	return f
}

func (b *builder) checkPredicted(f *Field) {
	if !b.Predicted && !b.Component {
		b.fail(f.Desc, "%s has no step to predict it; give the class predicted: true, or remove this one", b.Desc.Name())
	}
	switch f.Condition {
	case troupepb.PropOptions_NONE, troupepb.PropOptions_OWNER_ONLY, troupepb.PropOptions_AUTONOMOUS_ONLY, troupepb.PropOptions_INITIAL_OR_OWNER:
	default:
		b.fail(f.Desc, "the client that predicts it must get its changes, which %s does not ensure; use OWNER_ONLY or no condition", f.Condition)
	}
}

// quantises reports whether a field holds a float with a step, at any depth.
func quantises(f protoreflect.FieldDescriptor, seen map[protoreflect.FullName]bool) bool {
	m := Element(f).Message()
	if m == nil || seen[m.FullName()] {
		return propOptions(f).Step != nil
	}
	seen[m.FullName()] = true
	return slices.ContainsFunc(SortedFields(m), func(inner protoreflect.FieldDescriptor) bool { return quantises(inner, seen) })
}

func (b *builder) initialValue(d protoreflect.FieldDescriptor, text string) string {
	m := dynamicpb.NewMessage(b.Desc)
	if err := (prototext.UnmarshalOptions{AllowPartial: true}).Unmarshal([]byte(d.TextName()+": "+text), m); err != nil {
		b.fail(d, `the default %q is no value of this field; write it in protobuf's text format, such as "100", "'Ann'" or "[1, 2]"`, text)
		return ""
	}
	m.Range(func(other protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		if other != d {
			b.fail(d, "the default %q also sets %s; give only this field's value", text, other.Name())
		} else if !inRange(d, v) {
			b.fail(d, "the default %s is outside the field's range; change one of them", text)
		}
		return true
	})
	encoded, err := proto.MarshalOptions{Deterministic: true, AllowPartial: true}.Marshal(m)
	if err != nil {
		b.fail(d, "the default %q cannot be encoded: %w", text, err)
	}
	return string(encoded)
}

// inRange reports whether every quantised float in a field's value is valid.
func inRange(f protoreflect.FieldDescriptor, v protoreflect.Value) bool {
	ok := true
	step, _ := StepOf(f)
	check := func(v protoreflect.Value) {
		if Element(f).Message() != nil {
			v.Message().Range(func(f protoreflect.FieldDescriptor, v protoreflect.Value) bool {
				ok = ok && inRange(f, v)
				return ok
			})
		} else if step.Size != 0 && ok {
			_, ok = step.Quantise(v.Float())
		}
	}
	switch {
	case f.IsMap():
		v.Map().Range(func(_ protoreflect.MapKey, v protoreflect.Value) bool { check(v); return ok })
	case f.IsList():
		for i := range v.List().Len() {
			check(v.List().Get(i))
		}
	default:
		check(v)
	}
	return ok
}

func (b *builder) add(f Field) {
	i := len(b.Fields)
	f.Local = i
	b.Fields = append(b.Fields, f)
	b.All = b.All.With(i)
	if f.Desc != nil {
		b.Conditions[f.Condition] = b.Conditions[f.Condition].With(i)
	}
	if f.Step.Size != 0 {
		b.Stepped = b.Stepped.With(i)
	}
	if f.Notify == troupepb.PropOptions_EVERYWHERE {
		b.Everywhere = b.Everywhere.With(i)
	}
	if f.Predicted {
		if b.Predicts = b.Predicts.With(i); quantises(f.Desc, map[protoreflect.FullName]bool{}) {
			b.Snaps = b.Snaps.With(i)
		}
	}
}

// checkMessage checks a message that crosses the network, and all that it holds.
func (b *builder) checkMessage(m protoreflect.MessageDescriptor) {
	if m == nil || b.seen[m.FullName()] {
		return
	}
	b.seen[m.FullName()] = true
	for _, f := range SortedFields(m) {
		if _, err := StepOf(f); err != nil {
			b.fail(f, "%w", err)
		}
		if f.Kind() == protoreflect.GroupKind || f.Cardinality() == protoreflect.Required {
			b.fail(f, "groups and required fields cannot replicate; make it an ordinary field")
		}
		o := propOptions(f)
		if !IsClass(m) && (o.Condition != 0 || o.Notify != 0 || o.NotifyAlways || o.ClearWhenHidden || o.Predicted || o.Default != nil) {
			b.fail(f, "%s replicates as a unit, so its fields have no condition, notify or default, and are not predicted singly; put the option on the property that holds it", m.Name())
		}
		inner := Element(f).Message()
		if inner != nil && IsClass(inner) {
			b.fail(f, "%s is a class, and its conditions would not hold inside a field; use a troupe.Ref, or add it as a component", inner.Name())
			continue
		}
		b.checkMessage(inner)
	}
}
