package gen

import (
	"context"
	"errors"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/ast"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/pluginpb"
)

// optionsFile is the import that gives a schema Troupe's options.
const optionsFile = "troupe/troupe.proto"

// compile parses files, which are named relative to the import paths, into
// what protoc would hand to a plugin.
func compile(importPaths, files []string) (*pluginpb.CodeGeneratorRequest, error) {
	var faults []error
	var last ast.SourcePos
	compiler := protocompile.Compiler{
		Resolver: protocompile.WithStandardImports(protocompile.ResolverFunc(func(name string) (protocompile.SearchResult, error) {
			return resolve(importPaths, name)
		})),
		SourceInfoMode: protocompile.SourceInfoStandard,
		MaxParallelism: 1,
		Reporter: reporter.NewReporter(func(err reporter.ErrorWithPos) error {
			// The parser follows a fault with syntax errors at the same place.
			if err.GetPosition() != last || !strings.Contains(err.Error(), "syntax error") {
				faults = append(faults, advise(err))
			}
			last = err.GetPosition()
			return nil
		}, nil),
	}
	compiled, err := compiler.Compile(context.Background(), files...)
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	if err != nil {
		return nil, err
	}
	request := &pluginpb.CodeGeneratorRequest{FileToGenerate: files}
	added := map[string]bool{}
	var add func(protoreflect.FileDescriptor)
	add = func(file protoreflect.FileDescriptor) {
		if added[file.Path()] {
			return
		}
		added[file.Path()] = true
		for i := range file.Imports().Len() {
			add(file.Imports().Get(i))
		}
		request.ProtoFile = append(request.ProtoFile, protodesc.ToFileDescriptorProto(file))
	}
	for _, file := range compiled {
		add(file)
	}
	// The round trip turns the compiler's dynamic options into our own types.
	encoded, err := proto.Marshal(request)
	if err != nil {
		return nil, err
	}
	return request, proto.Unmarshal(encoded, request)
}
