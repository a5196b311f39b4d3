package schema

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/internal/wirepb"
)

// Table is the classes of one side of a game. It is immutable.
type Table struct {
	// Classes is sorted by name, with those that are never sent last, so that the
	// order of registration never reaches the wire.
	Classes []*Class
	// Wire describes the classes that clients can have.
	Wire        *wirepb.Table
	Fingerprint [sha256.Size]byte
}

// NewTable takes over the classes, and numbers them.
func NewTable(classes []*Class) (*Table, error) {
	t := &Table{Classes: slices.Clone(classes), Wire: &wirepb.Table{}}
	last := func(c *Class) int {
		if c.NeverSent() {
			return 1
		}
		return 0
	}
	slices.SortFunc(t.Classes, func(a, b *Class) int { return cmp.Or(last(a)-last(b), cmp.Compare(a.Name, b.Name)) })
	d := describer{t.Wire, map[protoreflect.FullName]uint32{}}
	for i, c := range t.Classes {
		if i > 0 && c.Name == t.Classes[i-1].Name {
			return nil, fmt.Errorf("the class %s is registered twice; keep one", c.Name)
		}
		c.Index = i
		if !c.NeverSent() {
			t.Wire.Classes = append(t.Wire.Classes, d.class(c))
		}
	}
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(t.Wire)
	t.Fingerprint = sha256.Sum256(encoded)
	return t, err
}

// Sent returns the classes that clients can have, which are those of Wire.
func (t *Table) Sent() []*Class { return t.Classes[:len(t.Wire.Classes)] }

// describer writes classes as the wire has them. refs holds what message has returned.
type describer struct {
	table *wirepb.Table
	refs  map[protoreflect.FullName]uint32
}

func (d describer) class(c *Class) *wirepb.Class {
	out := &wirepb.Class{Name: c.Name, Component: c.Component, Input: d.message(c.Input), Predicted: c.Predicted}
	for i, f := range c.Fields {
		w := &wirepb.Field{Number: f.Number, Name: f.Name, Type: "int64", Step: f.Step.Size, Wrap: uint64(f.Step.Wrap)}
		if f.Desc != nil {
			w = d.field(f.Desc)
			if f.Desc.HasPresence() && f.Desc.Message() == nil || f.Desc.ContainingOneof() != nil {
				w.Type = "optional " + w.Type
			} else if f.Ref {
				w.Type = "troupe.Ref"
			}
		}
		w.Blob, w.Linear = i >= c.Nums, c.Linear.Has(i)
		out.Fields = append(out.Fields, w)
	}
	for _, call := range c.Calls {
		spec := &wirepb.CallSpec{Name: call.Name, Kind: call.Kind(), Args: d.message(call.Desc.Input())}
		if call.Replies {
			spec.Reply = d.message(call.Desc.Output())
		}
		out.Calls = append(out.Calls, spec)
	}
	return out
}

func (d describer) field(f protoreflect.FieldDescriptor) *wirepb.Field {
	step, _ := StepOf(f) // Build has refused a bad one.
	w := &wirepb.Field{
		Number: int32(f.Number()), Name: string(f.Name()), Type: Element(f).Kind().String(),
		Message: d.message(Element(f).Message()), Step: step.Size, Wrap: uint64(step.Wrap),
	}
	switch {
	case f.IsMap():
		w.Type = fmt.Sprintf("map<%s, %s>", f.MapKey().Kind(), w.Type)
	case f.IsList():
		w.Type = "repeated " + w.Type
	}
	return w
}

// message returns one more than m's index in the table, or 0 if m is nil.
func (d describer) message(m protoreflect.MessageDescriptor) uint32 {
	if m == nil {
		return 0
	}
	if ref, ok := d.refs[m.FullName()]; ok {
		return ref
	}
	out := &wirepb.Message{}
	d.table.Messages = append(d.table.Messages, out)
	ref := uint32(len(d.table.Messages))
	d.refs[m.FullName()] = ref
	for _, f := range SortedFields(m) {
		out.Fields = append(out.Fields, d.field(f))
	}
	return ref
}
