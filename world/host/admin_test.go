package host_test

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime/trace"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/world/host"
)

const adminToken = "open-sesame"

// console is an operator at a host's routes.
type console struct {
	*venue
	handler http.Handler
}

func openConsole(t *testing.T, config host.Config) *console {
	v := openVenue(t, config)
	return &console{v, v.Handler(adminToken)}
}

// answer is a response, with its body decoded if that is JSON. As a ResponseWriter it
// cannot be compared, like those of some middleware.
type answer struct {
	*httptest.ResponseRecorder
	fields map[string]any
}

// call makes a request such as "GET /healthz". Headers come as name and value, and replace the token.
func (c *console) call(request, body string, headers ...string) answer {
	c.t.Helper()
	method, target, _ := strings.Cut(request, " ")
	r, a := httptest.NewRequestWithContext(c.t.Context(), method, target, strings.NewReader(body)), answer{ResponseRecorder: httptest.NewRecorder()}
	if len(headers) == 0 {
		headers = []string{"Authorization", "Bearer " + adminToken}
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	if c.handler.ServeHTTP(a, r); a.Header().Get("Content-Type") == "application/json" {
		assert.NoError(c.t, json.Unmarshal(a.Body.Bytes(), &a.fields), request)
	}
	return a
}

func (c *console) expect(status int, request, body string) answer {
	c.t.Helper()
	a := c.call(request, body)
	require.Equal(c.t, status, a.Code, "%s: %s", request, a.Body)
	return a
}

func (c *console) refused(status int, reason, text, request, body string) answer {
	c.t.Helper()
	a := c.call(request, body)
	assert.Equal(c.t, status, a.Code, "%.100s %.100s: %s", request, body, a.Body)
	assert.Equal(c.t, reason, a.fields["reason"], "%.100s %.100s", request, body)
	assert.Contains(c.t, cmp.Or(a.fields["error"], any("")), text, "%.100s %.100s", request, body)
	assert.Less(c.t, a.Body.Len(), 2000, "an error does not echo a long input")
	return a
}

func TestEveryRouteButTheProbesAndThePageNeedsTheToken(t *testing.T) {
	t.Parallel()
	c := openConsole(t, host.Config{})
	m := c.create(host.MatchOptions{})
	path := "/v1/matches/" + m.ID()
	for _, request := range []string{
		"POST /v1/matches", "GET /v1/matches", "GET " + path, "DELETE " + path, "POST " + path + "/tokens", "POST " + path + "/kick",
		"GET " + path + "/explain", "POST /v1/join-or-create", "GET /metrics", "HEAD /metrics", "GET /debug/pprof/", "GET /debug/pprof/heap",
		"GET /inspect/api/matches", "GET /inspect/api/matches/" + m.ID(), "GET /inspect/api/matches/" + m.ID() + "/map",
		"GET /inspect/api/matches/" + m.ID() + "/actor?actor=1", "GET /inspect/api/matches?token=" + adminToken, "GET /inspect/index.html",
		"GET /v1/matches/unknown", "PUT /v1/matches", "GET /nothing", "GET /metrics?access_token=" + adminToken,
	} {
		for _, header := range []string{"", "Bearer", "Bearer ", "Bearer open", "Bearer " + adminToken + "!", "Bearer OPEN-SESAME", "Basic " + adminToken, adminToken} {
			a := c.call(request, "{}", "Authorization", header)
			assert.Equal(t, http.StatusUnauthorized, a.Code, "%s with %q", request, header)
			assert.Equal(t, "Bearer", a.Header().Get("WWW-Authenticate"))
			assert.Equal(t, "unauthorized", a.fields["reason"])
		}
	}
	assert.Equal(t, []*host.Match{m}, c.Matches())
	for _, request := range []string{"GET /healthz", "HEAD /healthz", "GET /readyz"} {
		assert.Equal(t, http.StatusOK, c.call(request, "", "Authorization", "").Code)
	}
	assert.Equal(t, http.StatusOK, c.call("GET "+path, "", "Authorization", "bearer  "+adminToken).Code)
}

func TestWithNoTokenOnlyAnotherSitesPageIsKeptOut(t *testing.T) {
	t.Parallel()
	c := openConsole(t, host.Config{})
	c.handler = c.Handler("")
	assert.Equal(t, "cross_origin", c.call("POST /v1/matches", "{}", "Sec-Fetch-Site", "cross-site").fields["reason"])
	assert.Equal(t, http.StatusForbidden, c.call("POST /v1/matches", "{}", "Origin", "https://other.example").Code)
	assert.Empty(t, c.Matches())
	assert.Equal(t, http.StatusCreated, c.call("POST /v1/matches", "{}", "Authorization", "").Code)
}

func TestAWrongMethodIsToldFromAWrongPath(t *testing.T) {
	t.Parallel()
	c := openConsole(t, host.Config{})
	for request, allowed := range map[string]string{
		"DELETE /v1/matches": "GET, POST", "PUT /v1/matches/x": "GET, DELETE", "GET /v1/matches/x/tokens": "POST", "GET /v1/matches/x/kick": "POST",
		"POST /v1/matches/x/explain": "GET", "GET /v1/join-or-create": "POST", "POST /metrics": "GET", "POST /healthz": "GET", "POST /debug/pprof/heap": "GET",
	} {
		assert.Equal(t, allowed, c.refused(http.StatusMethodNotAllowed, "wrong_method", allowed, request, "").Header().Get("Allow"))
	}
	for _, request := range []string{"GET /", "GET /v2/matches", "GET /v1/matches/", "GET /v1/matches/x/y"} {
		c.refused(http.StatusNotFound, "no_route", "/v1/matches", request, "")
	}
}

func TestABadBodyIsRefusedWithItsCauseAndFix(t *testing.T) {
	t.Parallel()
	c := openConsole(t, host.Config{})
	m := c.create(host.MatchOptions{})
	path := "POST /v1/matches/" + m.ID()
	for _, request := range []string{"POST /v1/matches", "POST /v1/join-or-create", path + "/tokens", path + "/kick"} {
		for body, want := range map[string]string{
			"{": "one JSON object", "game=race": "one JSON object", "[]": "such as {}", `"race"`: "such as {}", "{}{}": "send only one", "{}]": "send only one",
			`{"colour":1}`: `"colour"`, `{"` + strings.Repeat("x", 1e5) + `":1}`: "unknown field", strings.Repeat("[", 1e5): "one JSON object",
			"{\"player\":\"Jos\xe9\"}": "UTF-8", "\xff\xfe{\x00}\x00": "UTF-8",
		} {
			c.refused(http.StatusBadRequest, "bad_request", want, request, body)
		}
		c.refused(http.StatusRequestEntityTooLarge, "too_large", "send less", request, "{}"+strings.Repeat(" ", 1<<20))
	}
	assert.Equal(t, []*host.Match{m}, c.Matches())
}

func TestTheProbesFollowTheHostsState(t *testing.T) {
	t.Parallel()
	c := openConsole(t, host.Config{MaxMatches: 1})
	notReady := func(reason string) {
		t.Helper()
		assert.NotRegexp(t, `\d`, c.refused(http.StatusServiceUnavailable, reason, "no match now", "GET /readyz", "").Body.String(), "it is open, so it has no figures")
		for _, request := range []string{"POST /v1/matches", "POST /v1/join-or-create"} {
			assert.Equal(t, "5", c.refused(http.StatusServiceUnavailable, reason, "", request, "").Header().Get("Retry-After"))
		}
	}
	assert.Equal(t, "ready", c.expect(http.StatusOK, "GET /readyz", "").fields["status"])
	enter(t, c.create(host.MatchOptions{MaxPlayers: 1}), "ann")
	notReady("overloaded")
	go func() { _ = c.Drain(t.Context()) }() // Close returns its error too.
	eventually(t, "the drain", func() bool { return reasonIn(c.Ready()) == "draining" })
	notReady("draining")
	assert.Equal(t, "ok", c.expect(http.StatusOK, "GET /healthz", "").fields["status"])
	require.NoError(t, c.Close())
	notReady("host_stopped")
	c.refused(http.StatusServiceUnavailable, "host_stopped", "", "GET /healthz", "")
	c.expect(http.StatusOK, "GET /metrics", "")
}

func TestTheRoutesMountUnderAPrefixOfTheEmbeddersMux(t *testing.T) {
	t.Parallel()
	v, mux := openVenue(t, host.Config{}), http.NewServeMux()
	mux.Handle("/ops/game/", http.StripPrefix("/ops/game", v.Handler(adminToken)))
	mux.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) })
	server := httptest.NewServer(mux)
	defer server.Close()
	for request, status := range map[string]int{
		"POST /ops/game/v1/matches": http.StatusCreated, "GET /ops/game/readyz": http.StatusOK, "GET /ops/game/metrics": http.StatusOK,
		"GET /ops/game/debug/pprof/heap": http.StatusOK, "GET /ops/game/debug/pprof": http.StatusOK, "PUT /ops/game/v1/matches": http.StatusMethodNotAllowed,
		"GET /ops/game/inspect": http.StatusOK, "GET /ops/game/inspect/": http.StatusOK, "GET /ops/game/inspect/api/matches": http.StatusOK,
		"GET /healthz": http.StatusTeapot, "GET /v1/matches": http.StatusNotFound,
	} {
		method, path, _ := strings.Cut(request, " ")
		r, err := http.NewRequestWithContext(t.Context(), method, server.URL+path, nil)
		require.NoError(t, err)
		r.Header.Set("Authorization", "Bearer "+adminToken)
		response, err := server.Client().Do(r)
		require.NoError(t, err)
		body, _ := io.ReadAll(response.Body)
		assert.NoError(t, response.Body.Close())
		assert.Equal(t, status, response.StatusCode, "%s: %.200q", request, body)
	}
	assert.Len(t, v.Matches(), 1)
}

