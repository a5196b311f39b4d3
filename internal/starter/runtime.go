package starter

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"golang.org/x/mod/modfile"
)

const troupeModule = "github.com/troupe-net/troupe"

// Runtime is the copy of Troupe that a game builds with.
type Runtime struct {
	// Dir holds its source. Version is empty if that is a clone.
	Dir, Version string
	// sums is its own lines of go.sum, which a clone does not need.
	sums string
}

// Clone returns the runtime in a clone of Troupe's repository.
func Clone(dir string) (Runtime, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return Runtime{}, err
	}
	if !isClone(abs) {
		return Runtime{}, fmt.Errorf("%s is no clone of Troupe; give --runtime the folder whose go.mod says \"module %s\"", abs, troupeModule)
	}
	return Runtime{Dir: abs}, nil
}

func isClone(dir string) bool {
	data, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	return err == nil && modfile.ModulePath(data) == troupeModule
}

// Find returns the clone in which this program is run, or else the module version
// or the clone from which it was built.
func Find(ctx context.Context) (Runtime, error) {
	var o origin
	o.workDir, _ = os.Getwd()
	o.executable, _ = os.Executable()
	_, o.source, _, _ = runtime.Caller(0)
	if info, ok := debug.ReadBuildInfo(); ok {
		o.module = *cmp.Or(info.Main.Replace, &info.Main)
	}
	return o.find(ctx)
}

// origin is what a program can tell of where it comes from. Any of it may be missing.
type origin struct {
	workDir, executable string
	// source is one of its files, which -trimpath makes relative.
	source string
	// module has a Sum only if it was fetched.
	module debug.Module
}

func (o origin) find(ctx context.Context) (Runtime, error) {
	if dir := cloneAround(o.workDir); dir != "" {
		return Runtime{Dir: dir}, nil
	}
	if o.module.Path == troupeModule && o.module.Sum != "" {
		found, err := download(ctx, o.module)
		if err != nil {
			return Runtime{}, fmt.Errorf("cannot get Troupe %s: %w\nuse the Go settings with which troupe was installed, or give --runtime the path of a clone", o.module.Version, err)
		}
		return found, nil
	}
	if dir := cmp.Or(cloneAround(o.source), cloneAround(o.executable)); dir != "" {
		return Runtime{Dir: dir}, nil
	}
	return Runtime{}, errors.New("cannot find the clone of Troupe that this program was built from; give its path with --runtime PATH, or run the command inside it")
}

// cloneAround returns the clone that holds an absolute path, or nothing.
func cloneAround(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	for path = filepath.Clean(path); !isClone(path); path = filepath.Dir(path) {
		if path == filepath.Dir(path) {
			return ""
		}
	}
	return path
}

// download finds a version in the module cache, where installing it has left it,
// or fetches it again. The sum that the program was built with vouches for it, so
// a private copy needs no entry in the checksum database.
func download(ctx context.Context, built debug.Module) (Runtime, error) {
	outside, err := os.MkdirTemp("", "troupe") // Within a module, the command would edit that.
	if err != nil {
		return Runtime{}, err
	}
	defer func() { _ = os.RemoveAll(outside) }()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", "mod", "download", "-json", built.Path+"@"+built.Version)
	cmd.Dir, cmd.Env, cmd.Stderr = outside, append(os.Environ(), "GOWORK=off", "GONOSUMDB="+built.Path), &stderr
	out, err := cmd.Output()
	var got struct{ Dir, Sum, GoModSum, Error string }
	switch malformed := json.Unmarshal(out, &got); {
	case got.Error != "":
		return Runtime{}, errors.New(got.Error)
	case err != nil || malformed != nil:
		return Runtime{}, fmt.Errorf("go mod download: %w %s", cmp.Or(err, malformed), bytes.TrimSpace(stderr.Bytes()))
	case got.Sum != built.Sum:
		return Runtime{}, fmt.Errorf("its checksum is %s, and this program was built from %s", got.Sum, built.Sum)
	}
	sums := fmt.Sprintf("%s %s %s\n%[1]s %[2]s/go.mod %[4]s\n", built.Path, built.Version, got.Sum, got.GoModSum)
	return Runtime{Dir: got.Dir, Version: built.Version, sums: sums}, nil
}

// moduleFiles returns the go.mod and go.sum of a game. It requires all that the
// runtime does, at the same versions, so the runtime's go.sum covers it.
func (r Runtime) moduleFiles(module string) (goMod, goSum []byte, err error) {
	path := filepath.Join(r.Dir, "go.mod")
	data, errMod := os.ReadFile(path)
	goSum, errSum := os.ReadFile(filepath.Join(r.Dir, "go.sum"))
	if err := errors.Join(errMod, errSum); err != nil {
		return nil, nil, fmt.Errorf("%w; give --runtime a whole clone of Troupe", err)
	}
	theirs, err := modfile.ParseLax(path, data, nil)
	if err != nil {
		return nil, nil, err
	}
	requirements := []*modfile.Require{{}}
	requirements[0].Mod.Path, requirements[0].Mod.Version = troupeModule, cmp.Or(r.Version, "v0.0.0")
	for _, req := range theirs.Require {
		imported := req.Mod.Path == "google.golang.org/protobuf" || req.Mod.Path == "github.com/stretchr/testify"
		requirements = append(requirements, &modfile.Require{Mod: req.Mod, Indirect: !imported})
	}
	ours := &modfile.File{}
	err = ours.AddModuleStmt(module)
	if theirs.Go != nil {
		err = errors.Join(err, ours.AddGoStmt(theirs.Go.Version))
	}
	ours.SetRequireSeparateIndirect(requirements)
	err = errors.Join(err, ours.AddTool(troupeModule+"/cmd/troupe"))
	if r.Version == "" {
		err = errors.Join(err, ours.AddReplace(troupeModule, "", filepath.ToSlash(r.Dir), ""))
	}
	ours.Cleanup()
	return modfile.Format(ours.Syntax), append([]byte(r.sums), goSum...), err
}
