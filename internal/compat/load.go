package compat

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/troupe-net/troupe/internal/gen"
	"github.com/troupe-net/troupe/internal/schema"
)

func loadNew(importPaths, files []string) (*version, error) {
	v := newVersion()
	if err := v.read(importPaths, files); err != nil {
		return nil, err
	}
	return v, v.index()
}

// loadOld never looks outside the old schema's folder, since a present file that
// stood in for an old one would hide its own changes.
func loadOld(old string, importPaths []string) (*version, error) {
	info, err := os.Stat(old)
	if err != nil {
		return nil, fmt.Errorf("%w; name a .proto file, or a folder of them", err)
	}
	root, files := filepath.Dir(old), []string{old}
	if info.IsDir() {
		root = filepath.Clean(old)
		if files, err = schemasUnder(root); err != nil {
			return nil, err
		}
	}
	v := newVersion()
	for _, file := range files {
		if err := v.read(oldImportPaths(root, file, importPaths), []string{file}); errors.Is(err, gen.ErrNoImport) {
			return nil, fmt.Errorf("%w\ngive --check a folder that holds the old files with all that they import", err)
		} else if err != nil {
			return nil, err
		}
	}
	if len(v.classes) == 0 {
		return nil, errors.New("it declares no actor or component; name the .proto files with which the old clients were built, or their folder")
	}
	return v, v.index()
}

// schemasUnder returns the .proto files in a folder and those below it, but for hidden ones.
func schemasUnder(root string) (files []string, err error) {
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && strings.EqualFold(filepath.Ext(name), ".proto"):
			files = append(files, filepath.Join(root, filepath.FromSlash(name)))
		}
		return nil
	})
	return files, err
}

// oldImportPaths returns the folders from a file's own up to root, and then the
// present import paths as they would lie under root.
func oldImportPaths(root, file string, importPaths []string) []string {
	folders := []string{filepath.Dir(file)}
	for dir := folders[0]; dir != root && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		folders = append(folders, dir)
	}
	for _, dir := range importPaths {
		if filepath.IsLocal(dir) && filepath.Clean(dir) != "." {
			folders = append(folders, filepath.Join(root, dir))
		}
	}
	return folders
}

// read adds the classes of files and of what they import, unless it has read them.
func (v *version) read(importPaths, files []string) error {
	sources, err := gen.Parse(importPaths, files)
	if err != nil {
		return err
	}
	known := map[string]bool{}
	for _, path := range v.paths {
		known[path] = true
	}
	var faults []error
	for _, source := range sources {
		v.paths[source.File] = cmp.Or(source.Path, source.File.Path())
		if source.Path != "" && !known[source.Path] {
			classes, err := schema.File(source.File)
			v.classes, faults = append(v.classes, classes...), append(faults, err)
		}
	}
	return errors.Join(faults...)
}
