package release

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// records is the folder of the records. The go command's "./..." skips it, so "go generate" never refreshes them.
const records = "internal/release/testdata"

// kept has the source of each of a record's samples.
var kept = []struct{ from, to string }{
	{records + "/next/game", "game"},
	{records + "/next/wire", "wire"},
	{"internal/conformance/reference", "wire/reference"},
	{"internal/conformance/testdata/packets.json", "wire/packets.json"},
	{"internal/scenario/testdata", "scenarios"},
}

// Record writes the record of a new release from the checkout at root. It never replaces one, and leaves none if it fails.
func Record(ctx context.Context, root, name string) (err error) {
	if !releaseName.MatchString(name) {
		return fmt.Errorf("%.40q is no release's name; write it like v1, v1.2 or v1.2.3", name)
	}
	known, err := releases(filepath.Join(root, records))
	if err != nil {
		return fmt.Errorf("%w; run this in the folder that has Troupe's go.mod", err)
	}
	if slices.Contains(known, name) {
		return fmt.Errorf("%s has been recorded, and programs count on that; give the new release a name of its own", name)
	}
	scratch, err := os.MkdirTemp("", "troupe-release")
	if err != nil {
		return err
	}
	record := filepath.Join(root, records, name)
	defer func() {
		if err = errors.Join(err, os.RemoveAll(scratch)); err != nil {
			err = errors.Join(err, os.RemoveAll(record))
		}
	}()
	t, err := load(ctx, root, scratch)
	if err != nil {
		return err
	}
	if err := t.fill(record); err != nil {
		return err
	}
	for _, s := range append(samples, typeScriptSample) {
		if err := s.try(t, record); err != nil {
			return fmt.Errorf("a sample fails already, in %s; mend the code, or the source in %s/next: %w", s.name, records, err)
		}
	}
	return seal(record)
}

func (t *tree) fill(record string) error {
	// The copies import each other, and not their sources.
	var moves []string
	for _, k := range kept {
		moves = append(moves, module+"/"+k.from, path.Join(module, records, filepath.Base(record), k.to))
	}
	for _, k := range kept {
		if err := copySample(t.path(k.from), filepath.Join(record, k.to), strings.NewReplacer(moves...)); err != nil {
			return err
		}
	}
	if err := t.gen(filepath.Join(record, "game"), "--ts", "web/pb"); err != nil {
		return err
	}
	for _, s := range append(surfaces, typeScript) {
		f, err := s.read(t, nil)
		if err == nil {
			err = f.write(filepath.Join(record, s.file))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.file, err)
		}
	}
	return nil
}

// copySample copies a file, or a folder without the inputs that fuzzing has left in it.
func copySample(from, to string, imports *strings.Replacer) error {
	return filepath.WalkDir(from, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "fuzz" {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		target := to + strings.TrimPrefix(name, from)
		return errors.Join(os.MkdirAll(filepath.Dir(target), 0o777), os.WriteFile(target, []byte(imports.Replace(string(data))), 0o666))
	})
}
