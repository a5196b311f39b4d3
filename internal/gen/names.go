package gen

import (
	"go/token"
	"path"
	"strings"

	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/internal/schema"
)

// names is the identifiers of one Go scope, each with what declared it.
type names map[string]string

// declaredNames returns what protoc-gen-go declares in each package, and the
// faults of declarations to which it gives the same name.
func declaredNames(plugin *protogen.Plugin) (map[protogen.GoImportPath]names, []error) {
	all := map[protogen.GoImportPath]names{}
	var faults []error
	for _, file := range plugin.Files {
		if all[file.GoImportPath] == nil {
			all[file.GoImportPath] = names{}
		}
		taken, enums := all[file.GoImportPath], file.Enums
		declare := func(id protogen.GoIdent, kind string, d protoreflect.Descriptor) {
			if other, ok := taken[id.GoName]; ok && file.Generate {
				faults = append(faults, clash(d, id.GoName, other))
			}
			taken[id.GoName] = "the " + kind + " " + string(d.FullName())
		}
		eachMessage(file.Messages, func(m *protogen.Message) {
			if m.Desc.IsMapEntry() {
				return
			}
			declare(m.GoIdent, "message", m.Desc)
			for _, field := range m.Fields {
				if inOneof(field) {
					declare(field.GoIdent, "field", field.Desc)
				}
			}
			enums = append(enums[:len(enums):len(enums)], m.Enums...)
		})
		for _, e := range enums {
			declare(e.GoIdent, "enum", e.Desc)
			for _, v := range e.Values {
				declare(v.GoIdent, "enum value", v.Desc)
			}
		}
	}
	return all, faults
}

func clash(d protoreflect.Descriptor, name, other string) error {
	return schema.Errorf(d, "its Go code needs the name %s, and so does %s; rename one of them", name, other)
}

// claim reserves a name in a scope for what d declares, and returns it.
func (f *file) claim(scope names, name string, d protoreflect.Descriptor) string {
	if other, ok := scope[name]; ok {
		f.faults = append(f.faults, clash(d, name, other))
	}
	if !token.IsIdentifier(name) {
		f.faults = append(f.faults, schema.Errorf(d, "%s is no Go identifier; rename it", name))
	}
	scope[name] = string(d.FullName())
	return name
}

// aliasMark lengthens an import's name, and is taken off its path again.
const aliasMark = "_troupe"

// locals holds the names that generated functions declare, between spaces.
const locals = " args b behaviour blobs construct ctx e entry err f from h index init input k key m mark message number nums" +
	" ok old on options out point question r radius reply self state t then to v view zero actor "

// qualify returns an identifier as this file writes it. A package that is named
// like one of the generated variables is imported under another name.
func (f *file) qualify(id protogen.GoIdent) string {
	if id.GoImportPath != f.source.GoImportPath && strings.Contains(locals, " "+path.Base(string(id.GoImportPath))+" ") {
		id.GoImportPath += aliasMark
	}
	return f.out.QualifiedGoIdent(id)
}

func unmark(p protogen.GoImportPath) protogen.GoImportPath {
	if plain, ok := strings.CutSuffix(string(p), aliasMark); ok && strings.Contains(locals, " "+path.Base(plain)+" ") {
		return protogen.GoImportPath(plain)
	}
	return p
}
