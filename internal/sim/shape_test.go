package sim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// field is a property, as the schema's own options describe it.
type field struct {
	name string
	// desc is nil for the movement, which counts as a unit's last field.
	desc      protoreflect.FieldDescriptor
	condition troupepb.PropOptions_Condition
	clears    bool
	// blank is its value on a client that was never sent it.
	blank string
}

// onArrival reports whether a client gets the field once even if it is hidden.
func (f *field) onArrival() bool {
	return f.desc == nil || f.condition == troupepb.PropOptions_INITIAL_ONLY || f.condition == troupepb.PropOptions_INITIAL_OR_OWNER
}

// switched reports whether the server says who sees the field. For the others
// that follows from the standing, or is fixed.
func (f *field) switched() bool {
	return f.desc == nil || f.condition == troupepb.PropOptions_CUSTOM || f.condition == troupepb.PropOptions_AUDIENCE
}

// shape is the fields of a class.
type shape []field

func shapeOf(empty proto.Message) (s shape) {
	m := empty.ProtoReflect()
	for i := range m.Descriptor().Fields().Len() {
		d := m.Descriptor().Fields().Get(i)
		o := proto.GetExtension(d.Options(), troupepb.E_Prop).(*troupepb.PropOptions)
		s = append(s, field{string(d.Name()), d, o.GetCondition(), o.GetClearWhenHidden(), render(m, d)})
	}
	return s
}

// values returns a text for each field. Two are equal just when the values are.
func (s shape) values(state proto.Message, place movement) []string {
	m, values := state.ProtoReflect(), make([]string, len(s))
	for i := range s {
		if d := s[i].desc; d != nil {
			values[i] = render(m, d)
		} else {
			values[i] = place.String()
		}
	}
	return values
}

func render(m protoreflect.Message, d protoreflect.FieldDescriptor) string {
	if !m.Has(d) {
		return ""
	}
	var items []string
	switch v := m.Get(d); {
	case d.IsMap():
		v.Map().Range(func(k protoreflect.MapKey, v protoreflect.Value) bool {
			items = append(items, renderOne(k.Value(), d.MapKey())+":"+renderOne(v, d.MapValue()))
			return true
		})
		slices.Sort(items)
	case d.IsList():
		for i := range v.List().Len() {
			items = append(items, renderOne(v.List().Get(i), d))
		}
	case d.ContainingOneof() != nil:
		return "=" + renderOne(v, d)
	default:
		return renderOne(v, d)
	}
	return "[" + strings.Join(items, " ") + "]"
}

func renderOne(v protoreflect.Value, d protoreflect.FieldDescriptor) string {
	switch d.Kind() {
	case protoreflect.StringKind:
		return v.String()
	case protoreflect.BytesKind:
		return string(v.Bytes())
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		return strconv.FormatFloat(v.Float(), 'x', -1, 64)
	case protoreflect.Uint64Kind:
		return strconv.FormatUint(v.Uint(), 10)
	case protoreflect.MessageKind:
		if ref, ok := v.Message().Interface().(*troupepb.Ref); ok && ref.Id == 0 {
			return "" // It names nobody, as a missing one does.
		}
		text, fields := "{", d.Message().Fields()
		for i := range fields.Len() {
			text += render(v.Message(), fields.Get(i)) + ";"
		}
		return text + "}"
	}
	return strconv.FormatInt(v.Int(), 10)
}

// movement is an actor's built-in state. Positions are whole metres and cull
// distances are not, so rounding never decides relevancy.
type movement struct {
	position, velocity actors.Vec3
	// yaw is a multiple of 90.
	yaw       float64
	parent    actors.Ref
	teleports uint64
}

func (m movement) String() string {
	b := make([]byte, 0, 48)
	for _, v := range [...]float64{m.position.X, m.position.Y, m.position.Z, m.velocity.X, m.velocity.Y, m.yaw, float64(m.parent), float64(m.teleports)} {
		if b = append(b, ' '); v < 0 {
			v -= 0.01
		}
		b = strconv.AppendInt(b, int64(v*100+0.5), 10)
	}
	return string(b)
}

// brief shortens a value for a message.
func brief(value string) string {
	if len(value) > 70 {
		return fmt.Sprintf("%q… (%d bytes)", value[:60], len(value))
	}
	return strconv.Quote(value)
}
