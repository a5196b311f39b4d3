package host_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/rules/racepb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

// lasting starts a host with some races that never end. All runs of a target share
// it, since closing one takes far longer than a request.
func lasting(f *testing.F, matches int) (open func(*testing.T) *console) {
	game, err := actors.NewGame(racepb.RefereeClass(actors.New[referee]), racepb.RunnerClass(actors.New[runner]))
	require.NoError(f, err)
	race := world.Config{Game: game, Params: &racepb.Rules{Strides: 10}, Limits: world.Limits{Handler: patience, Stall: patience, EmptyTimeout: limits.None}}
	h, err := host.New(host.Config{Games: []host.GameType{{Name: "race", World: race}}, Logger: zap.NewNop(), MaxLoad: limits.None})
	require.NoError(f, err)
	f.Cleanup(func() { require.NoError(f, h.Close()) })
	for range matches {
		_, err := h.Create("race", host.MatchOptions{Pool: "lasting"})
		require.NoError(f, err)
	}
	handler := h.Handler(adminToken)
	return func(t *testing.T) *console { return &console{&venue{Host: h, t: t}, handler} }
}

// requireClear requires a success, or a short refusal with a reason that lays the fault at the caller.
func requireClear(t *testing.T, a answer) (succeeded bool) {
	if a.Code < http.StatusMultipleChoices {
		return true
	}
	require.Contains(t, []int{http.StatusBadRequest, http.StatusNotFound, http.StatusConflict}, a.Code, "%s", a.Body)
	require.NotEmpty(t, a.fields["reason"])
	require.NotEmpty(t, a.fields["error"])
	require.Less(t, utf8.RuneCountInString(a.fields["error"].(string)), 2000, "an error does not echo a long input")
	return false
}

// FuzzAdminBody posts a body to each route that takes one.
func FuzzAdminBody(f *testing.F) {
	for route := range uint8(4) {
		for _, body := range []string{
			"", "\ufeff{}", "null", "[]", "{} {}", `{"player": "\ud800"}`, `{"player_id": 1, "text": "bye"}`,
			`{"game": "race", "params": {"strides": 3, "track": ""}, "pool": "eu", "max_players": 2, "reconnect_grace": "none", "empty_timeout": "90s"}`,
			`{"game": "", "level": "attic", "params": {"name": "x"}}`,
			`{"player": "ann", "guests": ["bob", "cat"], "spectator": true, "join_data": {"wins": 3}}`,
		} {
			f.Add(route, []byte(body))
		}
	}
	open := lasting(f, 1)
	f.Fuzz(func(t *testing.T, route uint8, body []byte) {
		c := open(t)
		defer func() {
			for _, m := range c.Matches()[1:] {
				m.End("")
				<-m.Done()
			}
		}()
		match := "/v1/matches/" + c.Matches()[0].ID()
		path := []string{"/v1/matches", "/v1/join-or-create", match + "/tokens", match + "/kick"}[route%4]
		a := c.call("POST "+path, string(body))
		if !requireClear(t, a) {
			require.Len(t, c.Matches(), 1, "a refused request starts no match")
			return
		}
		require.NotEqual(t, match+"/kick", path, "there is nobody to kick")
		var given struct{ Player, Pool string }
		if body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff"))); len(body) > 0 {
			require.NoError(t, json.Unmarshal(body, &given), "only JSON is accepted")
		}
		if m := c.Match(a.fields["id"].(string)); m != nil && path != match+"/tokens" { // It may have ended as empty.
			require.Equal(t, given.Pool, m.Pool())
		}
		if path != "/v1/matches" {
			require.NotEmpty(t, a.fields["token"])
			player := a.fields["player"].(string)
			require.True(t, player == given.Player || given.Player == "" && strings.HasPrefix(player, "guest-"), "the token is for %q", player)
			require.LessOrEqual(t, len(player), 128)
		}
	})
}

// FuzzAdminQuery gives a query string to the routes that read one, and an Authorization header to their guard.
func FuzzAdminQuery(f *testing.F) {
	for _, query := range []string{"", "limit=1&after=1", "limit=0", "limit=%zz;after=-1", "game=chat&limit=1000", "actor=1&player=ann", "actor=9007199254740993&player_id=1"} {
		f.Add(query, "Bearer "+adminToken)
	}
	f.Add("access_token="+adminToken, "bearer  "+adminToken+" ")
	const matches = 3
	open := lasting(f, matches)
	f.Fuzz(func(t *testing.T, query, authorization string) {
		c := open(t)
		get := func(path, authorization string) answer {
			r, a := httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil), answer{ResponseRecorder: httptest.NewRecorder()}
			r.URL.RawQuery = query
			r.Header.Set("Authorization", authorization)
			c.handler.ServeHTTP(a, r)
			require.NoError(t, json.Unmarshal(a.Body.Bytes(), &a.fields))
			return a
		}
		if get("/v1/matches", authorization).Code != http.StatusUnauthorized {
			require.Regexp(t, "^(?i:bearer) +"+adminToken+"$", authorization)
		}
		require.False(t, requireClear(t, get("/v1/matches/"+c.Matches()[0].ID()+"/explain", "Bearer "+adminToken)), "there is no player to explain for")

		page := get("/v1/matches", "Bearer "+adminToken)
		if !requireClear(t, page) {
			return
		}
		values, _ := url.ParseQuery(query) // The routes too take the pairs that parse.
		after, _ := strconv.Atoi(values.Get("after"))
		left := max(0, matches-after)
		if game := values.Get("game"); game != "" && game != "race" {
			left = 0
		}
		want := left
		if values.Has("limit") {
			limit, err := strconv.Atoi(values.Get("limit"))
			require.NoError(t, err)
			want = min(left, limit)
		}
		require.Len(t, page.fields["matches"], want)
		require.Equal(t, want < left, page.fields["next"] != nil)
	})
}
