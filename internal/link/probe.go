package link

import (
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// Probe is a transport that wants to know what each packet carries, so that a
// test can lose or delay chosen things.
type Probe interface {
	// Carrying is called just before the packet is sent.
	Carrying(cargo []Cargo)
	// Split reports whether each message and block is to have a packet of its own.
	Split() bool
	// FirstPacket returns the number of the first packet.
	FirstPacket() uint64
}

// Cargo is one thing in a packet.
type Cargo struct {
	// Kind is STATE for a property, wherever it travels.
	Kind  wirepb.Kind
	Actor uint64
	// Call and Args are set for a call.
	Call *schema.Call
	Args []byte
	// Class, Key and Field are set for a property.
	Class *schema.Class
	Key   uint32
	Field *schema.Field
}

func (m *message) describe(cargo []Cargo) []Cargo {
	c := Cargo{Kind: m.kind, Actor: m.stream.actor, Call: m.call}
	if m.kind == wirepb.Kind_CALL {
		var call wirepb.Call
		_ = proto.Unmarshal(m.body, &call) // This side encoded it.
		c.Args = call.Args
	}
	return append(append(cargo, c), m.cargo...)
}

// properties lists the fields of cur that differ from base, or with no base, from zero.
func properties(cargo []Cargo, actor uint64, cur, base *frame.State) []Cargo {
	compare := func(p frame.Part, old *frame.Part) {
		for i := p.Mask.Next(0); i >= 0; i = p.Mask.Next(i + 1) {
			had := old != nil && old.Mask.Has(i)
			var same bool
			if n := p.Class.Nums; i >= n {
				same = !had && p.Blobs[i-n] == "" || had && p.Blobs[i-n] == old.Blobs[i-n]
			} else if had && old.Nums != nil {
				same = p.Nums[i] == old.Nums[i]
			} else {
				same = p.Nums[i] == 0
			}
			if !same {
				cargo = append(cargo, Cargo{Kind: wirepb.Kind_STATE, Actor: actor, Class: p.Class, Key: p.Key, Field: &p.Class.Fields[i]})
			}
		}
	}
	root, _ := cur.Part(0)
	if base.Body == nil {
		compare(root, nil)
	} else {
		old, _ := base.Part(0)
		compare(root, &old)
	}
	for _, p := range cur.Body.Components {
		compare(p, base.Body.Component(p.ID))
	}
	return cargo
}
