package gen

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"google.golang.org/protobuf/cmd/protoc-gen-go/internal_gengo"
	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/pluginpb"

	"github.com/troupe-net/troupe/internal/gen/ts"
)

// ErrNoModule means that a schema lies where Go could not import its code.
var ErrNoModule = errors.New("in no Go module")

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

// locate returns the folders in which to look for imports, and the files' names under them.
func locate(importPaths, files []string) (folders, names []string, err error) {
	if len(files) == 0 {
		return nil, nil, errors.New("no schema was given; name one or more .proto files")
	}
	beside := len(importPaths) == 0
	for _, file := range files {
		if info, err := os.Stat(file); err != nil {
			return nil, nil, fmt.Errorf("cannot read the schema: %w", err)
		} else if info.IsDir() {
			return nil, nil, fmt.Errorf("%s is a folder; name the .proto files in it", file)
		}
		if dir := filepath.Dir(file); beside && !slices.Contains(importPaths, dir) {
			importPaths = append(importPaths, dir)
		}
		name, err := importName(importPaths, file, beside)
		if err != nil {
			return nil, nil, err
		}
		if slices.Contains(names, name) {
			return nil, nil, fmt.Errorf("two files are both imported as %s; give -I a folder above them", name)
		}
		names = append(names, name)
	}
	return importPaths, names, nil
}

// importName returns the name by which a file is imported.
func importName(importPaths []string, file string, beside bool) (string, error) {
	if beside {
		return filepath.Base(file), nil
	}
	for _, dir := range importPaths {
		if name, ok := within(dir, file); ok {
			return name, nil
		}
	}
	return "", fmt.Errorf("%s is under none of the folders given with -I; add its own", file)
}

// within returns a path relative to a folder that holds it, with slashes.
func within(dir, file string) (string, bool) {
	dir, errDir := filepath.Abs(dir)
	file, errFile := filepath.Abs(file)
	name, err := filepath.Rel(dir, file)
	return filepath.ToSlash(name), errors.Join(errDir, errFile, err) == nil && filepath.IsLocal(name)
}

// findModule returns the folder and the path of the Go module that holds dir.
func findModule(dir string) (root, module string, err error) {
	if root, err = filepath.Abs(dir); err != nil {
		return "", "", err
	}
	for {
		if data, err := os.ReadFile(filepath.Join(root, "go.mod")); err == nil && modfile.ModulePath(data) != "" {
			return root, modfile.ModulePath(data), nil
		}
		if root == filepath.Dir(root) {
			return "", "", fmt.Errorf(`%s is %w; run "go mod init" there or above`, dir, ErrNoModule)
		}
		root = filepath.Dir(root)
	}
}

// placePackages gives a Go package to each file that has none, and checks that
// what is generated lies in the module.
func placePackages(request *pluginpb.CodeGeneratorRequest, importPaths []string, root, module string) error {
	var parameters []string
	for _, file := range request.ProtoFile {
		goPackage, _, _ := strings.Cut(file.GetOptions().GetGoPackage(), ";")
		if goPackage == "" || strings.HasPrefix(goPackage, ".") {
			for _, dir := range slices.Backward(importPaths) {
				source := filepath.Join(dir, filepath.FromSlash(file.GetName()))
				if _, err := os.Stat(source); err != nil {
					continue
				}
				if inside, ok := within(root, filepath.Join(filepath.Dir(source), file.GetOptions().GetGoPackage())); ok {
					inside, _, _ = strings.Cut(inside, ";")
					goPackage = path.Join(module, inside)
				}
			}
			if goPackage == module && !strings.ContainsAny(module, "./") {
				return fmt.Errorf("%s: protobuf's generator cannot write to the root of a module whose path has no dot or slash; move the schema into a folder, such as gamepb", file.GetName())
			}
			if strings.ContainsAny(file.GetName()+goPackage, ",=") {
				return fmt.Errorf("%s: protobuf's generator cannot take a comma or an equals sign in its path; rename the file or its folder", file.GetName())
			}
			parameters = append(parameters, "M"+file.GetName()+"="+goPackage)
		}
		if inModule := goPackage == module || strings.HasPrefix(goPackage, module+"/"); !inModule && slices.Contains(request.FileToGenerate, file.GetName()) {
			return fmt.Errorf("%s: its Go package %q is outside the module %s; start go_package with that path, or remove it", file.GetName(), goPackage, module)
		}
	}
	request.Parameter = proto.String(strings.Join(parameters, ","))
	return nil
}

// respond generates the classes' code, and with messages that of protoc-gen-go too.
func respond(request *pluginpb.CodeGeneratorRequest, messages bool) (*pluginpb.CodeGeneratorResponse, error) {
	plugin, err := protogen.Options{ImportRewriteFunc: unmark}.New(request)
	if err != nil {
		return nil, err
	}
	plugin.SupportedFeatures = internal_gengo.SupportedFeatures
	plugin.SupportedEditionsMinimum = internal_gengo.SupportedEditionsMinimum
	plugin.SupportedEditionsMaximum = internal_gengo.SupportedEditionsMaximum
	taken, faults := declaredNames(plugin)
	for _, file := range plugin.Files {
		if !file.Generate {
			continue
		}
		if messages {
			faults = append(faults, checkPlacement(file))
			internal_gengo.GenerateFile(plugin, file)
		}
		// The runtime imports its options, so they cannot import the runtime.
		if file.Desc.Path() != optionsFile {
			faults = append(faults, generateFile(plugin, file, taken[file.GoImportPath]))
		}
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	response := plugin.Response()
	if response.Error != nil {
		return nil, errors.New(response.GetError())
	}
	return response, nil
}

// Plugin answers protoc or buf, to run beside protoc-gen-go.
func Plugin(in io.Reader, out io.Writer) error {
	data, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	request := &pluginpb.CodeGeneratorRequest{}
	if err := proto.Unmarshal(data, request); err != nil {
		return fmt.Errorf("the input is no request from protoc or buf: %w", err)
	}
	response, err := respond(request, false)
	if err != nil {
		response = &pluginpb.CodeGeneratorResponse{Error: proto.String(err.Error())}
	}
	if data, err = proto.Marshal(response); err != nil {
		return err
	}
	_, err = out.Write(data)
	return err
}
