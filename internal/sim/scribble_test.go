package sim

import (
	"math"
	"math/rand/v2"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// canaryLength is how many capitals make a canary. Nothing else in a value has any.
const canaryLength = 8

// eachCanary visits whatever in data could be a canary.
func eachCanary[T string | []byte](data T, visit func(T)) {
	run := 0
	for i := range len(data) {
		if run++; data[i] < 'A' || data[i] > 'Z' {
			run = 0
		} else if run >= canaryLength {
			visit(data[i+1-canaryLength : i+1])
		}
	}
}

// dice makes the simulation's random choices.
type dice struct{ *rand.Rand }

func (d dice) chance(p float64) bool { return d.Float64() < p }

func pick[T any](d dice, among ...T) T { return among[d.IntN(len(among))] }

func (d dice) letters(first byte, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = first + byte(d.Uint32()%26)
	}
	return b
}

// canary returns a text that no other value has.
func (s *simulation) canary() string {
	text := string(s.letters('A', canaryLength))
	s.canaries[text] = true
	return text
}

// scribble changes one field of a state at random.
func (s *simulation) scribble(m protoreflect.Message, d protoreflect.FieldDescriptor) {
	switch {
	case s.chance(0.08):
		m.Clear(d)
	case d.IsMap():
		s.count(wroteMap)
		entries := m.Mutable(d).Map()
		for range 1 + s.IntN(3) {
			if key := protoreflect.ValueOfInt32(s.Int32N(9) - 2).MapKey(); s.chance(0.3) {
				entries.Clear(key)
			} else {
				entries.Set(key, protoreflect.ValueOfString(s.canary()))
			}
		}
	case d.IsList():
		s.count(wroteList)
		s.scribbleList(m.Mutable(d).List(), d)
	case d.Message() != nil:
		s.scribble(m.Mutable(d).Message(), d.Message().Fields().Get(s.IntN(d.Message().Fields().Len())))
	default:
		m.Set(d, s.scalar(d, m.Get(d)))
	}
	if d.ContainingOneof() != nil {
		s.count(wroteOneof)
	}
}

func (s *simulation) scribbleList(list protoreflect.List, d protoreflect.FieldDescriptor) {
	fresh := func() protoreflect.Value { return s.scalar(d, list.NewElement()) }
	switch n := list.Len(); {
	case n == 0 || s.chance(0.3):
		for range 1 + s.IntN(8) {
			list.Append(fresh())
		}
	case s.chance(0.5):
		list.Set(s.IntN(n), fresh())
	case s.chance(0.3):
		list.Truncate(s.IntN(n))
	default:
		for i := s.IntN(n); i < n-1; i++ {
			list.Set(i, list.Get(i+1))
		}
		list.Truncate(n - 1)
	}
}

func (s *simulation) scalar(d protoreflect.FieldDescriptor, old protoreflect.Value) protoreflect.Value {
	switch d.Kind() {
	case protoreflect.StringKind:
		s.count(wroteString)
		return protoreflect.ValueOfString(s.canary())
	case protoreflect.BytesKind:
		return protoreflect.ValueOfBytes(s.blob(old.Bytes()))
	case protoreflect.DoubleKind:
		s.count(wroteStepped)
		return protoreflect.ValueOfFloat64(old.Float() + float64(s.IntN(41)-20)/4)
	case protoreflect.FloatKind:
		return protoreflect.ValueOfFloat32(pick(s.dice, s.Float32(), -s.Float32()*1e30, float32(math.Inf(1))))
	case protoreflect.Uint64Kind:
		return protoreflect.ValueOfUint64(s.Uint64N(40))
	case protoreflect.Int64Kind:
		s.count(wroteNumber)
		return protoreflect.ValueOfInt64(pick(s.dice, old.Int()+1, old.Int()-300, s.Int64N(3), s.Int64(), math.MinInt64, math.MaxInt64))
	}
	return protoreflect.ValueOfInt32(pick(s.dice, s.Int32N(3), -s.Int32(), s.Int32N(1000)))
}

// blob returns new bytes, or the old ones with a stretch replaced.
func (s *simulation) blob(old []byte) []byte {
	if len(old) > 100 && s.chance(0.5) {
		at := canaryLength + 1 + s.IntN(len(old)-50)
		return slices.Concat(old[:at], s.letters('a', s.IntN(40)), old[at+s.IntN(40):])
	}
	size := s.IntN(200)
	if s.chance(s.plan.large) {
		s.count(wroteLargeBlob)
		size = 900 + s.IntN(3000)
	}
	return append([]byte(s.canary()), s.letters('a', size)...)
}
