package reference

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe-net/troupe/internal/wirepb"
)

// property returns the text of a class's field.
func (d *Decoder) property(spec *wirepb.Field, f field) string {
	switch {
	case spec.Blob && f.blob == "":
		return spec.Name + ":unset"
	case spec.Blob:
		return d.fields([]*wirepb.Field{spec}, cursor(f.blob))
	case spec.Step == 0:
		return spec.Name + ":" + scalar(spec.Type, uint64(f.number))
	}
	v := float64(f.number) * spec.Step
	if per := math.Round(1 / spec.Step); per >= 1 && math.Abs(per*spec.Step-1) < 1e-12 {
		v = float64(f.number) / per
	}
	return fmt.Sprint(spec.Name, ":", v)
}

func scalar(kind string, bits uint64) string {
	switch kind {
	case "bool":
		return fmt.Sprint(bits != 0)
	case "float":
		return fmt.Sprint(math.Float32frombits(uint32(bits)))
	case "double":
		return fmt.Sprint(math.Float64frombits(bits))
	case "uint32", "fixed32", "uint64", "fixed64", "troupe.Ref":
		return fmt.Sprint(bits)
	case "sfixed32":
		return fmt.Sprint(int32(bits))
	}
	return fmt.Sprint(int64(bits))
}

// message returns the text of a message, given its reference in the table.
func (d *Decoder) message(ref uint32, data []byte) string {
	need(1 <= ref && int(ref) <= len(d.table.Messages), "the table has no message %d", ref)
	return "{" + d.fields(d.table.Messages[ref-1].Fields, data) + "}"
}

// fields returns the text of protobuf's encoding of some fields.
func (d *Decoder) fields(specs []*wirepb.Field, data cursor) string {
	var texts []string
	for len(data) > 0 {
		tag := data.varint()
		i := slices.IndexFunc(specs, func(f *wirepb.Field) bool { return uint64(f.Number) == tag>>3 })
		need(i >= 0, "the table has no field %d", tag>>3)
		texts = append(texts, specs[i].Name+":"+d.element(specs[i], tag&7, &data))
	}
	return strings.Join(texts, " ")
}

func (d *Decoder) element(spec *wirepb.Field, wireType uint64, data *cursor) string {
	kind := strings.TrimPrefix(strings.TrimPrefix(spec.Type, "optional "), "repeated ")
	switch wireType {
	case 0:
		if strings.HasPrefix(kind, "sint") {
			return fmt.Sprint(unzigzag(data.varint()))
		}
		return scalar(kind, data.varint())
	case 1:
		return scalar(kind, binary.LittleEndian.Uint64(data.take(8)))
	case 5:
		return scalar(kind, uint64(binary.LittleEndian.Uint32(data.take(4))))
	}
	need(wireType == 2, "%s has wire type %d", spec.Name, wireType)
	body := data.take(data.varint())
	if types, ok := strings.CutPrefix(kind, "map<"); ok {
		key, value, _ := strings.Cut(strings.TrimSuffix(types, ">"), ", ")
		entry := []*wirepb.Field{{Number: 1, Name: "key", Type: key}, {Number: 2, Name: "value", Type: value, Message: spec.Message}}
		return "{" + d.fields(entry, body) + "}"
	}
	if kind == "message" {
		return d.message(spec.Message, body)
	}
	need(kind == "string" || kind == "bytes", "the list %s is packed", spec.Name)
	return strconv.Quote(string(body))
}
