// Command server hosts matches of the game, and serves its page. Run it with --help for its flags.
package main

import (
	"log"

	"github.com/troupe-net/troupe/internal/starter/template/game"
	"github.com/troupe-net/troupe/internal/starter/template/web"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/host/serve"
)

func main() {
	g, err := game.New()
	if err != nil {
		log.Fatal(err)
	}
	config := host.Config{Games: []host.GameType{{Name: "mygame", World: world.Config{Game: g, MaxPlayers: 8}}}}
	serve.Main(config, serve.WithPage(serve.Page{Files: web.Files()}))
}
