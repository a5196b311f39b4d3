package main

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/troupe-net/troupe/internal/gen"
)

func runGen(_ context.Context, args []string, stdout, stderr io.Writer) error {
	flags := newFlags("gen [-I FOLDER]... FILE.proto...", stderr)
	var importPaths []string
	flags.Func("I", "a `folder` in which to look for imports (default: beside the files)", func(dir string) error {
		importPaths = append(importPaths, dir)
		return nil
	})
	plugin := flags.Bool("plugin", false, "answer a request from protoc or buf on standard input")
	files, err := parse(flags, args)
	switch {
	case err != nil:
		return err
	case *plugin:
		return gen.Plugin(os.Stdin, stdout)
	case len(files) == 0:
		return misuse(flags, "name one or more .proto files")
	}
	generated, err := gen.Generate(importPaths, files)
	if err != nil {
		return err
	}
	for path, content := range generated {
		if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o666); err != nil {
			return err
		}
	}
	return nil
}
