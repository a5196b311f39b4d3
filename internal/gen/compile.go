// Package gen turns a game's .proto files into Go: protobuf's own messages, and
// beside them each class's state, comparison, stubs and handler interfaces.
package gen

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/pluginpb"

	"github.com/troupe-net/troupe/proto/troupepb"
)

// optionsFile is the import that gives a schema Troupe's options.
const optionsFile = "troupe/troupe.proto"

// compile parses files, which are named relative to the import paths, into
// what protoc would hand to a plugin.
func compile(importPaths, files []string) (*pluginpb.CodeGeneratorRequest, error) {
	var faults []error
	sources := &protocompile.SourceResolver{ImportPaths: importPaths}
	compiler := protocompile.Compiler{
		Resolver: protocompile.WithStandardImports(protocompile.ResolverFunc(func(path string) (protocompile.SearchResult, error) {
			found, err := sources.FindFileByPath(path)
			switch {
			case !errors.Is(err, fs.ErrNotExist):
				return found, err
			case path == optionsFile:
				return protocompile.SearchResult{Desc: troupepb.File_troupe_troupe_proto}, nil
			}
			return found, fmt.Errorf("%s is not under %s; correct the name, or add its folder with -I", path, strings.Join(importPaths, " or "))
		})),
		SourceInfoMode: protocompile.SourceInfoStandard,
		MaxParallelism: 1,
		Reporter: reporter.NewReporter(func(err reporter.ErrorWithPos) error {
			if strings.Contains(err.Error(), "unknown extension troupe.") {
				faults = append(faults, fmt.Errorf("%w; check its spelling, and that the file has import %q", err, optionsFile))
			} else {
				faults = append(faults, err)
			}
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
