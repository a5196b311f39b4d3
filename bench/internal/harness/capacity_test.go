package harness

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// searchFor returns what a search finds of a true capacity, and what it tried.
func searchFor(t *testing.T, start, most, capacity int) (best int, tried []int) {
	best, err := search(start, most, func(n int) (bool, error) {
		require.NotContains(t, tried, n)
		require.True(t, n >= 1 && n <= most, n)
		tried = append(tried, n)
		return n <= capacity, nil
	})
	require.NoError(t, err)
	return best, tried
}

func TestSearchDoublesAndThenHalves(t *testing.T) {
	best, tried := searchFor(t, 50, 1600, 170)
	assert.Equal(t, []int{50, 100, 200, 150, 175, 162, 168}, tried)
	assert.Equal(t, 168, best)
}

func TestSearchComesWithinATwentiethOfAnyCapacity(t *testing.T) {
	for _, start := range []int{1, 50, 1000} {
		for capacity := range 1100 {
			best, tried := searchFor(t, start, 1000, capacity)
			require.LessOrEqual(t, best, capacity)
			require.LessOrEqual(t, min(capacity, 1000)-best, best/20)
			require.LessOrEqual(t, len(tried), 16)
		}
	}
}

func TestSearchStopsAtAnError(t *testing.T) {
	broken := errors.New("broken")
	_, err := search(1, 10, func(int) (bool, error) { return true, broken })
	assert.ErrorIs(t, err, broken)
}

func TestAStepSaysWhatLimitedIt(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(r *Result)
		want  string
	}{
		"at the bounds":          {func(*Result) {}, ""},
		"busy driver that copes": {func(r *Result) { r.DriverCorePct = 95 }, ""},
		"slow":                   {func(r *Result) { r.SlowestTicksPerS = 29.69 }, byServer},
		"late":                   {func(r *Result) { r.TickLateP99Ms = 5 }, byServer},
		"busy driver":            {func(r *Result) { r.Counts, r.DriverCorePct = false, 95 }, byDriver},
		"late driver":            {func(r *Result) { r.Counts, r.DriverLateP99Ms = false, 30 }, byDriver},
		"both":                   {func(r *Result) { r.TickLateP99Ms, r.DriverCorePct = 9, 95 }, byBoth},
		"neither":                {func(r *Result) { r.Counts = false }, byFaults},
	} {
		r := Result{SlowestTicksPerS: 29.7, TickLateP99Ms: 4.99, Verdict: Verdict{Counts: true}}
		c.spoil(&r)
		step := stepOf(r)
		assert.Equal(t, c.want, step.Limit, name)
		assert.Equal(t, c.want == "", step.Holds, name)
	}
}

func TestTheLimitIsThatOfTheSmallestFailure(t *testing.T) {
	c := Capacity{Workload: "arena"}
	assert.ErrorContains(t, c.Err(), "not even one match held")
	c.add(Step{Matches: 50, Holds: true})
	assert.Equal(t, byBound, c.Limit)
	c.add(Step{Matches: 100, Limit: byJoining, Faults: []string{"no answer"}})
	c.add(Step{Matches: 75, Limit: byDriver})
	c.add(Step{Matches: 62, Holds: true})
	require.NoError(t, c.Err())
	assert.True(t, c.DriverLimited)
	for _, want := range []string{"100 matches: fails (joining): no answer", "62 arena matches", "the driver, so the server may hold more"} {
		assert.Contains(t, c.String(), want)
	}
	c.add(Step{Matches: 68, Limit: byServer})
	assert.False(t, c.DriverLimited)
}
