package inspect

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/troupe-net/troupe/internal/schema"
)

// numberText writes a property that is held as a number.
func numberText(f *schema.Field, n int64) string {
	switch kind := f.Desc.Kind(); {
	case f.Ref:
		return refText(uint64(n))
	case f.Step.Size != 0:
		return strconv.FormatFloat(f.Step.Value(n), 'g', 13, 64) // A count of steps has no more digits.
	case kind == protoreflect.FloatKind:
		return fmt.Sprint(math.Float32frombits(uint32(n)))
	case kind == protoreflect.DoubleKind:
		return fmt.Sprint(math.Float64frombits(uint64(n)))
	case kind == protoreflect.BoolKind:
		return fmt.Sprint(n != 0)
	case kind == protoreflect.EnumKind:
		return enumText(f.Desc, protoreflect.EnumNumber(n))
	case kind == protoreflect.Uint64Kind, kind == protoreflect.Fixed64Kind:
		return fmt.Sprint(uint64(n))
	}
	return fmt.Sprint(n)
}

func refText(id uint64) string {
	if id == 0 {
		return "none"
	}
	return fmt.Sprint("#", id)
}

func enumText(f protoreflect.FieldDescriptor, n protoreflect.EnumNumber) string {
	if v := f.Enum().Values().ByNumber(n); v != nil {
		return string(v.Name())
	}
	return fmt.Sprint(n)
}

// blobText writes a property that is held as its protobuf encoding. Protobuf's own
// text formats cannot write one field's value, nor stop at a length.
func blobText(f protoreflect.FieldDescriptor, blob string) string {
	m := dynamicpb.NewMessage(f.ContainingMessage())
	if len(blob) > maxBlob || (proto.UnmarshalOptions{AllowPartial: true}).Unmarshal([]byte(blob), m) != nil {
		return fmt.Sprintf("(%d bytes)", len(blob))
	}
	if f.HasPresence() && !m.Has(f) {
		return "unset"
	}
	var p printer
	if p.field(f, m.Get(f)); p.Len() > maxText {
		return fmt.Sprintf("%s… (%d bytes)", strings.ToValidUTF8(p.String()[:maxText], ""), len(blob))
	}
	return p.String()
}

// printer writes values until it has more than maxText.
type printer struct{ strings.Builder }

func (p *printer) list(opening, closing string, n int, element func(i int)) {
	p.WriteString(opening)
	for i := 0; i < n && p.Len() <= maxText; i++ {
		if i > 0 {
			p.WriteString(", ")
		}
		element(i)
	}
	p.WriteString(closing)
}

func (p *printer) field(f protoreflect.FieldDescriptor, v protoreflect.Value) {
	switch {
	case f.IsList():
		p.list("[", "]", v.List().Len(), func(i int) { p.value(f, v.List().Get(i)) })
	case f.IsMap():
		var keys []protoreflect.MapKey
		for key := range v.Map().Range {
			keys = append(keys, key)
		}
		slices.SortFunc(keys, compareKeys)
		p.list("{", "}", len(keys), func(i int) {
			p.value(f.MapKey(), keys[i].Value())
			p.WriteString(": ")
			p.value(f.MapValue(), v.Map().Get(keys[i]))
		})
	default:
		p.value(f, v)
	}
}

func compareKeys(a, b protoreflect.MapKey) int {
	switch a.Interface().(type) {
	case int32, int64:
		return cmp.Compare(a.Int(), b.Int())
	case uint32, uint64:
		return cmp.Compare(a.Uint(), b.Uint())
	}
	return cmp.Compare(a.String(), b.String())
}

func (p *printer) value(f protoreflect.FieldDescriptor, v protoreflect.Value) {
	switch f.Kind() {
	case protoreflect.StringKind:
		p.WriteString(strconv.Quote(v.String()))
	case protoreflect.BytesKind:
		fmt.Fprintf(p, "bytes(%x)", v.Bytes())
	case protoreflect.EnumKind:
		p.WriteString(enumText(f, v.Enum()))
	case protoreflect.MessageKind, protoreflect.GroupKind:
		m := v.Message()
		set := slices.DeleteFunc(schema.SortedFields(f.Message()), func(inner protoreflect.FieldDescriptor) bool { return !m.Has(inner) })
		p.list("{", "}", len(set), func(i int) {
			fmt.Fprintf(p, "%s: ", set[i].Name())
			p.field(set[i], m.Get(set[i]))
		})
	default:
		fmt.Fprint(p, v.Interface())
	}
}
