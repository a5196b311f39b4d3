package compat

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/internal/gen"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/internal/wirepb"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// version is a game's schema at one time.
type version struct {
	classes []*schema.Class
	table   *schema.Table
	// declarations holds the source of each class, field and call of the table on
	// the wire. That of a built-in field is its class.
	declarations map[proto.Message]protoreflect.Descriptor
	// paths holds where each file is.
	paths map[protoreflect.FileDescriptor]string
}

func newVersion() *version {
	return &version{declarations: map[proto.Message]protoreflect.Descriptor{}, paths: map[protoreflect.FileDescriptor]string{}}
}

// sent returns the classes that can cross the network.
func (v *version) sent() []*schema.Class { return v.table.Classes[:len(v.table.Wire.Classes)] }

// class returns one of those, or nil.
func (v *version) class(name string) *schema.Class {
	if i := slices.IndexFunc(v.sent(), func(c *schema.Class) bool { return c.Name == name }); i >= 0 {
		return v.sent()[i]
	}
	return nil
}

func (v *version) hasPackage(name protoreflect.FullName) bool {
	return slices.ContainsFunc(v.sent(), func(c *schema.Class) bool { return c.Desc.ParentFile().Package() == name })
}

// staysLocal reports whether a declaration is a property that is never sent, or a LOCAL call.
func (v *version) staysLocal(d protoreflect.Descriptor) bool {
	return slices.ContainsFunc(v.sent(), func(c *schema.Class) bool {
		return slices.ContainsFunc(c.Fields, func(f schema.Field) bool { return f.Desc == d && f.Condition == troupepb.PropOptions_NEVER }) ||
			slices.ContainsFunc(c.Calls, func(call *schema.Call) bool { return call.Desc == d && call.To == troupepb.CallOptions_LOCAL })
	})
}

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

// index builds the table, and finds the declaration of each of its entries.
func (v *version) index() (err error) {
	declaredIn := map[string]string{}
	for _, c := range v.classes {
		path := v.paths[c.Desc.ParentFile()]
		if other, ok := declaredIn[c.Name]; ok {
			return fmt.Errorf("%s and %s both declare %s; name a folder with one version of the schema", other, path, c.Name)
		}
		declaredIn[c.Name] = path
	}
	if v.table, err = schema.NewTable(v.classes); err != nil {
		return err
	}
	for i, w := range v.table.Wire.Classes {
		c := v.table.Classes[i]
		v.declarations[w] = c.Desc
		for j, f := range c.Fields {
			if v.declarations[w.Fields[j]] = c.Desc; f.Desc != nil {
				v.indexField(w.Fields[j], f.Desc)
			}
		}
		for j, call := range c.Calls {
			v.declarations[w.Calls[j]] = call.Desc
			v.indexMessage(w.Calls[j].Args, call.Desc.Input())
			v.indexMessage(w.Calls[j].Reply, call.Desc.Output())
		}
		v.indexMessage(w.Input, c.Input)
	}
	return nil
}

func (v *version) indexField(w *wirepb.Field, f protoreflect.FieldDescriptor) {
	v.declarations[w] = f
	v.indexMessage(w.Message, schema.Element(f).Message())
}

func (v *version) indexMessage(ref uint32, m protoreflect.MessageDescriptor) {
	if ref == 0 {
		return
	}
	for _, w := range v.table.Wire.Messages[ref-1].Fields {
		if v.declarations[w] == nil {
			v.indexField(w, m.Fields().ByNumber(protoreflect.FieldNumber(w.Number)))
		}
	}
}
