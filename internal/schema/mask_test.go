package schema_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/internal/schema"
)

func maskOf(fields []int) (m schema.Mask) {
	for _, i := range fields {
		m = m.With(i)
	}
	return m
}

func TestMaskBehavesAsASet(t *testing.T) {
	index := rapid.OneOf(rapid.IntRange(0, 1100), rapid.IntRange(60, 74))
	rapid.Check(t, func(t *rapid.T) {
		as, bs, one := rapid.SliceOf(index).Draw(t, "a"), rapid.SliceOf(index).Draw(t, "b"), index.Draw(t, "one")
		a, b := maskOf(as), maskOf(bs)
		expect := func(m schema.Mask, has func(i int) bool) {
			var want, got []int
			for _, i := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(as, bs, []int{one})))) {
				if require.Equal(t, has(i), m.Has(i), i); has(i) {
					want = append(want, i)
				}
			}
			for i := m.Next(0); i >= 0; i = m.Next(i + 1) {
				got = append(got, i)
			}
			require.Equal(t, want, got)
			require.Equal(t, len(want), m.Len())
			require.Equal(t, len(want) == 0, m.Empty())
			require.True(t, maskOf(want) == m, "equal sets are ==")
		}
		inB := func(i int) bool { return slices.Contains(bs, i) }
		expect(a.Union(b), func(i int) bool { return slices.Contains(as, i) || inB(i) })
		expect(a.Minus(b), func(i int) bool { return slices.Contains(as, i) && !inB(i) })
		expect(b.Without(one), func(i int) bool { return inB(i) && i != one })
		expect(b, inB)
		require.Equal(t, slices.ContainsFunc(as, inB), a.Meets(b))
	})
}

func TestMaskOfTheFirst64FieldsAllocatesNothing(t *testing.T) {
	var m schema.Mask
	assert.Zero(t, testing.AllocsPerRun(10, func() { m = m.With(63).Union(schema.Movement()).Without(0) }))
	assert.Equal(t, schema.Builtins, m.Len())
}
