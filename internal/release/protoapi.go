package release

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// neverMarshalled has the messages that stay within one process.
const neverMarshalled = "troupe/mail.proto"

func (t *tree) protoAPI(facts) (facts, error) {
	var names []string
	err := fs.WalkDir(os.DirFS(t.path("proto")), ".", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".proto") && name != neverMarshalled {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return listProto(t.ctx, &protocompile.SourceResolver{ImportPaths: []string{t.path("proto")}}, names)
}

func listProto(ctx context.Context, resolver protocompile.Resolver, names []string) (facts, error) {
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(resolver)}
	files, err := compiler.Compile(ctx, names...)
	f := facts{}
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		f.add(file.Path(), "%s, package %s", file.Syntax(), file.Package())
		for _, option := range settings(file.Options().ProtoReflect()) {
			if !isInternal(option) { // Nobody imports the Go of such a file.
				f.add(file.Path(), "option %s", option)
			}
		}
		f.addScope(file)
		for service := range all(file.Services()) {
			f.addProto(service, "service in %s", file.Path())
			for m := range all(service.Methods()) {
				f.addProto(m, "rpc from %s to %s", m.Input().FullName(), m.Output().FullName())
			}
		}
	}
	return f, nil
}

// protoScope is a file or a message.
type protoScope interface {
	Messages() protoreflect.MessageDescriptors
	Enums() protoreflect.EnumDescriptors
	Extensions() protoreflect.ExtensionDescriptors
}

func (f facts) addScope(scope protoScope) {
	for m := range all(scope.Messages()) {
		f.addProto(m, "message in %s", m.ParentFile().Path())
		for field := range all(m.Fields()) {
			f.addProto(field, "field %s", fieldText(field))
		}
		f.addScope(m)
	}
	for e := range all(scope.Enums()) {
		f.addProto(e, "enum in %s", e.ParentFile().Path())
		for value := range all(e.Values()) {
			f.addProto(value, "value %d of %s", value.Number(), e.Name())
		}
	}
	for x := range all(scope.Extensions()) {
		f.addProto(x, "extension %s, of %s", fieldText(x), x.ContainingMessage().FullName())
	}
}

// addProto puts all options into the one line, because even a new one, such as a step, can change the bytes.
func (f facts) addProto(d protoreflect.Descriptor, format string, args ...any) {
	f.add(string(d.FullName()), "%s%s", fmt.Sprintf(format, args...), enclose(" [", settings(d.Options().ProtoReflect()), "]"))
}

func fieldText(d protoreflect.FieldDescriptor) string {
	text := d.Kind().String()
	if d.Message() != nil {
		text = string(d.Message().FullName())
	} else if d.Enum() != nil {
		text = string(d.Enum().FullName())
	}
	switch {
	case d.HasOptionalKeyword(), d.Cardinality() != protoreflect.Optional:
		text = d.Cardinality().String() + " " + text
	case d.ContainingOneof() != nil:
		text += " in oneof " + string(d.ContainingOneof().Name())
	}
	return fmt.Sprintf("%d, %s", d.Number(), text)
}

// settings writes the fields of some options. Protobuf's own text format differs between builds, on purpose.
func settings(options protoreflect.Message) (texts []string) {
	options.Range(func(d protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		values := []protoreflect.Value{v}
		if d.IsList() {
			values = slices.Collect(all(v.List()))
		}
		for _, v := range values {
			if d.Message() != nil {
				texts = append(texts, fmt.Sprintf("%s={%s}", d.Name(), strings.Join(settings(v.Message()), ", ")))
			} else if d.Name() != "deprecated" {
				texts = append(texts, fmt.Sprintf("%s=%v", d.Name(), v))
			}
		}
		return true
	})
	slices.Sort(texts)
	return texts
}

// all ranges over one of protobuf's lists.
func all[T any](list interface {
	Len() int
	Get(int) T
}) func(func(T) bool) {
	return func(yield func(T) bool) {
		for i := 0; i < list.Len() && yield(list.Get(i)); i++ {
		}
	}
}
