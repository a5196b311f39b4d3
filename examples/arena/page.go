package arena

import (
	"embed"
	"io/fs"

	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
	"github.com/troupe-net/troupe/world"
)

//go:embed page
var pageFiles embed.FS

// Page returns the files of the game's client for browsers, whose script is bundled from web/arena.
func Page() fs.FS {
	files, _ := fs.Sub(pageFiles, "page") // The name is valid.
	return files
}

// Join returns the options of a token with which a player has a nickname from the
// start, also if it joins after the lobby. With no nickname it gets a numbered one.
func Join(nickname string) ([]world.JoinOption, error) {
	if nickname == "" {
		return nil, nil
	}
	if err := CheckNickname(nickname); err != nil {
		return nil, err
	}
	return []world.JoinOption{world.WithJoinData(&pb.Record{Nickname: nickname})}, nil
}
