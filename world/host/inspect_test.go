package host_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

func TestTheInspectorsFilesNeedNoTokenAndMayLoadNothingElse(t *testing.T) {
	t.Parallel()
	c := openConsole(t, host.Config{})
	for path, kind := range map[string]string{"/inspect": "text/html", "/inspect/inspector.js": "text/javascript", "/inspect/inspector.css": "text/css"} {
		a := c.call("GET "+path, "", "Authorization", "")
		assert.Equal(t, http.StatusOK, a.Code, path)
		assert.Contains(t, a.Header().Get("Content-Type"), kind)
		assert.Contains(t, a.Header().Get("Content-Security-Policy"), "default-src 'none'")
		assert.NotContains(t, a.Header().Get("Content-Security-Policy"), "unsafe")
		assert.NotZero(t, a.Body.Len())
	}
}

func TestTheInspectorListsAPageOfMatchesAtATime(t *testing.T) {
	t.Parallel()
	c := openConsole(t, host.Config{})
	var ids []any
	for i := range 45 {
		ids = append(ids, c.create(host.MatchOptions{Pool: fmt.Sprint("pool", i%2)}).ID())
	}
	enter(t, c.Match(ids[30].(string)), "zoe")
	listed := func(query string) (found []any) {
		for _, m := range c.expect(http.StatusOK, "GET /inspect/api/matches?"+query, "").fields["matches"].([]any) {
			found = append(found, m.(map[string]any)["id"])
		}
		return found
	}
	assert.Equal(t, ids[:20], listed(""))
	assert.Equal(t, ids[20:40], listed("offset=20"))
	assert.Equal(t, ids[40:], listed("offset=900"), "a page that has emptied gives way to the last")
	assert.Equal(t, ids[30:31], listed("find=zoe"))
	assert.Equal(t, ids[7:8], listed("find="+ids[7].(string)[:12]))
	assert.Equal(t, []any{ids[41], ids[43]}, listed("find=pool1&offset=20"))
	assert.Empty(t, listed("find=nobody&offset=20"))
}

func TestTheInspectorsRoutesAnswerAndRefuse(t *testing.T) {
	t.Parallel()
	c := openConsole(t, host.Config{})
	m := start(t, c.Host, world.Config{})
	ann, path := m.join("ann"), "GET /inspect/api/matches/"+m.ID()
	as := fmt.Sprint("?player_id=", ann.Player().ID)
	c.expect(http.StatusOK, path, "")
	ann.exchange("hello")
	status := c.expect(http.StatusOK, path+as, "").Body.String()
	assert.Contains(t, status, `"player":"ann"`)
	assert.Contains(t, status, `{"up":false,"class":"troupe.rules.delivery.Thing","kind":"call","name":"DownReliable"`)
	assert.Contains(t, status, `{"up":true,"class":"troupe.rules.delivery.Thing","kind":"call","name":"UpReliable"`)
	assert.EqualValues(t, 3, c.expect(http.StatusOK, path+"/map"+as, "").fields["within"])
	assert.EqualValues(t, 2, c.expect(http.StatusOK, path+"/map?left=5", "").fields["within"])
	assert.Contains(t, c.expect(http.StatusOK, fmt.Sprint(path, "/actor", as, "&actor=", uint64(ann.pawn)), "").Body.String(), `"role":"autonomous"`)

	for _, bad := range []string{"?player_id=x", "/map?player_id=-1", "/map?top=north", "/actor", "/actor?actor=1&player_id=x"} {
		c.refused(http.StatusBadRequest, "bad_request", "make it a", path+bad, "")
	}
	c.refused(http.StatusBadRequest, "bad_request", "whole number", "GET /inspect/api/matches?offset=-1", "")
	c.refused(http.StatusNotFound, "no_actor", "never existed", path+"/actor?actor=99999", "")
	m.End("")
	<-m.Done()
	require.Error(t, m.Err())
	c.refused(http.StatusNotFound, "no_match", "has ended", path, "")
}

// BenchmarkInspector times whole requests, most of which is spent off the match's actor.
func BenchmarkInspector(b *testing.B) {
	h, err := host.New(host.Config{Logger: zap.NewNop(), MaxLoad: limits.None})
	require.NoError(b, err)
	defer func() { assert.NoError(b, h.Close()) }()
	config := world.Config{Game: new(delivery.Side).Game(), Limits: world.Limits{Handler: patience, EmptyTimeout: limits.None}}
	get := func(path string) func(*testing.B) {
		return func(b *testing.B) {
			for handler := h.Handler(""); b.Loop(); {
				response := httptest.NewRecorder()
				handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/inspect/api/matches"+path, nil))
				require.Equal(b, http.StatusOK, response.Code)
			}
		}
	}
	m, err := h.Start(config)
	require.NoError(b, err)
	require.NoError(b, m.Do(func(ctx *actors.Context) {
		for i := range 50_000 {
			delivery.SpawnDoor(ctx, nil, actors.At(actors.Vec3{X: float64(i % 250), Y: float64(i / 250)}))
		}
	}))
	require.Eventually(b, func() bool {
		response := httptest.NewRecorder()
		h.Handler("").ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/inspect/api/matches/"+m.ID()+"/map", nil))
		return strings.Contains(response.Body.String(), `"within":50001`)
	}, patience, 10*time.Millisecond, "the actors are published")
	b.Run("map of 50,000 actors", get("/"+m.ID()+"/map"))
	for range 4999 {
		_, err := h.Start(config)
		require.NoError(b, err)
	}
	b.Run("list of 5,000 matches", get(""))
	b.Run("search of 5,000 matches", get("?find=ann"))
}
