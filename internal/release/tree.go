package release

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

const module = "github.com/troupe-net/troupe"

// tree is a checkout of Troupe, compiled.
type tree struct {
	ctx context.Context
	// root holds go.mod, and scratch is a folder for what the checks build.
	root, scratch string
	// packages is the module's, each after those that it imports.
	packages []listed
	files    *token.FileSet
	importer types.Importer
	// troupe builds the command once, and returns its path.
	troupe func() (string, error)
}

// listed is a package as "go list" describes it.
type listed struct {
	ImportPath, Name, Dir, Export string
	GoFiles, Imports, Deps        []string
}

// short drops the module's own path from a package's.
func short(path string) string { return strings.TrimPrefix(path, module+"/") }

// under reports whether a package is one of some folders, or lies below one.
func under(pkg string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(pkg+"/", folder+"/") })
}

func isInternal(pkg string) bool { return slices.Contains(strings.Split(pkg, "/"), "internal") }

// public reports whether programs may import the package, and count on it.
func (p listed) public() bool {
	unusable := short(p.ImportPath) == "connection" // Its one constructor takes internal types.
	return len(p.GoFiles) > 0 && p.Name != "main" && !isInternal(p.ImportPath) && !under(short(p.ImportPath), "examples") && !unusable
}

// run runs a program in a folder, and returns its standard output.
func run(ctx context.Context, dir, program string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w\n%s%s", filepath.Base(program), strings.Join(args, " "), err, out, &stderr)
	}
	return out, nil
}

func list(ctx context.Context, root string, args ...string) (packages []listed, err error) {
	out, err := run(ctx, root, "go", append([]string{"list", "-json=ImportPath,Name,Dir,Export,GoFiles,Imports,Deps"}, args...)...)
	for decoder := json.NewDecoder(bytes.NewReader(out)); err == nil && decoder.More(); {
		var p listed
		err = decoder.Decode(&p)
		packages = append(packages, p)
	}
	return packages, err
}

// load compiles the module at root. The types come from the compiler that built this code, so the two always agree.
func load(ctx context.Context, root, scratch string) (*tree, error) {
	all, err := list(ctx, root, "-export", "-deps", "./...")
	if err != nil {
		return nil, err
	}
	t := &tree{ctx: ctx, root: root, scratch: scratch, files: token.NewFileSet()}
	exports := map[string]string{}
	for _, p := range all {
		if exports[p.ImportPath] = p.Export; under(p.ImportPath, module) {
			t.packages = append(t.packages, p)
		}
	}
	t.importer = importer.ForCompiler(t.files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	t.troupe = sync.OnceValues(func() (string, error) {
		path := filepath.Join(scratch, "troupe.exe") // Windows needs the suffix, and the others ignore it.
		_, err := run(ctx, root, "go", "build", "-ldflags=-s -w", "-o", path, "./cmd/troupe")
		return path, err
	})
	return t, nil
}

func (t *tree) path(slashed string) string { return filepath.Join(t.root, filepath.FromSlash(slashed)) }
