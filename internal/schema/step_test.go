package schema_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/internal/schema"
)

func TestStepErrsByHalfAStepAtMostAndIsStable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.OneOf(rapid.Float64Range(1e-3, 50), rapid.SampledFrom([]float64{0.01, 0.1, 1.0 / 3, 1, 2})).Draw(t, "size")
		low := rapid.Float64Range(-1e4, 1e4).Draw(t, "min")
		high := low + rapid.Float64Range(1, 1e4).Draw(t, "width")
		step, err := schema.NewStep(size, &low, &high, false)
		require.NoError(t, err)
		v := rapid.Float64Range(low, high).Draw(t, "value")
		n, ok := step.Quantise(v)
		require.True(t, ok)
		require.InDelta(t, v, step.Value(n), size/2+1e-9)
		again, ok := step.Quantise(step.Value(n))
		require.True(t, ok, "a receiver accepts what a sender snapped")
		require.Equal(t, n, again)
	})
}

func TestStepRefusesWhatIsOutOfRangeButNeverZero(t *testing.T) {
	step, err := schema.NewStep(0.01, new(1.0), new(2.0), false)
	require.NoError(t, err)
	for _, v := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0.99, 2.01, -1} {
		_, ok := step.Quantise(v)
		assert.False(t, ok, v)
	}
	n, ok := step.Quantise(0)
	assert.True(t, ok)
	assert.Zero(t, step.Value(n))
	assert.Equal(t, 0.07, step.Value(7))
}

func TestStepWrapsAnglesIntoOneTurn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := 360 / float64(rapid.IntRange(2, 65536).Draw(t, "steps"))
		step, err := schema.NewStep(size, nil, nil, true)
		require.NoError(t, err)
		v := rapid.Float64Range(-1e5, 1e5).Draw(t, "degrees")
		n, ok := step.Quantise(v)
		require.True(t, ok)
		got := step.Value(n)
		require.True(t, got >= 0 && got < 360, got)
		require.InDelta(t, 0, math.Remainder(got-v, 360), size/2+1e-6)
	})
}
