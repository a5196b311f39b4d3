package codec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/schema"
)

// subject is one actor at both ends.
type subject struct {
	serial, lastID uint64
	cur            frame.State
	// stored holds the versions that the receiver keeps, as the sender does.
	stored   []frame.State
	versions Versions
}

func changeNums(t *rapid.T, c *schema.Class, old []int64) []int64 {
	nums := slices.Clone(old)
	for range rapid.IntRange(0, min(3, len(nums))).Draw(t, "numbers") {
		i := rapid.IntRange(0, len(nums)-1).Draw(t, "field")
		if wrap := c.Fields[i].Step.Wrap; wrap != 0 {
			nums[i] = rapid.Int64Range(0, wrap-1).Draw(t, "angle")
		} else if rapid.Bool().Draw(t, "small") {
			nums[i] += rapid.Int64Range(-20, 20).Draw(t, "step")
		} else {
			nums[i] = rapid.OneOf(rapid.Int64(), rapid.SampledFrom([]int64{math.MinInt64, math.MaxInt64, 0})).Draw(t, "value")
		}
	}
	return nums
}

func changePart(t *rapid.T, p *frame.Part) {
	if len(p.Blobs) == 0 {
		return
	}
	p.Blobs = slices.Clone(p.Blobs)
	switch i := rapid.IntRange(0, len(p.Class.Fields)-1).Draw(t, "field"); rapid.IntRange(0, 4).Draw(t, "change") {
	case 0:
		p.Mask = p.Mask.Without(i)
	case 1:
		p.Mask = p.Class.All
	case 2:
		p.Blobs[i%len(p.Blobs)] = rapid.SampledFrom([]string{"", "a blob that is long enough for a patch to be worth its while"}).Draw(t, "blob")
	default:
		p.Blobs[i%len(p.Blobs)] = edit(t, p.Blobs[i%len(p.Blobs)])
	}
}

func (s *subject) change(t *rapid.T, classes []*schema.Class, tick uint64) {
	s.cur.Tick, s.cur.Nums = tick, changeNums(t, s.cur.Body.Root.Class, s.cur.Nums)
	s.cur.Nums[schema.Y] += 7
	body := *s.cur.Body
	body.Components = slices.Clone(body.Components)
	switch what, n := rapid.IntRange(0, 9).Draw(t, "what"), len(body.Components); {
	case what > 5:
		return
	case what > 3:
		changePart(t, &body.Root)
	case what == 3 || n == 0:
		p := blankPart(classes[rapid.IntRange(lampClass, emptyClass).Draw(t, "class")])
		s.lastID += rapid.Uint64Range(1, 1<<40).Draw(t, "id")
		p.ID, p.Key, p.Nums = s.lastID, rapid.Uint32().Draw(t, "key"), changeNums(t, p.Class, make([]int64, p.Class.Nums))
		changePart(t, &p)
		body.Components = append(body.Components, p)
	case what == 2:
		i := rapid.IntRange(0, n-1).Draw(t, "removed")
		body.Components = slices.Delete(body.Components, i, i+1)
	default:
		p := &body.Components[rapid.IntRange(0, n-1).Draw(t, "changed")]
		p.Nums = changeNums(t, p.Class, p.Nums)
		changePart(t, p)
	}
	s.cur.Body = &body
}

// baselines draws none, one or two of the stored versions, mostly recent ones.
func (s *subject) baselines(t *rapid.T) (base, prev frame.State) {
	i := len(s.stored) - 1 - rapid.IntRange(0, len(s.stored)).Draw(t, "base")
	if i < 0 {
		return base, prev
	}
	if base = s.stored[i]; rapid.IntRange(0, 9).Draw(t, "forgotten") == 9 {
		base.Nums = nil
	}
	if i -= 1 + rapid.IntRange(0, i).Draw(t, "prev"); i >= 0 {
		prev = s.stored[i]
	}
	return base, prev
}

