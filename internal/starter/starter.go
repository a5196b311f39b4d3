// Package starter writes a new game. Its template is ordinary code of this
// module, so it is compiled and tested with the rest.
package starter

import (
	"embed"
	"errors"
	"fmt"
	"go/format"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/mod/module"

	"github.com/troupe-net/troupe/internal/gen"
)

//go:embed template/README.md template/cmd template/game template/gamepb/doc.go template/gamepb/game.proto
//go:embed template/web/*.go template/web/*.json template/web/*.ts template/web/.gitignore template/web/public template/web/src
var template embed.FS

// Game describes the game to write.
type Game struct {
	Dir string
	// Module is its module path. The default is made from the name of Dir.
	Module  string
	Runtime Runtime
}

// Write writes a game into its folder, which it makes if need be. If any of the
// files is there already, or writing fails, it leaves everything as it was.
func Write(g Game) error {
	dir, err := filepath.Abs(g.Dir)
	if err != nil {
		return err
	}
	name := nameOf(filepath.Base(dir))
	if g.Module == "" {
		g.Module = "example.com/" + name
	}
	if err := module.CheckImportPath(g.Module); err != nil {
		return fmt.Errorf("%w; give --module a path such as example.com/%s", err, name)
	}
	if strings.HasPrefix(troupeModule+"/", g.Module+"/") || strings.HasPrefix(g.Module, troupeModule+"/") {
		return fmt.Errorf("the module path %s overlaps Troupe's; give --module one such as example.com/%s", g.Module, name)
	}
	draft, err := os.MkdirTemp("", "troupe")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	if err := render(draft, name, g); err != nil {
		return err
	}
	return install(os.DirFS(draft), dir)
}

// nameOf makes of a folder's name one that can end a module path.
func nameOf(folder string) string {
	name := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(folder), "-")
	name = strings.Trim(name[:min(len(name), 32)], "-")
	if name == "" || name == "vendor" || module.CheckPath("example.com/"+name) != nil {
		return strings.TrimPrefix(name+"-game", "-")
	}
	return name
}

// render writes the whole game into an empty folder.
func render(dir, name string, g Game) error {
	goMod, goSum, err := g.Runtime.moduleFiles(g.Module)
	if err != nil {
		return err
	}
	files := map[string][]byte{"go.mod": goMod, "go.sum": goSum}
	fill := strings.NewReplacer(
		troupeModule+"/internal/starter/template", g.Module,
		"go run "+troupeModule+"/cmd/troupe", "go tool troupe",
		"mygame", name)
	err = eachFile(template, func(path string, data []byte) (err error) {
		if data = []byte(fill.Replace(string(data))); strings.HasSuffix(path, ".go") {
			data, err = format.Source(data) // It sorts the imports again.
		}
		files[strings.TrimPrefix(path, "template/")] = data
		return err
	})
	for path, data := range files {
		path = filepath.Join(dir, filepath.FromSlash(path))
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o666))
	}
	if err != nil {
		return err
	}
	generated, err := gen.Generate(nil, []string{filepath.Join(dir, "gamepb", "game.proto")})
	for path, data := range generated {
		err = errors.Join(err, os.WriteFile(path, data, 0o666))
	}
	return err
}

func eachFile(files fs.FS, visit func(path string, data []byte) error) error {
	return fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, path)
		if err != nil {
			return err
		}
		return visit(path, data)
	})
}
