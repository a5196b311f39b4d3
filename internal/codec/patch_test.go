package codec

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// edit returns a blob that has much in common with old.
func edit(t *rapid.T, old string) string {
	for range rapid.IntRange(1, 3).Draw(t, "edits") {
		from := rapid.IntRange(0, len(old)).Draw(t, "from")
		to := rapid.IntRange(from, min(len(old), from+40)).Draw(t, "to")
		if rapid.Bool().Draw(t, "move") {
			old = old[:from] + old[to:] + old[from:to]
		} else {
			old = old[:from] + string(rapid.SliceOfN(rapid.Byte(), 0, 40).Draw(t, "new")) + old[to:]
		}
	}
	return old
}

// cost checks that a patch makes blob of old, and returns the bytes to send.
func cost(t require.TestingT, d *differ, old, blob string) int {
	steps := d.diff(old, blob)
	if steps == nil {
		return len(blob)
	}
	got, err := patch(old, steps, len(blob))
	require.NoError(t, err)
	require.True(t, got == blob, "the patch makes another blob")
	require.Less(t, len(steps), len(blob))
	return len(steps)
}

func TestPatchesRoundTrip(t *testing.T) {
	var d differ
	rapid.Check(t, func(t *rapid.T) {
		blob := string(rapid.SliceOfN(rapid.ByteRange(0, rapid.Byte().Draw(t, "alphabet")), 20, 400).Draw(t, "blob"))
		for range 5 {
			old := blob
			blob = edit(t, old)
			cost(t, &d, old, blob)
		}
	})
}

// P9.
func TestPatchesCostAboutWhatChanged(t *testing.T) {
	const size = 12
	random := rand.New(rand.NewPCG(1, 2))
	element := func() string {
		return string(binary.LittleEndian.AppendUint64([]byte{0x0a, 10, 0x08, 0x01}, random.Uint64()))
	}
	for _, count := range []int{1000, 80_000} {
		list := make([]string, count)
		for i := range list {
			list[i] = element()
		}
		old := strings.Join(list, "")
		for name, c := range map[string]struct {
			changes int
			list    []string
		}{
			"changed":     {1, slices.Concat(list[:500], []string{element()}, list[501:])},
			"inserted":    {1, slices.Concat(list[:500], []string{element()}, list[500:])},
			"removed":     {1, slices.Concat(list[:500], list[501:])},
			"appended":    {1, slices.Concat(list, []string{element()})},
			"scrolled":    {2, slices.Concat(list[1:], []string{element()})},
			"rotated":     {2, slices.Concat(list[500:], list[:500])},
			"two removed": {2, slices.Concat(list[:100], list[101:900], list[901:])},
		} {
			assert.LessOrEqual(t, cost(t, new(differ), old, strings.Join(c.list, "")), c.changes*(size+16), "%s, of %d", name, count)
		}
	}
}

func TestPatchRefuses(t *testing.T) {
	step := func(literal string, copied, distance int) []byte {
		var d differ
		d.step(literal, copied, distance)
		return d.out
	}
	for name, steps := range map[string][]byte{
		"a cut literal":           {5, 'a'},
		"no length to copy":       {1, 'a'},
		"no distance":             {1, 'a', 0},
		"a copy before the start": step("", 1, -1),
		"a copy past the end":     step("", 2, 9),
		"a huge distance":         slices.Concat(step("", 5, 0), step("", 1, math.MaxInt)),
		"too long a literal":      step(strings.Repeat("a", 16), 0, 0),
		"too many copies":         slices.Concat(step("", 10, 0), step("", 10, -10)),
	} {
		_, err := patch("0123456789", steps, 15)
		assert.ErrorIs(t, err, ErrMalformed, name)
	}
}

func FuzzPatch(f *testing.F) {
	old := "the quick brown fox jumps over the lazy dog"
	f.Add(old, new(differ).diff(old, "over the lazy dog the quick brown cat jumps"))
	f.Add(old, []byte(old[:20]+"leaps"+old[25:]))
	f.Fuzz(func(t *testing.T, old string, data []byte) {
		const maxBytes = 256
		if blob, err := patch(old, data, maxBytes); err == nil {
			require.LessOrEqual(t, len(blob), maxBytes)
		}
		cost(t, new(differ), old, string(data))
	})
}
