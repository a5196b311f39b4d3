// Package codec turns versions of actors into bit-packed blocks and back.
//
// A block is the difference between a version and a baseline that the receiver
// has acknowledged. A stream holds the blocks of one tick, in order of serial,
// and can be parsed without any baseline, so a block that cannot be used
// spoils no other. docs/protocol-actors.md gives the layout.
//
// A block holds numbers, and blobs that an [Encoder] has made of the other values.
package codec

import (
	"errors"

	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/schema"
)

// ErrMalformed means that bytes are not what a writer could have made.
var ErrMalformed = errors.New("malformed block")

// maxReach is the most ticks between a block and its baseline, and between its
// two baselines, over which positions are extrapolated.
const maxReach = limits.Baselines

// InReach reports whether a block of a tick can use baselines of the other two.
func InReach(tick, base, prev uint64) bool { return tick-base <= maxReach && base-prev <= maxReach }

// shape is all of a block but its serial and values. Neighbours tend to have
// the same one, which then costs one bit.
type shape struct {
	header
	fields schema.Mask
}

type header struct {
	class *schema.Class
	// age is the tick less that of the baseline, or 0 if there is none.
	age uint64
	// gap is the baseline's tick less that of a second one, or 0.
	gap   uint8
	flags uint8
}

const (
	// absoluteNums says that the actor's own numbers ignore the baseline.
	absoluteNums = 1 << iota
	// remasked says that the set of visible fields follows.
	remasked
	// withParts says that the list of components follows.
	withParts
	flagBits = iota
)

// contexts is the number of running means. Fields that share one only
// compress worse.
const contexts = 64

// model is what writer and reader both learn in the course of one stream.
type model struct {
	tick           uint64
	serial         uint64
	last, previous shape
	gaps           average
	values         [contexts]average
}

func (m *model) context(c *schema.Class, field int, absolute bool) *average {
	i := 23*c.Index + field
	if absolute {
		i += contexts / 2
	}
	return &m.values[i&(contexts-1)]
}

// extrapolate continues the line through two baselines.
func extrapolate(base, prev int64, h *header) int64 {
	change := (base - prev) * int64(h.age)
	if h.gap == 1 {
		return base + change
	}
	return base + change/int64(h.gap)
}