func TestAnyVersionsRoundTrip(t *testing.T) {
	classes := testClasses()
	var w Writer
	var r Reader
	rapid.Check(t, func(t *rapid.T) {
		var subjects []*subject
		var serial uint64
		for range rapid.IntRange(1, 4).Draw(t, "actors") {
			serial += rapid.Uint64Range(1, 1<<50).Draw(t, "serial")
			subjects = append(subjects, &subject{serial: serial, cur: blank(classes[rapid.IntRange(moverClass, wideClass).Draw(t, "class")], 0)})
		}
		tick := rapid.Uint64Range(0, 1<<61).Draw(t, "tick")
		for range rapid.SampledFrom([]int{3, 12, 45}).Draw(t, "ticks") {
			tick += rapid.SampledFrom([]uint64{1, 1, 2, 3, 31, 1 << 33}).Draw(t, "ticks")
			w.Reset(tick)
			for _, s := range subjects {
				s.change(t, classes, tick)
				base, prev := s.baselines(t)
				w.Block(s.serial, &s.cur, &base, &prev)
			}
			sent := subjects
			if rapid.IntRange(0, 4).Draw(t, "undo") == 4 {
				w.Undo()
				sent = sent[:len(sent)-1]
			}
			r.Reset(w.Bytes(), tick, classes)
			for _, s := range sent {
				b, err := r.Next()
				require.NoError(t, err)
				require.Equal(t, s.serial, b.Serial)
				got, err := s.versions.Add(b, stateBytes)
				require.NoError(t, err)
				require.Equal(t, describe(s.cur, true), describe(got, false))
				s.stored = append(s.stored[max(0, len(s.stored)+1-limits.Baselines):], s.cur)
			}
			b, err := r.Next()
			require.NoError(t, err)
			require.Nil(t, b)
		}
	})
}

// P7.
func TestHiddenValuesLeaveNoTrace(t *testing.T) {
	class := testClasses()[moverClass]
	secret := func(tick uint64, n int64, blob string) frame.State {
		s := blank(class, tick)
		s.Nums[schema.X], s.Nums[schema.Y], s.Body.Root.Blobs[0] = n*int64(tick), int64(tick), blob
		s.Body.Root.Mask = class.All.Without(schema.X).Without(class.Nums)
		return s
	}
	assert.Equal(t, stream(secret(3, 0, "")), stream(secret(3, 99, "secret")))
	assert.Equal(t, stream(secret(3, 0, ""), secret(2, 0, ""), secret(1, 0, "")), stream(secret(3, 99, "new"), secret(2, 5, "old"), secret(1, 7, "")))
}

func TestAnglesTakeTheShortWayRound(t *testing.T) {
	class := testClasses()[moverClass]
	turned := func(from, to int64) []byte {
		base, cur := blank(class, 1), blank(class, 2)
		base.Nums[schema.Yaw], cur.Nums[schema.Yaw] = from, to
		return stream(cur, base)
	}
	assert.Equal(t, turned(10, 13), turned(turn-1, 2))
	assert.Equal(t, turned(13, 10), turned(2, turn-1))
}

// movers returns three consecutive versions of each of 50 actors that walk along curves.
func movers(class *schema.Class) (all [][3]frame.State) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		var versions [3]frame.State
		body, x, y, heading := blank(class, 0).Body, random.Float64()*9000, random.Float64()*9000, random.Float64()*6
		for i := range versions {
			heading += 0.02
			x, y = x+20*math.Cos(heading), y+20*math.Sin(heading)
			nums := make([]int64, class.Nums)
			nums[schema.X], nums[schema.Y], nums[schema.Yaw] = int64(x), int64(y), int64(heading*turn/(2*math.Pi))
			versions[i] = frame.State{Tick: uint64(100 + i), Nums: nums, Body: body}
		}
		all = append(all, versions)
	}
	return all
}

func writeMovers(w *Writer, all [][3]frame.State) []byte {
	w.Reset(102)
	for i := range all {
		w.Block(uint64(i+1), &all[i][2], &all[i][1], &all[i][0])
	}
	return w.Bytes()
}

func TestMoversAreCheap(t *testing.T) {
	var w Writer
	all := movers(testClasses()[moverClass])
	assert.Less(t, len(writeMovers(&w, all)), 2*len(all))
	assert.Zero(t, testing.AllocsPerRun(10, func() { writeMovers(&w, all) }))
}

func BenchmarkWrite50Movers(b *testing.B) {
	var w Writer
	all := movers(testClasses()[moverClass])
	b.ReportAllocs()
	for b.Loop() {
		writeMovers(&w, all)
	}
	b.ReportMetric(float64(len(w.Bytes())), "bytes/update")
}

func BenchmarkRead50Movers(b *testing.B) {
	var r Reader
	classes := testClasses()
	data := writeMovers(new(Writer), movers(classes[moverClass]))
	b.ReportAllocs()
	for b.Loop() {
		r.Reset(data, 102, classes)
		for range 50 {
			if block, err := r.Next(); block == nil {
				b.Fatal("a block is missing: ", err)
			}
		}
	}
}
