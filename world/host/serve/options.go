package serve

import (
	"io/fs"

	"github.com/troupe-net/troupe/internal/fleet"
	"github.com/troupe-net/troupe/internal/hidden"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
)

// Option adds to what [Main] and [Run] do.
type Option struct {
	hiddenFlags
	apply func(*options)
}

// hiddenFlags is what package cluster puts in its option.
type hiddenFlags = hidden.Field[fleet.Flags]

type options struct {
	page         Page
	onListen     func(*host.Host, URLs) error
	clusterFlags fleet.Flags
}

// Page is a game's own web client.
type Page struct {
	// Files is served from the root of the players' address, with index.html first.
	Files fs.FS
	// Join, if not nil, turns the nickname that the open join route is given into the
	// options of the player's token. The nickname is anybody's text, and may be empty.
	// An error refuses the request, and is shown to whoever made it.
	Join func(nickname string) ([]world.JoinOption, error)
}

// WithPage serves a page. While the server is on loopback with no admin token, as in
// development, it also opens POST /v1/join, which gives a guest's token to anybody.
// Elsewhere that takes --open-join. Guests find only the matches of [host.GuestPool].
func WithPage(page Page) Option { return Option{apply: func(o *options) { o.page = page }} }

// URLs holds where a server listens, with no slash at the end.
type URLs struct {
	// Admin is where the admin routes are, and Web where the page and the WebSocket are.
	Admin, Web string
}

// OnListen calls a function once the server listens, in place of printing its
// addresses. An error closes the server, and [Run] returns it.
func OnListen(do func(h *host.Host, urls URLs) error) Option {
	return Option{apply: func(o *options) { o.onListen = do }}
}
