package cell

import (
	"math"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/internal/schema"
)

// Clone returns a deep copy of a message. That of a nil one is empty.
func Clone(m proto.Message) proto.Message {
	copied := m.ProtoReflect().New().Interface()
	copyInto(copied, m)
	return copied
}

// copyInto copies a message into an empty one, bit for bit.
func copyInto(to, from proto.Message) {
	proto.Merge(to, from)
	keepSigns(to.ProtoReflect(), from.ProtoReflect())
}

// keepSigns restores the negative zeros, which proto.Merge takes for unset fields.
func keepSigns(to, from protoreflect.Message) {
	fields := from.Descriptor().Fields()
	for i := range fields.Len() {
		f := fields.Get(i)
		kind := schema.Element(f).Kind()
		float := (kind == protoreflect.FloatKind || kind == protoreflect.DoubleKind) && f.Cardinality() != protoreflect.Repeated
		if !float && kind != protoreflect.MessageKind || !from.Has(f) {
			continue
		}
		switch v := from.Get(f); {
		case float:
			if v.Float() == 0 && math.Signbit(v.Float()) {
				to.Set(f, v)
			}
		case f.IsMap():
			v.Map().Range(func(k protoreflect.MapKey, v protoreflect.Value) bool {
				keepSigns(to.Get(f).Map().Get(k).Message(), v.Message())
				return true
			})
		case f.IsList():
			for j := range v.List().Len() {
				keepSigns(to.Get(f).List().Get(j).Message(), v.List().Get(j).Message())
			}
		default:
			keepSigns(to.Get(f).Message(), v.Message())
		}
	}
}