func TestProfilesAreServedAndNothingIsOnTheDefaultMux(t *testing.T) {
	t.Parallel()
	c := openConsole(t, host.Config{})
	const gzipped = "\x1f\x8b"
	for name, start := range map[string]string{
		"": "profile?seconds", "heap": gzipped, "allocs": gzipped, "goroutine?debug=1": "goroutine profile", "trace?seconds=1": "go 1.", "profile?seconds=1": gzipped,
	} {
		assert.True(t, strings.HasPrefix(c.expect(http.StatusOK, "GET /debug/pprof/"+name, "").Body.String(), start), name)
	}
	c.refused(http.StatusNotFound, "no_route", "lists them", "GET /debug/pprof/cmdline", "")
	for _, query := range []string{"profile?seconds=0", "profile?seconds=301", "trace?seconds=x", "heap?debug=3"} {
		c.refused(http.StatusBadRequest, "bad_request", "whole number", "GET /debug/pprof/"+query, "")
	}
	require.NoError(t, trace.Start(io.Discard))
	c.refused(http.StatusConflict, "busy", "wait for it", "GET /debug/pprof/trace", "")
	trace.Stop()

	for _, path := range []string{"/debug/pprof/", "/metrics", "/healthz"} {
		_, pattern := http.DefaultServeMux.Handler(httptest.NewRequest(http.MethodGet, path, nil))
		assert.Empty(t, pattern)
	}
}
