package gen

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bufbuild/protocompile"

	troupeproto "github.com/troupe-net/troupe/proto"
)

// ErrNoImport means that an imported file was not found.
var ErrNoImport = errors.New("the import is not found")

// find returns the path of an imported file, or nothing.
func find(importPaths []string, name string) string {
	for _, dir := range importPaths {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			return path
		}
	}
	return ""
}

// resolve returns an imported file.
func resolve(importPaths []string, name string) (found protocompile.SearchResult, err error) {
	path := find(importPaths, name)
	own, builtin := troupeproto.Importable(name)
	switch {
	case path == "" && builtin:
		return protocompile.SearchResult{Source: strings.NewReader(own)}, nil
	case path == "":
		return found, fmt.Errorf("%w: %s is not under %s; correct the name, or add its folder with -I", ErrNoImport, name, strings.Join(importPaths, " or "))
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return found, err
	}
	text, err := normalise(name, data)
	return protocompile.SearchResult{Source: strings.NewReader(text)}, err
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
