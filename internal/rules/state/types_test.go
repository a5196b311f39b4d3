package state_test

import (
	"bytes"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	pb "github.com/troupe-net/troupe/internal/rules/state/statepb"
	"github.com/troupe-net/troupe/proto/troupepb"
	"github.com/troupe-net/troupe/world/worldtest"
)

func extreme[T any](all *rapid.Generator[T], extremes ...T) *rapid.Generator[T] {
	return rapid.OneOf(all, rapid.SampledFrom(extremes))
}

func drawScalar(t *rapid.T, f protoreflect.FieldDescriptor) protoreflect.Value {
	var g *rapid.Generator[any]
	negativeZero := math.Copysign(0, -1)
	switch f.Kind() {
	case protoreflect.BoolKind:
		g = rapid.Bool().AsAny()
	case protoreflect.EnumKind:
		g = extreme(rapid.Map(rapid.Int32(), func(n int32) protoreflect.EnumNumber { return protoreflect.EnumNumber(n) }), 0, 1, -5).AsAny()
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		g = extreme(rapid.Int32(), 0, -1, math.MinInt32, math.MaxInt32).AsAny()
	case protoreflect.Int64Kind, protoreflect.Sint64Kind, protoreflect.Sfixed64Kind:
		g = extreme(rapid.Int64(), 0, -1, math.MinInt64, math.MaxInt64).AsAny()
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		g = extreme(rapid.Uint32(), 0, math.MaxUint32).AsAny()
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		g = extreme(rapid.Uint64(), 0, 1<<63, math.MaxUint64).AsAny()
	case protoreflect.FloatKind:
		g = extreme(rapid.Float32(), 0, float32(negativeZero), float32(math.NaN()), float32(math.Inf(-1)), math.MaxFloat32, math.SmallestNonzeroFloat32).AsAny()
	case protoreflect.DoubleKind:
		g = extreme(rapid.Float64(), 0, negativeZero, math.NaN(), math.Inf(1), -math.MaxFloat64, math.SmallestNonzeroFloat64).AsAny()
	case protoreflect.StringKind:
		g = extreme(rapid.String(), "", "\x00", strings.Repeat("é", 200)).AsAny()
	default:
		g = rapid.SliceOf(rapid.Byte()).AsAny()
	}
	return protoreflect.ValueOf(g.Draw(t, string(f.Name())))
}

// scramble gives random values to some of a message's fields, and clears others.
func scramble(t *rapid.T, m protoreflect.Message, most int) {
	fields := m.Descriptor().Fields()
	value := func(f protoreflect.FieldDescriptor, empty func() protoreflect.Value) protoreflect.Value {
		if f.Message() == nil {
			return drawScalar(t, f)
		}
		v := empty()
		if scramble(t, v.Message(), most/3); f.Message().FullName() == "troupe.Ref" { // One that names nobody is nil.
			v.Message().Interface().(*troupepb.Ref).Id |= 1
		}
		return v
	}
	for range min(most, fields.Len()) {
		// Ranges favour their ends, and the remainder of a hash does not.
		f := fields.Get(int(rapid.Uint32().Draw(t, "field") * 2654435761 >> 8 % uint32(fields.Len())))
		m.Clear(f)
		for range rapid.IntRange(0, 3).Draw(t, "values") {
			switch {
			case f.IsMap():
				m.Mutable(f).Map().Set(drawScalar(t, f.MapKey()).MapKey(), value(f.MapValue(), m.Mutable(f).Map().NewValue))
			case f.IsList():
				m.Mutable(f).List().Append(value(f, m.Mutable(f).List().NewElement))
			default:
				m.Set(f, value(f, func() protoreflect.Value { return m.NewField(f) }))
			}
		}
	}
}

// requireIdentical tells 0 from -0, as proto.Equal does not.
func requireIdentical(t require.TestingT, want, got proto.Message) {
	encode := func(m proto.Message) []byte {
		data, err := proto.MarshalOptions{Deterministic: true}.Marshal(m)
		require.NoError(t, err)
		return data
	}
	if !bytes.Equal(encode(want), encode(got)) {
		require.Failf(t, "the messages differ", "want %v\n got %v", want, got)
	}
}

