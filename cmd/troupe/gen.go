package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/troupe-net/troupe/internal/cli"
	"github.com/troupe-net/troupe/internal/compat"
	"github.com/troupe-net/troupe/internal/gen"
)

func runGen(_ context.Context, args []string, stdout, stderr io.Writer) error {
	flags := cli.NewFlags("troupe gen", "[-I FOLDER]... [--ts FOLDER] [--check OLD [--allow-losses]] FILE.proto...\n       troupe gen --plugin", stdout, stderr)
	var importPaths []string
	flags.Func("I", "a `folder` in which to look for imports (default: beside the files)", func(dir string) error {
		importPaths = append(importPaths, dir)
		return nil
	})
	plugin := flags.Bool("plugin", false, "answer a request from protoc or buf on standard input")
	ts := flags.String("ts", "", "write TypeScript into this `folder` too, or outside a Go module only that.\nWith --check, fail if what is there is out of date")
	old := flags.String("check", "", "write nothing, and fail for the changes from an `old` schema that would lock its clients out,\nor that they would silently do without. It is a .proto file, a folder of them,\nor in bash <(git show v1:game.proto)")
	allowLosses := flags.Bool("allow-losses", false, "with --check, pass classes, calls and fields that are removed, renamed or renumbered")
	files, err := flags.Operands(args)
	switch {
	case err != nil:
		return err
	case *plugin && (flags.NFlag() > 1 || len(files) > 0):
		return flags.Misuse("a plugin writes only Go, for the files in its request; give --plugin alone")
	case *allowLosses && !flags.Given("check"):
		return flags.Misuse("--allow-losses goes with --check; give that too")
	case *plugin:
		return gen.Plugin(os.Stdin, stdout)
	case len(files) == 0:
		return flags.Misuse("name one or more .proto files")
	}
	generated := map[string][]byte{}
	if *ts != "" {
		if generated, err = gen.TypeScript(importPaths, files, *ts); err != nil {
			return err
		}
	}
	if flags.Given("check") {
		return cmp.Or(checkSchema(*old, importPaths, files, *allowLosses, stdout), checkCurrent(generated, stdout))
	}
	goFiles, err := gen.Generate(importPaths, files)
	if err != nil && (*ts == "" || !errors.Is(err, gen.ErrNoModule)) {
		return err
	}
	maps.Copy(generated, goFiles)
	return writeGenerated(generated)
}

func holds(path string, content []byte) bool {
	present, err := os.ReadFile(path)
	return err == nil && bytes.Equal(present, content)
}

func checkCurrent(generated map[string][]byte, stdout io.Writer) (err error) {
	for _, path := range slices.Sorted(maps.Keys(generated)) {
		if !holds(path, generated[path]) {
			fmt.Fprintf(stdout, "%s is out of date. Run this command without --check.\n", path)
			err = cli.ErrFailed
		}
	}
	return err
}

func writeGenerated(generated map[string][]byte) error {
	for path, content := range generated {
		if holds(path, content) {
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

func checkSchema(old string, importPaths, files []string, allowLosses bool, stdout io.Writer) error {
	report, err := compat.Check(old, importPaths, files)
	if err != nil {
		return err
	}
	for _, line := range slices.Concat(report.LockOuts, report.Losses, report.Notes) {
		fmt.Fprintln(stdout, line)
	}
	if len(report.LockOuts) > 0 {
		fmt.Fprintf(stdout, "Clients built with %s would be refused as incompatible.\n", old)
		return cli.ErrFailed
	}
	if len(report.Losses) > 0 && !allowLosses {
		fmt.Fprintf(stdout, "Clients built with %s would connect, and silently do without that. Change it back, or give --allow-losses and, to refuse them, raise MinBuild.\n", old)
		return cli.ErrFailed
	}
	fmt.Fprintf(stdout, "Clients built with %s can still connect.\n", old)
	return nil
}
