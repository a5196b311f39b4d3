// Package gen turns a game's .proto files into Go: protobuf's own messages, and
// beside them each class's state, comparison, stubs and handler interfaces.
package gen

import (
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/troupe-net/troupe/internal/gen/ts"
)

// Generate compiles .proto files, and returns the Go files to write, by path.
//
// Imports are looked for under importPaths, or if there are none, beside the
// given files. A file's Go package is its go_package, which must lie in the Go
// module that holds the file; with no go_package it is the file's own folder.
func Generate(importPaths, files []string) (map[string][]byte, error) {
	importPaths, names, err := locate(importPaths, files)
	if err != nil {
		return nil, err
	}
	request, err := compile(importPaths, names)
	if err != nil {
		return nil, err
	}
	root, module, err := findModule(filepath.Dir(files[0]))
	if err != nil {
		return nil, err
	}
	if err := placePackages(request, importPaths, root, module); err != nil {
		return nil, err
	}
	response, err := respond(request, true)
	if err != nil {
		return nil, err
	}
	out := map[string][]byte{}
	for _, f := range response.File {
		out[filepath.Join(root, filepath.FromSlash(strings.TrimPrefix(f.GetName(), module+"/")))] = []byte(f.GetContent())
	}
	return out, nil
}

// Source is a compiled .proto file.
type Source struct {
	File protoreflect.FileDescriptor
	// Path is where it is, or empty for one that is built into the generator.
	Path string
	// Named says that it was asked for, and not only imported.
	Named bool
}

// Parse compiles .proto files as [Generate] does, and returns them and all that
// they import. They need not be in a Go module.
func Parse(importPaths, files []string) ([]Source, error) {
	importPaths, names, err := locate(importPaths, files)
	if err != nil {
		return nil, err
	}
	request, err := compile(importPaths, names)
	if err != nil {
		return nil, err
	}
	var parsed []Source
	known := &protoregistry.Files{}
	for _, source := range request.ProtoFile {
		file, err := protodesc.NewFile(source, known)
		if err != nil {
			return nil, err
		}
		if err := known.RegisterFile(file); err != nil {
			return nil, err
		}
		parsed = append(parsed, Source{file, find(importPaths, file.Path()), slices.Contains(names, file.Path())})
	}
	return parsed, nil
}

// TypeScript compiles .proto files as [Parse] does, and returns the TypeScript
// files to write into a folder, by path.
func TypeScript(importPaths, files []string, dir string) (map[string][]byte, error) {
	sources, err := Parse(importPaths, files)
	if err != nil {
		return nil, err
	}
	var named []protoreflect.FileDescriptor
	for _, source := range sources {
		if source.Named {
			named = append(named, source.File)
		}
	}
	code, err := ts.Generate(named)
	out := map[string][]byte{}
	for name, text := range code {
		out[filepath.Join(dir, filepath.FromSlash(name))] = text
	}
	return out, err
}
