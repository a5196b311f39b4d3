package codec

import (
	"fmt"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/schema"
)

const (
	turn       = 4096
	stateBytes = 1 << 20
)

// The indexes of the classes in testClasses.
const (
	moverClass = iota
	wideClass
	lampClass
	emptyClass
)

// testClasses returns two actor classes, one with over 64 fields, and two
// component classes.
func testClasses() (classes []*schema.Class) {
	for i, size := range [][2]int{moverClass: {schema.Builtins + 2, 2}, wideClass: {70, 3}, lampClass: {2, 1}, emptyClass: {0, 0}} {
		c := &schema.Class{Index: i, Component: i >= lampClass, Nums: size[0], Fields: make([]schema.Field, size[0]+size[1])}
		for j := range c.Fields {
			if c.All = c.All.With(j); c.Component || j >= schema.Teleports {
				continue
			}
			if c.Stepped = c.Stepped.With(j); j <= schema.Z {
				c.Linear = c.Linear.With(j)
			} else if j <= schema.Roll {
				c.Fields[j].Step.Wrap = turn
			}
		}
		classes = append(classes, c)
	}
	return classes
}

func blankPart(c *schema.Class) frame.Part {
	return frame.Part{Class: c, Mask: c.All, Blobs: make([]string, c.Blobs())}
}

func blank(c *schema.Class, tick uint64) frame.State {
	return frame.State{Tick: tick, Nums: make([]int64, c.Nums), Body: &frame.Body{Root: blankPart(c)}}
}

// describe lists all that a version holds. With visible, it lists zero for
// what lies outside a mask, as the receiver is to hold it.
func describe(s frame.State, visible bool) (lines []string) {
	root := s.Body.Root
	root.Nums = s.Nums
	for _, p := range append([]frame.Part{root}, s.Body.Components...) {
		nums, blobs, mask := slices.Clone(p.Nums), slices.Clone(p.Blobs), []int{}
		for i := range p.Class.Fields {
			switch {
			case p.Mask.Has(i):
				mask = append(mask, i)
			case visible && i < len(nums):
				nums[i] = 0
			case visible:
				blobs[i-len(nums)] = ""
			}
		}
		lines = append(lines, fmt.Sprintf("tick %d class %d id %d key %d mask %v: %v %q", s.Tick, p.Class.Index, p.ID, p.Key, mask, nums, blobs))
	}
	return lines
}

// stream returns a stream of one block. Its baselines are optional.
func stream(cur frame.State, baselines ...frame.State) []byte {
	var w Writer
	baselines = append(baselines, frame.State{}, frame.State{})
	w.Reset(cur.Tick)
	w.Block(1, &cur, &baselines[0], &baselines[1])
	return w.Bytes()
}

// parse returns the first block of a stream.
func parse(t require.TestingT, classes []*schema.Class, data []byte, tick uint64) *Block {
	var r Reader
	r.Reset(data, tick, classes)
	b, err := r.Next()
	require.NoError(t, err)
	require.NotNil(t, b)
	return b
}
