package release

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/troupe-net/troupe/internal/gen"
)

const schemaFiles = "*/*.proto"

// sample is something that users of a release keep, and that must go on working.
type sample struct {
	name string
	try  func(t *tree, record string) error
	// advice says what to do if it does not.
	advice string
}

var (
	samples = []sample{
		{"the game", func(t *tree, record string) error { return t.test(record, "./game") },
			"Games keep the code that they once generated. Put back what it calls, with its old behaviour."},
		{"the game generated anew", (*tree).regenerate,
			"Games keep their schemas and their own code. Make the generator take the one, and write all that the other uses."},
		{"the schema as a baseline", func(t *tree, record string) error { return t.gen(filepath.Join(record, "game"), "--check", ".") },
			`Games keep old schemas for "troupe gen --check". Make it read this one, and find no change.`},
		{"the scenarios", (*tree).runScenarios,
			`Users keep scripts for "troupe scenario". Go on taking the old words, with their old meaning.`},
		{"the decoder", func(t *tree, record string) error {
			return t.test(record, "./wire", "-golden="+t.path("internal/conformance/testdata/packets.json"))
		}, "A released peer would misread today's packets. Send the old bytes, and show a new feature in a golden connection of its own."},
	}
	typeScriptSample = sample{"the TypeScript game", func(t *tree, record string) error { return t.playTypeScript(filepath.Join(record, "game")) },
		"Pages keep the code that they once generated. Put back what it calls, with its old types and behaviour."}
)

func (t *tree) test(dir string, args ...string) error {
	_, err := run(t.ctx, dir, "go", append([]string{"test", "-count=1", "-timeout=3m", "-vet=off", "-ldflags=-s -w"}, args...)...)
	return err
}

func (t *tree) runTroupe(dir string, args ...string) error {
	troupe, err := t.troupe()
	if err == nil {
		_, err = run(t.ctx, dir, troupe, args...)
	}
	return err
}

// glob is for files that must exist.
func glob(dir, pattern string) ([]string, error) {
	names, err := fs.Glob(os.DirFS(dir), pattern)
	if len(names) == 0 {
		return nil, errors.Join(err, fmt.Errorf("%s has no %s", dir, pattern))
	}
	return names, err
}

// gen runs "troupe gen" on a game's schema, in its folder.
func (t *tree) gen(game string, flags ...string) error {
	files, err := glob(game, schemaFiles)
	if err != nil {
		return err
	}
	return t.runTroupe(game, slices.Concat([]string{"gen", "-I", "."}, flags, files)...)
}

// regenerate tests the game with what today's generator writes in place of the released code, which it leaves as it is.
func (t *tree) regenerate(record string) error {
	game := filepath.Join(record, "game")
	files, err := glob(game, schemaFiles)
	if err != nil {
		return err
	}
	for i, name := range files {
		files[i] = filepath.Join(game, name)
	}
	generated, err := gen.Generate([]string{game}, files)
	dir, errDir := os.MkdirTemp(t.scratch, "generated")
	replace := map[string]string{}
	for path, code := range generated {
		if released, _ := os.ReadFile(path); errDir == nil && !bytes.Equal(released, code) { // One that is missing is new.
			replace[path] = filepath.Join(dir, fmt.Sprint(len(replace), ".go"))
			err = errors.Join(err, os.WriteFile(replace[path], code, 0o666))
		}
	}
	if err = errors.Join(err, errDir); err != nil || len(replace) == 0 {
		return err
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replace}) // It has only strings.
	path := filepath.Join(dir, "overlay.json")
	if err := os.WriteFile(path, overlay, 0o666); err != nil {
		return err
	}
	return t.test(game, "-overlay="+path, ".")
}

func (t *tree) runScenarios(record string) error {
	files, err := glob(record, "scenarios/*.txt")
	if err != nil {
		return err
	}
	return t.runTroupe(record, slices.Insert(files, 0, "scenario")...)
}
