package impl

import (
	"cmp"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/codec"
	"github.com/troupe-net/troupe/internal/schema"
)

// Encoder takes the fields of a message, in order of number.
type Encoder = codec.Encoder

// Step quantises a float.
type Step = schema.Step

// FromBool returns the number that stands for a bool.
func FromBool(v bool) int64 {
	if v {
		return 1
	}
	return 0
}

// FromFloat returns the number that stands for a float with no step.
func FromFloat(v float32) int64 { return int64(math.Float32bits(v)) }

// FromDouble returns the number that stands for a double with no step.
func FromDouble(v float64) int64 { return int64(math.Float64bits(v)) }

// ToFloat reverses FromFloat.
func ToFloat(n int64) float32 { return math.Float32frombits(uint32(n)) }

// ToDouble reverses FromDouble.
func ToDouble(n int64) float64 { return math.Float64frombits(uint64(n)) }

// Keys returns a map's keys in order, using the given memory if it is enough.
func Keys[K cmp.Ordered, V any](m map[K]V, memory []K) []K {
	keys := slices.Grow(memory[:0], len(m))
	for k := range m {
		keys = append(keys, k)
	}
	slices.Sort(keys)
	return keys
}

// BoolKeys is Keys for a map by bool.
func BoolKeys[V any](m map[bool]V, memory []bool) []bool {
	keys := memory[:0]
	for _, k := range [...]bool{false, true} {
		if _, ok := m[k]; ok {
			keys = append(keys, k)
		}
	}
	return keys
}

// Blobs is the fields of a view that are not numbers.
type Blobs struct{ encoded []string }

// Has reports whether the i-th of them is set.
func (b Blobs) Has(i int) bool { return i < len(b.encoded) && b.encoded[i] != "" }

// Decode sets the i-th of them in a state message. The view may be the zero value.
func (b Blobs) Decode(i int, state proto.Message) {
	if i < len(b.encoded) {
		_ = proto.Unmarshal([]byte(b.encoded[i]), state) // This side encoded it.
	}
}

// Read reads an actor or a component. Its numbers are valid until the next read.
func Read(ctx *actors.Context, t Target) (view actors.View, nums []int64, blobs Blobs, ok bool) {
	in, class, err := t.Binding.lookup(ctx)
	if view, ok = ctx.Read(t.Actor); !ok || err != nil {
		return actors.View{}, nil, Blobs{}, false
	}
	p := in.LastRead()
	part := p.Body.Find(class.Class, t.Key)
	if part == nil {
		return actors.View{}, nil, Blobs{}, false
	}
	if nums = part.Nums; !class.Component {
		nums = p.Nums[schema.Builtins:]
	}
	return view, nums, Blobs{part.Blobs}, true
}
