package release

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// node runs a script that needs the packages of web.
func (t *tree) node(script string, args ...string) ([]byte, error) {
	if _, err := os.Stat(t.path("web/node_modules")); err != nil {
		return nil, fmt.Errorf(`%w; run "npm ci" in web`, err)
	}
	return run(t.ctx, t.root, "node", append([]string{t.path(script)}, args...)...)
}

// typeScriptAPI lists what the compiler finds exported by the client's package.
func (t *tree) typeScriptAPI(facts) (facts, error) { return t.packageAPI(t.path("web")) }

// packageAPI lists the facts of the TypeScript package in a folder.
func (t *tree) packageAPI(dir string) (facts, error) {
	out, err := t.node("internal/release/exports.mjs", dir)
	f := facts{}
	for line := range strings.Lines(string(out)) {
		f[strings.TrimSpace(line)] = true
	}
	return f, err
}

// playTypeScript compiles a game's client against the tree's package, both with its released code and with
// what today's generator writes. Then the game's own test plays the first.
func (t *tree) playTypeScript(game string) error {
	dir, err := os.MkdirTemp(t.scratch, "web")
	if err != nil {
		return err
	}
	if err := errors.Join(os.CopyFS(dir, os.DirFS(game)), os.RemoveAll(filepath.Join(dir, "web", "pb"))); err != nil {
		return err
	}
	if err := t.gen(dir, "--ts", "web/pb"); err != nil {
		return err
	}
	config, err := json.Marshal(map[string]any{
		"extends":         t.path("web/tsconfig.json"),
		"compilerOptions": map[string]any{"typeRoots": []string{t.path("web/node_modules/@types")}},
		"include":         []string{filepath.ToSlash(filepath.Join(game, "web")), "web"},
		"exclude":         []string{},
	})
	path := filepath.Join(dir, "tsconfig.json")
	if err == nil {
		err = os.WriteFile(path, config, 0o666)
	}
	if err == nil {
		_, err = t.node("web/node_modules/typescript/bin/tsc", "-p", path)
	}
	if err == nil {
		_, err = run(t.ctx, game, "go", "test", "-count=1", "-vet=off", "-tags=node", "-run=TypeScript", ".",
			"-tsx="+t.path("web/node_modules/tsx/dist/cli.mjs"), "-tsconfig="+path)
	}
	return err
}
