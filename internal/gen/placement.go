package gen

import (
	"errors"
	"fmt"
	"go/build"
	"go/token"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	gomodule "golang.org/x/mod/module"
	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/pluginpb"
)

// ErrNoModule means that a schema lies where Go could not import its code.
var ErrNoModule = errors.New("in no Go module")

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

// checkPlacement refuses a schema whose code the go command would pass over, or could not import.
func checkPlacement(file *protogen.File) error {
	if err := gomodule.CheckImportPath(string(file.GoImportPath)); err != nil && !build.IsLocalImport(string(file.GoImportPath)) {
		return fmt.Errorf("%s: Go cannot import its package: %w; rename the folder, or name another with option go_package", file.Desc.Path(), err)
	}
	if !token.IsIdentifier(string(file.GoPackageName)) {
		return fmt.Errorf("%s: a Go package cannot be named %q; change what follows the semicolon in go_package", file.Desc.Path(), file.GoPackageName)
	}
	anySystem := build.Context{GOOS: "any", GOARCH: "any", OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("package p")), nil
	}}
	name := path.Base(file.GeneratedFilenamePrefix) + ".pb.go"
	if built, err := anySystem.MatchFile("", name); err == nil && !built {
		return fmt.Errorf("%s: Go leaves out a file named like %s, which starts with _ or a dot, or ends in the name of a system or a processor; rename the schema", file.Desc.Path(), name)
	}
	return nil
}
