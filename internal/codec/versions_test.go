package codec

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/schema"
)

func TestVersionsKeepTheNewestInAnyOrder(t *testing.T) {
	classes := testClasses()
	at := func(tick uint64) frame.State {
		s := blank(classes[moverClass], tick)
		s.Nums[schema.X] = int64(tick * tick)
		return s
	}
	rapid.Check(t, func(t *rapid.T) {
		var v Versions
		kept := map[uint64]bool{}
		for range 150 {
			tick := rapid.Uint64Range(1, 100).Draw(t, "tick")
			data, base := stream(at(tick)), rapid.Uint64Range(0, tick-1).Draw(t, "base")
			if base != 0 {
				data = stream(at(tick), at(base))
			}
			got, err := v.Add(parse(t, classes, data, tick), stateBytes)
			if base != 0 && !kept[base] && !kept[tick] {
				require.ErrorIs(t, err, ErrNoBaseline)
				continue
			}
			require.NoError(t, err)
			require.Equal(t, at(tick).Nums, got.Nums)
			kept[tick] = true
			ticks := slices.Sorted(maps.Keys(kept))
			if len(ticks) > limits.Baselines {
				delete(kept, ticks[0])
			}
			require.Equal(t, at(slices.Max(ticks)).Nums, v.Newest().Nums)
		}
	})
}

func TestTrimKeepsEveryBaselineThatCanStillBeNamed(t *testing.T) {
	classes := testClasses()
	at := func(tick uint64) frame.State {
		s := blank(classes[moverClass], tick)
		s.Nums[schema.X] = int64(tick * tick)
		return s
	}
	rapid.Check(t, func(t *rapid.T) {
		var v Versions
		var base, prev frame.State
		for tick := uint64(1); tick <= 60; tick++ {
			if acked := tick - rapid.Uint64Range(1, min(tick, 12)).Draw(t, "lag"); acked > base.Tick {
				base, prev = at(acked), base
			}
			b := parse(t, classes, stream(at(tick), base, prev), tick)
			got, err := v.Add(b, stateBytes)
			require.NoError(t, err)
			v.Trim(b)
			require.Equal(t, at(tick).Nums, got.Nums)
			require.LessOrEqual(t, len(v.kept), int(tick-prev.Tick)+5)
		}
	})
}

func withLamp(s frame.State, class *schema.Class, blob string) frame.State {
	p := blankPart(class)
	p.ID, p.Nums = uint64(len(s.Body.Components)+1), make([]int64, class.Nums)
	copy(p.Blobs, []string{blob})
	s.Body.Components = append(s.Body.Components, p)
	return s
}

func TestVersionsRefuseABlockOfAnotherBaseline(t *testing.T) {
	classes := testClasses()
	mover, lamp := classes[moverClass], classes[lampClass]
	hidden, moved := blank(mover, 1), blank(mover, 2)
	hidden.Body.Root.Mask, moved.Nums[schema.X] = mover.All.Without(schema.X), 5
	for name, c := range map[string]struct {
		kept  frame.State
		block []byte
	}{
		"another class":                {blank(mover, 1), stream(blank(classes[wideClass], 2))},
		"a value outside the mask":     {hidden, stream(moved, blank(mover, 1))},
		"a component that it lacks":    {blank(mover, 1), stream(withLamp(blank(mover, 2), lamp, "b"), withLamp(blank(mover, 1), lamp, "a"))},
		"a component of another class": {withLamp(blank(mover, 1), classes[emptyClass], ""), stream(withLamp(blank(mover, 2), lamp, "b"), withLamp(blank(mover, 1), lamp, "a"))},
	} {
		var v Versions
		_, err := v.Add(parse(t, classes, stream(c.kept), 1), stateBytes)
		require.NoError(t, err)
		_, err = v.Add(parse(t, classes, c.block, 2), stateBytes)
		assert.ErrorIs(t, err, ErrMalformed, name)
		assert.EqualValues(t, 1, v.Newest().Tick, name)
	}
	_, err := parse(t, classes, stream(moved, hidden), 2).Absolute(stateBytes)
	assert.ErrorIs(t, err, ErrMalformed)
}

func TestVersionsBoundTheWholeState(t *testing.T) {
	classes := testClasses()
	sized := func(tick uint64, first, second, lamp int) frame.State {
		s := blank(classes[moverClass], tick)
		s.Body.Root.Blobs = []string{strings.Repeat("a", first), strings.Repeat("b", second)}
		return withLamp(s, classes[lampClass], strings.Repeat("c", lamp))
	}
	for _, c := range []struct {
		next frame.State
		fits bool
	}{
		{sized(2, 40, 20, 40), true}, {sized(2, 0, 100, 0), true}, {sized(2, 0, 0, 100), true},
		{sized(2, 40, 21, 40), false}, {sized(2, 40, 0, 61), false}, {sized(2, 40, 61, 0), false},
	} {
		var v Versions
		base := sized(1, 40, 0, 40)
		_, err := v.Add(parse(t, classes, stream(base), 1), 100)
		require.NoError(t, err)
		_, err = v.Add(parse(t, classes, stream(c.next, base), 2), 100)
		assert.Equal(t, c.fits, err == nil, describe(c.next, false))
	}
}

func FuzzReader(f *testing.F) {
	const maxBytes, tick = 300, 102
	classes := testClasses()
	version := func(tick uint64, text string) frame.State {
		s := blank(classes[moverClass], tick)
		s.Nums[schema.X], s.Nums[schema.Yaw], s.Body.Root.Blobs[0] = int64(tick*tick), int64(tick), "a long enough prefix, and then "+text
		return withLamp(withLamp(s, classes[lampClass], text), classes[emptyClass], "")
	}
	prev, base, masked := version(tick-3, "one"), version(tick-1, "two"), version(tick, "two")
	masked.Body.Root.Mask = schema.Movement()
	f.Add(stream(version(tick, "three")))
	f.Add(stream(version(tick, "three"), base, prev))
	f.Add(stream(masked, base))
	f.Add(writeMovers(new(Writer), movers(classes[moverClass])[:4]))

	f.Fuzz(func(t *testing.T, data []byte) {
		var r Reader
		r.Reset(data, tick, classes)
		for serial := uint64(0); ; {
			b, _ := r.Next()
			if b == nil {
				return
			}
			require.Greater(t, b.Serial, serial)
			serial = b.Serial

			var v Versions
			for _, s := range []frame.State{prev, base} {
				_, err := v.Add(parse(t, classes, stream(s), s.Tick), maxBytes)
				require.NoError(t, err)
			}
			got, err := v.Add(b, maxBytes)
			require.Equal(t, describe(base, true), describe(*v.at(base.Tick), false), "a baseline never changes")
			if err != nil {
				continue
			}
			total := size(&got.Body.Root)
			for i := range got.Body.Components {
				total += size(&got.Body.Components[i])
			}
			require.LessOrEqual(t, total, maxBytes)
			again, err := parse(t, classes, stream(got), tick).Absolute(maxBytes)
			require.NoError(t, err)
			require.Equal(t, describe(got, false), describe(again, false), "what is accepted is a version that a writer can send")
		}
	})
}
