package codec

import (
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/schema"
)

// Block is a parsed block, which baselines turn into a version. It refers to
// the stream's bytes, and is valid until the reader's next call.
type Block struct {
	Serial uint64
	tick   uint64
	header
	root  change
	parts []change
}

// change is what a block says of one part.
type change struct {
	id                    uint64
	key                   uint32
	class                 *schema.Class
	same, fresh, remasked bool
	mask                  schema.Mask
	values                []value
}

type value struct {
	field   int
	delta   int64
	data    []byte
	patched bool
	// bits is what it takes in the stream.
	bits int32
}

// Reader parses one stream at a time, and reuses its memory for the next.
type Reader struct {
	in      bitReader
	classes []*schema.Class
	model
	block Block
}

// Reset starts on a stream of the given tick, written with the given classes.
func (r *Reader) Reset(stream []byte, tick uint64, classes []*schema.Class) {
	r.in, r.classes, r.model = bitReader{buf: stream}, classes, model{tick: tick}
}

// Next returns the next block, or nil at the end of the stream.
func (r *Reader) Next() (*Block, error) {
	switch r.in.zeros(3) {
	case 1:
		r.last, r.previous = r.previous, r.last
	case 2:
		r.previous, r.last = r.last, r.shape()
	case 3:
		return nil, nil
	}
	gap := r.in.rice(&r.gaps)
	if r.last.class == nil || r.in.failed() || gap >= math.MaxUint64-r.serial {
		return nil, ErrMalformed
	}
	r.serial += gap + 1
	b := &r.block
	b.Serial, b.tick, b.header, b.parts = r.serial, r.tick, r.last.header, b.parts[:0]
	b.root = change{class: b.class, fresh: b.age == 0, remasked: b.flags&remasked != 0, values: b.root.values[:0]}
	r.mask(&b.root)
	r.fields(&b.root, r.last.fields, b.age == 0 || b.flags&absoluteNums != 0)
	if b.flags&withParts != 0 {
		r.parts()
	}
	if r.in.failed() {
		return nil, ErrMalformed
	}
	return b, nil
}

// Weigh reads the rest of the stream, and tells count how many bits each value
// takes. The field is -1 for the remainder of a block: its shape, serial and masks.
// What follows the last whole block is not counted.
func (r *Reader) Weigh(count func(class *schema.Class, field, bits int)) {
	for {
		start := r.in.pos
		b, _ := r.Next() // A malformed block ends the count.
		if b == nil {
			return
		}
		rest := r.in.pos - start - b.root.weigh(count)
		for i := range b.parts {
			rest -= b.parts[i].weigh(count)
		}
		count(b.class, -1, rest)
	}
}

func (c *change) weigh(count func(class *schema.Class, field, bits int)) (sum int) {
	for _, v := range c.values {
		count(c.class, v.field, int(v.bits))
		sum += int(v.bits)
	}
	return sum
}

// class reads the index of an actor or component class. It returns nil for
// anything else.
func (r *Reader) class(component bool) *schema.Class {
	i := r.in.below(len(r.classes))
	if r.in.failed() || r.classes[i].Component != component {
		r.in.bad = true
		return nil
	}
	return r.classes[i]
}

func (r *Reader) shape() (s shape) {
	if s.class = r.class(false); s.class == nil {
		return s
	}
	s.age = r.in.number()
	s.gap = uint8(r.in.below(maxReach + 1))
	s.flags = uint8(r.in.take(flagBits))
	s.fields = r.list(s.class)
	if s.age > r.tick || s.gap != 0 && (s.age == 0 || s.age > maxReach || s.flags&(absoluteNums|remasked) != 0) {
		r.in.bad = true
	}
	return s
}

func (r *Reader) list(c *schema.Class) (fields schema.Mask) {
	next := 0
	for range r.in.below(len(c.Fields) + 1) {
		next += r.in.below(len(c.Fields) - next)
		if r.in.failed() {
			return schema.Mask{}
		}
		fields = fields.With(next)
		next++
	}
	return fields
}

func (r *Reader) mask(c *change) {
	if !c.remasked {
		return
	}
	for i := range c.class.Fields {
		if r.in.flag() {
			c.mask = c.mask.With(i)
		}
	}
}

func (r *Reader) fields(c *change, fields schema.Mask, absolute bool) {
	for i := fields.Next(0); i >= 0 && !r.in.failed(); i = fields.Next(i + 1) {
		v, start := value{field: i}, r.in.pos
		if i < c.class.Nums {
			v.delta = protowire.DecodeZigZag(r.in.rice(r.context(c.class, i, absolute)))
		} else {
			v.patched = r.in.flag()
			v.data = r.in.bytes()
		}
		v.bits = int32(r.in.pos - start)
		c.values = append(c.values, v)
	}
}

func (r *Reader) parts() {
	var id uint64
	for range r.in.below(limits.Components + 1) {
		gap := r.in.number()
		if r.in.failed() || gap >= math.MaxUint64-id {
			r.in.bad = true
			return
		}
		id += gap + 1
		c := change{id: id, same: r.in.flag()}
		if !c.same {
			c.fresh = r.in.flag()
			if c.class = r.class(true); c.class == nil {
				return
			}
			if c.fresh {
				c.key = uint32(r.in.number())
			}
			c.remasked = r.in.flag()
			r.mask(&c)
			r.fields(&c, r.list(c.class), c.fresh)
		}
		r.block.parts = append(r.block.parts, c)
	}
}
