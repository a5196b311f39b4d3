// Package gamepb is the Go code of game.proto. The same command writes the page's TypeScript.
package gamepb

//go:generate go run github.com/troupe-net/troupe/cmd/troupe gen --ts ../web/src game.proto
