package compat

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/internal/wirepb"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// version is a game's schema at one time.
type version struct {
	classes []*schema.Class
	table   *schema.Table
	// declarations holds the source of each class, field and call of the table on
	// the wire. That of a built-in field is its class.
	declarations map[proto.Message]protoreflect.Descriptor
	// paths holds where each file is.
	paths map[protoreflect.FileDescriptor]string
}

func newVersion() *version {
	return &version{declarations: map[proto.Message]protoreflect.Descriptor{}, paths: map[protoreflect.FileDescriptor]string{}}
}

// class returns a class that can cross the network, or nil.
func (v *version) class(name string) *schema.Class {
	if i := slices.IndexFunc(v.table.Sent(), func(c *schema.Class) bool { return c.Name == name }); i >= 0 {
		return v.table.Sent()[i]
	}
	return nil
}

func (v *version) hasPackage(name protoreflect.FullName) bool {
	return slices.ContainsFunc(v.table.Sent(), func(c *schema.Class) bool { return c.Desc.ParentFile().Package() == name })
}

// staysLocal reports whether a declaration is a property that is never sent, or a LOCAL call.
func (v *version) staysLocal(d protoreflect.Descriptor) bool {
	return slices.ContainsFunc(v.table.Sent(), func(c *schema.Class) bool {
		return slices.ContainsFunc(c.Fields, func(f schema.Field) bool { return f.Desc == d && f.Condition == troupepb.PropOptions_NEVER }) ||
			slices.ContainsFunc(c.Calls, func(call *schema.Call) bool { return call.Desc == d && call.To == troupepb.CallOptions_LOCAL })
	})
}

// index builds the table, and finds the declaration of each of its entries.
func (v *version) index() (err error) {
	declaredIn := map[string]string{}
	for _, c := range v.classes {
		path := v.paths[c.Desc.ParentFile()]
		if other, ok := declaredIn[c.Name]; ok {
			return fmt.Errorf("%s and %s both declare %s; name a folder with one version of the schema", other, path, c.Name)
		}
		declaredIn[c.Name] = path
	}
	if v.table, err = schema.NewTable(v.classes); err != nil {
		return err
	}
	for i, w := range v.table.Wire.Classes {
		c := v.table.Classes[i]
		v.declarations[w] = c.Desc
		for j, f := range c.Fields {
			if v.declarations[w.Fields[j]] = c.Desc; f.Desc != nil {
				v.indexField(w.Fields[j], f.Desc)
			}
		}
		for j, call := range c.Calls {
			v.declarations[w.Calls[j]] = call.Desc
			v.indexMessage(w.Calls[j].Args, call.Desc.Input())
			v.indexMessage(w.Calls[j].Reply, call.Desc.Output())
		}
		v.indexMessage(w.Input, c.Input)
	}
	return nil
}

func (v *version) indexField(w *wirepb.Field, f protoreflect.FieldDescriptor) {
	v.declarations[w] = f
	v.indexMessage(w.Message, schema.Element(f).Message())
}

func (v *version) indexMessage(ref uint32, m protoreflect.MessageDescriptor) {
	if ref == 0 {
		return
	}
	for _, w := range v.table.Wire.Messages[ref-1].Fields {
		if v.declarations[w] == nil {
			v.indexField(w, m.Fields().ByNumber(protoreflect.FieldNumber(w.Number)))
		}
	}
}