func (m *match) spawnZoo() (r pb.ZooRef) {
	m.Do(func(ctx *actors.Context) { r = pb.SpawnZoo(ctx, nil) })
	return r
}

func TestP1_EveryTypeReplicates(t *testing.T) {
	require.Greater(t, (&pb.Zoo{}).ProtoReflect().Descriptor().Fields().Len(), 64)
	rapid.Check(t, func(t *rapid.T) {
		m := start(t, func(c *worldtest.Config) { c.Seed = rapid.Uint64Range(0, 999).Draw(t, "seed") })
		ann := m.join("ann")
		if rapid.Bool().Draw(t, "rough") {
			rough := emulate.Conditions{Loss: 0.2, Reorder: 0.3}
			ann.Link.SetConditions(rough, rough)
		}
		r := m.spawnZoo()
		state := &behaviour[*zoo](m.server, r.Ref).State
		for range rapid.IntRange(1, 5).Draw(t, "ticks") {
			scramble(t, state.ProtoReflect(), 30)
			m.On(r.Ref, func(*actors.Context) {}) // A turn publishes it.
			m.Tick(1)
		}
		late := m.join("late")
		m.Converge()
		for _, p := range []*player{ann, late} {
			requireIdentical(t, state, &behaviour[*zoo](p.side, r.Ref).State)
		}
		require.Zero(t, m.Drops()[reasons.BadValue])
	})
}

func TestP1_EachFieldOfAWideClassChangesAlone(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.spawnZoo()
	m.Converge()
	state, replica := behaviour[*zoo](m.server, r.Ref).State.ProtoReflect(), &behaviour[*zoo](ann.side, r.Ref).State
	samples := rapid.Custom(func(t *rapid.T) *pb.Zoo {
		z := &pb.Zoo{}
		scramble(t, z.ProtoReflect(), 30)
		return z
	})
	changed := map[protoreflect.FieldNumber]bool{}
	for seed := 0; len(changed) < state.Descriptor().Fields().Len(); seed++ {
		require.Less(t, seed, 1000, "some field never gets a value")
		samples.Example(seed).ProtoReflect().Range(func(f protoreflect.FieldDescriptor, v protoreflect.Value) bool {
			if !changed[f.Number()] {
				changed[f.Number()] = true
				m.On(r.Ref, func(*actors.Context) { state.Set(f, v) })
				m.Settle()
				requireIdentical(t, state.Interface(), replica)
			}
			return true
		})
	}
}

func TestR6_EveryTypeCrossesAsAnArgumentAndAReply(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	r := m.spawnZoo()
	m.Converge()
	rapid.Check(t, func(t *rapid.T) {
		sent, got, err := &pb.Values{}, (*pb.Values)(nil), errors.New("no answer came")
		scramble(t, sent.ProtoReflect(), 30)
		ann.do(func(ctx *actors.Context) {
			r.Echo(ctx, sent, func(_ *actors.Context, v *pb.Values, e error) { got, err = v, e })
		})
		m.Settle()
		require.NoError(t, err)
		requireIdentical(t, sent, got)
	})
}

func TestP1_WhatCannotBeEncodedIsReportedAndTheRestGoesOn(t *testing.T) {
	endless := &pb.Tree{}
	endless.Left = endless
	for reason, spoil := range map[actors.Reason]func(*pb.Zoo){
		reasons.BadValue: func(z *pb.Zoo) { z.OneString = "\xff" },
		reasons.TooLarge: func(z *pb.Zoo) { z.Tree = endless },
	} {
		m := start(t)
		ann := m.join("ann")
		r := m.spawnZoo()
		m.On(r.Ref, func(ctx *actors.Context) { s := &running[*zoo](ctx).State; spoil(s); s.Last = 1 })
		m.Settle()
		requireIdentical(t, &pb.Zoo{Last: 1}, &behaviour[*zoo](ann.side, r.Ref).State)
		assert.Positive(t, m.Drops()[reason])
	}
}
