package codec

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/schema"
)

func TestAStrideWritesTheBitsOfABlock(t *testing.T) {
	classes, strides := testClasses(), 0
	rapid.Check(t, func(t *rapid.T) {
		const first, last = 100, 140
		var fast, again, plain Writer
		var known Strides
		fast.Reset(last)
		again.Reset(last)
		plain.Reset(last)
		for serial := range uint64(rapid.IntRange(1, 12).Draw(t, "actors")) {
			cur := blank(classes[rapid.SampledFrom([]int{moverClass, moverClass, wideClass}).Draw(t, "class")], last)
			root := &cur.Body.Root
			for _, hidden := range rapid.SliceOfN(rapid.IntRange(0, schema.Builtins), 0, 2).Draw(t, "hidden") {
				root.Mask = root.Mask.Without(hidden)
			}
			var history frame.History
			wild := rapid.IntRange(0, 3).Draw(t, "wild") == 3
			history.Push(first, cur.Nums, 0)
			for tick := uint64(first + 1); tick <= last; tick++ {
				if wild && (tick > last-4 || tick%13 == 0) {
					cur.Nums = changeNums(t, root.Class, cur.Nums)
				}
				if tick > last-4 {
					cur.Nums[schema.X] += rapid.Int64Range(-1<<20, 1<<20).Draw(t, "step")
					cur.Nums[schema.Yaw] = rapid.Int64Range(0, turn-1).Draw(t, "yaw")
				}
				if cur.Nums[schema.Y] += 7; serial%3 != 2 || tick%5 == 0 || tick == last {
					history.Push(tick, cur.Nums, 0)
				}
			}
			version := func(tick uint64) *frame.State {
				return &frame.State{Tick: tick, Nums: history.At(tick, nil), Body: cur.Body}
			}
			base, prev := version(last-rapid.SampledFrom([]uint64{1, 1, 1, 2, 30, 36}).Draw(t, "age")), &frame.State{}
			if gap := rapid.SampledFrom([]uint64{1, 1, 1, 0, 3}).Draw(t, "gap"); gap > 0 && InReach(last, base.Tick, base.Tick-gap) {
				prev = version(base.Tick - gap)
			}
			plain.Block(serial+1, &cur, base, prev)
			if fast.Stride(serial+1, root, &history, base.Tick, prev.Tick, &known) {
				strides++
				require.True(t, again.Stride(serial+1, root, nil, base.Tick, prev.Tick, &known), "a known stride needs no history")
			} else {
				fast.Block(serial+1, &cur, base, prev)
				again.Block(serial+1, &cur, base, prev)
			}
			require.Equal(t, plain.Bits(), fast.Bits())
		}
		if rapid.Bool().Draw(t, "undo") {
			fast.Undo()
			again.Undo()
			plain.Undo()
		}
		require.Equal(t, plain.Bytes(), fast.Bytes())
		require.Equal(t, plain.Bytes(), again.Bytes())
	})
	assert.NotZero(t, strides)
}
