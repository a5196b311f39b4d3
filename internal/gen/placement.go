package gen

import (
	"fmt"
	"go/build"
	"go/token"
	"io"
	"path"
	"strings"

	gomodule "golang.org/x/mod/module"
	"google.golang.org/protobuf/compiler/protogen"
)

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
