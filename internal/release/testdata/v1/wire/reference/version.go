package reference

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/troupe-net/troupe/internal/wirepb"
)

// field is a number or a blob. The zero value is outside the mask.
type field struct {
	visible bool
	number  int64
	blob    string
}

type part struct {
	class  *wirepb.Class
	key    uint64
	fields []field
}

// version holds parts by id. The root's is 0.
type version map[uint64]part

func (v version) ids() []uint64 { return slices.Sorted(maps.Keys(v)) }

func blank(class *wirepb.Class, key uint64) part {
	return part{class, key, slices.Repeat([]field{{visible: true}}, len(class.Fields))}
}

func (p part) clone() part { return part{p.class, p.key, slices.Clone(p.fields)} }

// resolve returns the block's version, or nil if a baseline is not kept.
func (b *block) resolve(kept map[uint64]version) version {
	base, second := kept[b.tick-b.age], kept[b.tick-b.age-b.gap]
	if b.age == 0 {
		base = version{0: blank(b.root.class, 0)}
	} else if base == nil || second == nil {
		return nil
	}
	root := base[0].clone()
	for i, f := range root.class.Fields {
		if n := &root.fields[i].number; b.zeroed {
			*n = 0
		} else if b.gap != 0 && f.Linear {
			*n += (*n - second[0].fields[i].number) * int64(b.age) / int64(b.gap)
		}
	}
	v := maps.Clone(base)
	if b.parts {
		clear(v)
	}
	v[0] = b.root.apply(root)
	for _, c := range b.components {
		old, ok := base[c.id]
		switch {
		case c.fresh:
			v[c.id] = c.apply(blank(c.class, c.key))
		case c.same:
			need(ok, "the baseline lacks component %d", c.id)
			v[c.id] = old
		default:
			v[c.id] = c.apply(old.clone())
		}
	}
	return v
}

func (c *change) apply(p part) part {
	need(p.class == c.class, "the baseline has no such part of class %s", c.class.Name)
	for i, visible := range c.mask {
		if p.fields[i].visible = visible; !visible {
			p.fields[i] = field{}
		}
	}
	for _, v := range c.values {
		f, spec := &p.fields[v.field], p.class.Fields[v.field]
		need(f.visible, "%s is outside the mask", spec.Name)
		switch wrap := int64(spec.Wrap); {
		case v.patched:
			f.blob = patch(f.blob, v.bytes)
		case spec.Blob:
			f.blob = string(v.bytes)
		case wrap != 0:
			f.number = ((f.number+v.delta)%wrap + wrap) % wrap
		default:
			f.number += v.delta
		}
	}
	return p
}

// cursor reads protobuf's varints and lengths.
type cursor []byte

func (c *cursor) take(n uint64) []byte {
	need(n <= uint64(len(*c)), "%d bytes pass the end", n)
	taken := (*c)[:n]
	*c = (*c)[n:]
	return taken
}

func (c *cursor) varint() uint64 {
	v, n := binary.Uvarint(*c)
	need(n > 0, "a varint is cut off or too long")
	c.take(uint64(n))
	return v
}

func patch(old string, steps cursor) string {
	var blob []byte
	var at uint64
	for len(steps) > 0 {
		blob = append(blob, steps.take(steps.varint())...)
		n := steps.varint()
		at += uint64(unzigzag(steps.varint()))
		need(at <= uint64(len(old)) && n <= uint64(len(old))-at, "a patch copies from outside the old blob")
		blob = append(blob, old[at:at+n]...)
		at += n
	}
	return string(blob)
}
