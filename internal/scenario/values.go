package scenario

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/scenario/probe"
)

// maxBytes bounds a blob and a call's size, well above what can replicate.
const maxBytes = 16 << 20

// field returns the property that a path names.
func (p path) field() (protoreflect.FieldDescriptor, error) {
	fields := (*probe.Probe)(nil).ProtoReflect().Descriptor().Fields()
	if p.part != 0 {
		fields = (*probe.Part)(nil).ProtoReflect().Descriptor().Fields()
	}
	if f := fields.ByName(protoreflect.Name(p.prop)); f != nil {
		return f, nil
	}
	var names []string
	for i := range fields.Len() {
		names = append(names, string(fields.Get(i).Name()))
	}
	return nil, unknown("property", p.prop, "use one of "+strings.Join(names, ", "))
}

// value is a property's value as a script gives it.
type value struct {
	// text is the value as show would write it.
	text   string
	assign func(s *side, state proto.Message)
}

func (c *compiler) value(p path, text string) (value, error) {
	switch p.prop {
	case "ref":
		if text != "none" && !c.actors[text] {
			return value{}, c.knownActor(text)
		}
		return onProbe(text, func(s *side, m *probe.Probe) { m.Ref = s.ref(text).Proto() }), nil
	case "list":
		list, ok := parseList(text)
		if !ok {
			return value{}, fmt.Errorf("%q is no list; write one as [1,2,3]", text)
		}
		return onProbe(showList(list), func(_ *side, m *probe.Probe) { m.List = slices.Clone(list) }), nil
	case "map":
		entries, ok := parseMap(text)
		if !ok {
			return value{}, fmt.Errorf("%q is no map; write one as {1:10,2:20}", text)
		}
		return onProbe(showMap(entries), func(_ *side, m *probe.Probe) { m.Map = maps.Clone(entries) }), nil
	case "blob":
		n, err := parseCount(text, maxBytes)
		return onProbe(strconv.Itoa(n), func(_ *side, m *probe.Probe) { m.Blob = Blob(n) }), err
	}
	f, err := p.field()
	if err != nil {
		return value{}, err
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return value{}, fmt.Errorf("%q is no value of %s; write a whole number", text, p.prop)
	}
	return value{strconv.FormatInt(n, 10), func(_ *side, m proto.Message) { m.ProtoReflect().Set(f, protoreflect.ValueOfInt64(n)) }}, nil
}

func onProbe(text string, assign func(*side, *probe.Probe)) value {
	return value{text, func(s *side, m proto.Message) { assign(s, m.(*probe.Probe)) }}
}

// show returns a property's value as a script writes it.
func (s *side) show(ctx *actors.Context, state proto.Message, prop string) string {
	switch m, _ := state.(*probe.Probe); prop {
	case "ref":
		if target := actors.RefOf(m.Ref); ctx.Exists(target) {
			return s.name(target)
		}
		return "none"
	case "list":
		return showList(m.List)
	case "map":
		return showMap(m.Map)
	case "blob":
		if !bytes.Equal(m.Blob, Blob(len(m.Blob))) {
			return fmt.Sprintf("%d bytes with the wrong content", len(m.Blob))
		}
		return strconv.Itoa(len(m.Blob))
	}
	r := state.ProtoReflect()
	return r.Get(r.Descriptor().Fields().ByName(protoreflect.Name(prop))).String()
}

// Blob returns the value that a script means by a blob of n bytes. It depends on their number alone.
func Blob(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n), byte(n >> 8), byte(n >> 16), byte(n >> 24)}).Read(data) // It never fails.
	return data
}

// elements returns what stands between brackets, split at commas.
func elements(text, open, end string) ([]string, bool) {
	inner, opens := strings.CutPrefix(text, open)
	inner, ends := strings.CutSuffix(inner, end)
	if inner == "" {
		return nil, opens && ends
	}
	return strings.Split(inner, ","), opens && ends
}

func parseList(text string) (list []int64, ok bool) {
	words, ok := elements(text, "[", "]")
	for _, word := range words {
		n, err := strconv.ParseInt(word, 10, 64)
		list, ok = append(list, n), ok && err == nil
	}
	return list, ok
}

func parseMap(text string) (map[int64]int64, bool) {
	entries := map[int64]int64{}
	words, ok := elements(text, "{", "}")
	for _, word := range words {
		key, val, _ := strings.Cut(word, ":")
		k, errKey := strconv.ParseInt(key, 10, 64)
		v, errValue := strconv.ParseInt(val, 10, 64)
		entries[k], ok = v, ok && errKey == nil && errValue == nil
	}
	return entries, ok
}

func showList(list []int64) string { return strings.ReplaceAll(fmt.Sprint(list), " ", ",") }

func showMap(entries map[int64]int64) string {
	var words []string
	for _, k := range slices.Sorted(maps.Keys(entries)) {
		words = append(words, fmt.Sprintf("%d:%d", k, entries[k]))
	}
	return "{" + strings.Join(words, ",") + "}"
}
