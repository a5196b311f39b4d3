package frame

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/internal/limits"
)

func TestHistoryAgainstAListOfAllVersions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var h History
		var all []State
		tick, nums := rapid.Uint64Range(100, 1<<61).Draw(t, "tick"), make([]int64, rapid.SampledFrom([]int{1, 3, 63, 64, 65, 70, 1024}).Draw(t, "width"))
		pause := rapid.Uint64Range(1, rapid.SampledFrom([]uint64{1, 3, 12, 50}).Draw(t, "longest"))
		keep := rapid.SampledFrom([]uint64{0, 45, 100}).Draw(t, "keep")
		reach := max(keep, keptTicks)
		for i := range rapid.IntRange(1, 160).Draw(t, "versions") {
			tick += pause.Draw(t, "pause")
			nums[len(nums)-1-rapid.IntRange(0, len(nums)-1).Draw(t, "field")] = int64(i + 1)
			h.Push(tick, nums, keep)
			all = append(all, State{Tick: tick, Nums: append([]int64{}, nums...)})
			require.Equal(t, nums, h.Latest())
			require.LessOrEqual(t, uint64(h.size), max(limits.Baselines, 2*keep))

			for _, asked := range []uint64{tick + 5, tick, tick - reach, tick - rapid.Uint64Range(0, 100).Draw(t, "back")} {
				var want []int64
				for _, v := range all {
					if v.Tick <= asked {
						want = v.Nums
					}
				}
				if got := h.At(asked, nil); got != nil || asked+reach >= tick {
					require.Equal(t, want, got, "%d ticks back", tick-asked)
				}
			}
		}
	})
}

func TestHistoryGrowsWithTheRateOfChange(t *testing.T) {
	for pause, want := range map[uint64]int32{1: limits.Baselines, 10: 4, 100: 2} {
		var h History
		for i := range uint64(200) {
			h.Push(1+i*pause, []int64{0}, 0)
		}
		assert.Equal(t, want, h.size, "a change every %d ticks", pause)
		assert.Nil(t, h.At(1, nil), "the first version is forgotten")
	}
}

func TestHistoryKeepsOnlyTheNumbersThatChange(t *testing.T) {
	var h History
	nums := make([]int64, 13)
	for tick := range uint64(100) {
		nums[2]++
		h.Push(tick+1, nums, 0)
	}
	assert.Equal(t, []int64{90}, h.Row(90))
	assert.Len(t, h.cells, len(nums)+2*limits.Baselines)
}
