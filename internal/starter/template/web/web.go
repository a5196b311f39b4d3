// Package web holds the game's page, so that the server needs no other file.
package web

import (
	"embed"
	"io/fs"
)

//go:embed public
var public embed.FS

// Files returns what is in public. After a change in src, run "npm run bundle" here.
func Files() fs.FS {
	files, _ := fs.Sub(public, "public") // The name is valid.
	return files
}
