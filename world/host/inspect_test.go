package host_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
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
