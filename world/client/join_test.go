package client_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// openHost returns a host with room for one match, and the URL of its routes, whose token is "secret".
func openHost(t *testing.T) (*host.Host, *actors.Game, string) {
	game, err := actors.NewGame()
	require.NoError(t, err)
	match := world.Config{Game: game}
	h, err := host.New(host.Config{
		Logger: zap.NewNop(), MaxLoad: limits.None, MaxMatches: 1,
		Games: []host.GameType{{Name: "duel", World: match}, {Name: "race", World: match}},
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, h.Close()) })
	return h, game, serve(t, http.StripPrefix("/admin", h.Handler("secret"))) + "/admin/"
}

func TestDialWithNoTokenTakesOneFromJoinOrCreate(t *testing.T) {
	h, game, url := openHost(t)
	tokens := client.JoinOrCreate{URL: url, AdminToken: "secret", Game: "race", Pool: "eu", Player: "ann"}
	c, err := client.Dial(t.Context(), nil, client.Config{Game: game, TokenSource: tokens.Token})
	require.NoError(t, err)
	defer c.Close()
	m := h.Matches()[0]
	players, err := m.Players()
	require.NoError(t, err)
	require.Len(t, players, 1)
	assert.Equal(t, []string{"race", "eu", "ann"}, []string{m.Game(), m.Pool(), players[0].Name})

	tokens.Pool = "us"
	_, err = client.Dial(t.Context(), nil, client.Config{Game: game, TokenSource: tokens.Token})
	assert.ErrorIs(t, err, reasons.Overloaded)
}

func TestDialSaysWhyItHasNoToken(t *testing.T) {
	game, err := actors.NewGame()
	require.NoError(t, err)
	_, err = client.Dial(t.Context(), nil, client.Config{Game: game})
	assert.ErrorContains(t, err, "or set TokenSource")

	down := errors.New("the backend is down")
	_, err = client.Dial(t.Context(), nil, client.Config{Game: game, TokenSource: func(context.Context) ([]byte, error) { return nil, down }})
	assert.ErrorIs(t, err, down)
}

func TestJoinOrCreateSaysWhyItGotNoToken(t *testing.T) {
	_, _, url := openHost(t)
	other := func(handle http.HandlerFunc) client.JoinOrCreate {
		return client.JoinOrCreate{URL: serve(t, handle), Player: "ann"}
	}
	for want, tokens := range map[string]client.JoinOrCreate{
		"write it like http://":           {URL: "localhost:8080", Player: "ann"},
		"has no Player":                   {URL: url},
		"unauthorized: the admin token":   {URL: url, AdminToken: "wrong", Player: "ann"},
		"name one of duel, race":          {URL: url, AdminToken: "secret", Game: "golf", Player: "ann"},
		`status 404 and "404 page not`:    other(http.NotFound),
		`status 200 and "{}", which is n`: other(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") }),
		"start the server":                other(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
		"status 307": other(func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, url+"v1/join-or-create", http.StatusTemporaryRedirect)
		}),
		`status 200 and "xxx`: other(func(w http.ResponseWriter, _ *http.Request) { // It never ends.
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, strings.Repeat("x", 4096))
			}
		}),
	} {
		_, err := tokens.Token(t.Context())
		require.ErrorContains(t, err, want)
		assert.Less(t, len(err.Error()), 400)
	}
}
