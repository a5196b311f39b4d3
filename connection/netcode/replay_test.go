package netcode

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestReplayWindowMatchesASet(t *testing.T) {
	const size = replayWindowSize
	starts := rapid.SampledFrom([]uint64{0, 1 << 32, 1 << 63, math.MaxUint64 - 2*size, math.MaxUint64})
	steps := rapid.OneOf(
		rapid.Int64Range(-3, 3),
		rapid.Int64Range(-2*size, 2*size),
		rapid.SampledFrom([]int64{-size - 1, -size, -size + 1, size - 1, size, size + 1}),
	)
	rapid.Check(t, func(t *rapid.T) {
		var w replayWindow
		var newest uint64
		marked := map[uint64]bool{}
		s := starts.Draw(t, "start")
		for _, step := range rapid.SliceOfN(steps, 50, 200).Draw(t, "steps") {
			want := marked[s] || s < newest && newest-s >= size
			require.Equal(t, want, w.seen(s), "sequence %d after %d", s, newest)
			if !want {
				w.mark(s)
				marked[s], newest = true, max(newest, s)
			}
			if next := newest + uint64(step); step < 0 == (next < newest) {
				s = next
			}
		}
	})
}
