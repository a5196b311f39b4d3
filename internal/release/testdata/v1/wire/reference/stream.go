package reference

import (
	"fmt"
	"strings"

	"github.com/troupe-net/troupe/internal/wirepb"
)

type shape struct {
	class                 uint64
	age, gap              uint64
	zeroed, masked, parts bool
	fields                []int
}

type block struct {
	shape
	serial, tick uint64
	root         change
	components   []change
}

// change is what a block says of one part. Its mask is nil if it has none.
type change struct {
	class       *wirepb.Class
	id, key     uint64
	same, fresh bool
	mask        []bool
	values      []value
}

type value struct {
	field   int
	delta   int64
	patched bool
	bytes   []byte
}

type stream struct {
	bitSource
	table    *wirepb.Table
	contexts [64]uint64
}

// blocks parses a stream.
func (d *Decoder) blocks(data []byte, tick uint64) (blocks []block) {
	s := stream{bitSource: bitSource{data: data}, table: d.table}
	var last, previous *shape
	var serial, serials uint64
	for {
		code := s.zeros(3)
		switch code {
		case 1:
			last, previous = previous, last
		case 2:
			previous, last = last, s.shape(tick)
		case 3:
			return blocks
		}
		need(last != nil, "a block has no shape")
		serial = following(serial, s.rice(&serials))
		b := block{shape: *last, serial: serial, tick: tick, root: change{class: s.table.Classes[last.class]}}
		if b.masked {
			b.root.mask = s.mask(len(b.root.class.Fields))
		}
		b.root.values = s.values(b.class, b.fields, b.age == 0 || b.zeroed)
		if b.parts {
			b.components = s.components()
		}
		need(s.at <= 8*uint64(len(data)), "a block passes the end of its stream")
		d.note("block of serial %d, %s shape: %s", serial, [...]string{"last", "previous", "new"}[code], b)
		blocks = append(blocks, b)
	}
}

func following(last, skipped uint64) uint64 {
	need(last+skipped+1 > last, "a serial or an id overflows")
	return last + skipped + 1
}

func (s *stream) class(component bool) uint64 {
	i := s.number()
	need(i < uint64(len(s.table.GetClasses())) && s.table.Classes[i].Component == component, "class %d is not of the right kind", i)
	return i
}

func (s *stream) shape(tick uint64) *shape {
	h := &shape{class: s.class(false), age: s.number(), gap: s.number(), zeroed: s.flag(), masked: s.flag(), parts: s.flag()}
	h.fields = s.list(len(s.table.Classes[h.class].Fields))
	need(h.age <= tick && h.gap <= 32, "a baseline is out of reach")
	need(h.gap == 0 || 1 <= h.age && h.age <= 32 && !h.zeroed && !h.masked, "a block cannot extrapolate")
	return h
}

func (s *stream) values(class uint64, fields []int, absolute bool) (values []value) {
	for _, i := range fields {
		v, context := value{field: i}, 23*class+uint64(i)
		if absolute {
			context += 32
		}
		if s.table.Classes[class].Fields[i].Blob {
			v.patched, v.bytes = s.flag(), s.bytes()
		} else {
			v.delta = unzigzag(s.rice(&s.contexts[context%64]))
		}
		values = append(values, v)
	}
	return values
}

func (s *stream) components() (components []change) {
	n := s.number()
	need(n <= 256, "an actor has %d components", n)
	var id uint64
	for range n {
		id = following(id, s.number())
		c := change{id: id, same: s.flag()}
		if !c.same {
			c.fresh = s.flag()
			class := s.class(true)
			if c.class = s.table.Classes[class]; c.fresh {
				c.key = s.number()
			}
			if s.flag() {
				c.mask = s.mask(len(c.class.Fields))
			}
			c.values = s.values(class, s.list(len(c.class.Fields)), c.fresh)
		}
		components = append(components, c)
	}
	return components
}

func (b block) String() string {
	text := fmt.Sprintf("age %d gap %d%s%s", b.age, b.gap, when(b.zeroed, " zeroed"), b.root)
	for _, c := range b.components {
		text += fmt.Sprintf("; component %d%s%s%s", c.id, when(c.same, " same"), when(c.fresh, " fresh"), c)
	}
	return text
}

func (c change) String() string {
	var text strings.Builder
	text.WriteString(when(c.mask != nil, " mask "))
	for _, visible := range c.mask {
		text.WriteString(when(visible, "1") + when(!visible, "0"))
	}
	for _, v := range c.values {
		if f := c.class.Fields[v.field]; f.Blob {
			fmt.Fprintf(&text, " %s[%s%d bytes]", f.Name, when(v.patched, "patch of "), len(v.bytes))
		} else {
			fmt.Fprintf(&text, " %s%+d", f.Name, v.delta)
		}
	}
	return text.String()
}
