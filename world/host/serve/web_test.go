package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/connection/websocket"
	"github.com/troupe-net/troupe/connection/webtransport"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
)

func page() Option {
	return WithPage(Page{
		Files: fstest.MapFS{"index.html": {Data: []byte("the page")}, "art/a.txt": {}, ".env": {}},
		Join: func(nickname string) ([]world.JoinOption, error) {
			if nickname == "rude" {
				return nil, errors.New("choose another nickname")
			}
			return nil, nil
		},
	})
}

// site is a running server, as a browser sees it.
type site struct {
	URLs
	t *testing.T
}

func startSite(t *testing.T, args string, options ...Option) site {
	ctx, stop := context.WithCancel(t.Context())
	listening, done := make(chan URLs, 1), make(chan error, 1)
	options = append(options, OnListen(func(_ *host.Host, urls URLs) error { listening <- urls; return nil }))
	go func() {
		done <- Run(ctx, duel(), Command{Args: strings.Fields(freePorts + " --drain none " + args), Stdout: io.Discard, Stderr: io.Discard}, options...)
		close(listening)
	}()
	t.Cleanup(func() { stop(); assert.NoError(t, <-done) })
	return site{<-listening, t}
}

// fetch makes a request such as "GET /", with headers as pairs.
func (s site) fetch(base, request, body string, headers ...string) (int, string, http.Header) {
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(s.t.Context(), method, base+path, strings.NewReader(body))
	require.NoError(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = cmp.Or(r.Header.Get("Host"), r.Host)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(r)
	require.NoError(s.t, err)
	text, err := io.ReadAll(response.Body)
	require.NoError(s.t, errors.Join(err, response.Body.Close()))
	return response.StatusCode, string(text), response.Header
}

func (s site) status(base, request string, headers ...string) int {
	status, _, _ := s.fetch(base, request, "", headers...)
	return status
}

func (s site) join(body string, headers ...string) (a joinAnswer) {
	status, text, _ := s.fetch(s.Web, "POST /v1/join", body, headers...)
	require.Equal(s.t, http.StatusOK, status, text)
	require.NoError(s.t, json.Unmarshal([]byte(text), &a))
	return a
}

func connect(t *testing.T, token []byte, config client.Config) {
	config.Game = duel().Games[0].World.Game
	c, err := client.Dial(t.Context(), token, config)
	require.NoError(t, err)
	c.Close()
}

func TestAPageIsServedAndItsGuestsConnectOverBothTransports(t *testing.T) {
	s := startSite(t, "", page())
	_, text, header := s.fetch(s.Web, "GET /", "")
	assert.Equal(t, "the page", text)
	assert.Equal(t, "no-cache", header.Get("Cache-Control"))
	for request, want := range map[string]int{"GET /art/a.txt": 200, "GET /art/": 404, "GET /.env": 404, "GET /v1/matches": 200, "GET /v1/join": 405} {
		assert.Equal(t, want, s.status(s.Web, request), request)
	}
	ann, bob := s.join(""), s.join("{}")
	for _, config := range []client.Config{
		{Dial: websocket.Dialer{URL: ann.WebSocketURL}.Dial},
		{Dial: webtransport.Dialer{URL: bob.WebTransportURL, CertificateHashes: bob.CertificateHashes}.Dial},
	} {
		connect(t, s.join("").Token, config)
	}
}

func TestOnlyItsSecretMakesTheSameGuest(t *testing.T) {
	s := startSite(t, "", page())
	ann := s.join(`{"nickname": "ann"}`)
	again := s.join(`{"secret": "` + ann.Secret + `"}`)
	assert.Equal(t, []string{ann.Player, ann.ID, ann.Secret}, []string{again.Player, again.ID, again.Secret})
	assert.NotEqual(t, ann.Player, s.join(`{"nickname": "ann"}`).Player)
	assert.NotEqual(t, ann.Player, s.join(`{"secret": "`+ann.Player+`"}`).Player)
	assert.NotEqual(t, ann.ID, s.join(`{"pool": "eu"}`).ID)
	for body, want := range map[string]string{
		`{"player": "` + ann.Player + `"}`:                 "unknown field",
		`{"secret": "short"}`:                              "the secret has 5 bytes",
		`{"nickname": "rude"}`:                             "choose another nickname",
		`{"nickname": "` + strings.Repeat("a", 129) + `"}`: "at most 128",
		`{"pool": "` + strings.Repeat("a", 123) + `"}`:     "at most 122",
		`{"game": "chess"}`:                                "no game type",
		"{\"nickname\": \"\xff\"}":                         "not UTF-8",
		`{} {}`:                                            "goes on after",
	} {
		status, text, _ := s.fetch(s.Web, "POST /v1/join", body)
		assert.Equal(t, http.StatusBadRequest, status, want)
		assert.Contains(t, text, want)
	}
	status, text, _ := s.fetch(s.Web, "POST /v1/join", strings.Repeat(" ", maxJoinBody+1))
	assert.Equal(t, http.StatusRequestEntityTooLarge, status)
	assert.Contains(t, text, "over 4096 bytes")
}

func TestTheJoinRouteIsOpenOnlyInDevelopmentOrOnRequest(t *testing.T) {
	for args, want := range map[string]int{"": 200, "--admin-token secret": 404, "--open-join=false": 404, "--web :0": 404, "--admin-token secret --open-join": 200} {
		s := startSite(t, args, page())
		assert.Equal(t, want, s.status(s.Web, "POST /v1/join"), args)
	}
	s := startSite(t, "")
	assert.Equal(t, 404, s.status(s.Web, "POST /v1/join"), "with no page")

	s = startSite(t, "--origins https://game.test", page())
	assert.Equal(t, 403, s.status(s.Web, "POST /v1/join", "Host", "rebound.test"))
	assert.Equal(t, 403, s.status(s.Web, "POST /v1/join", "Origin", "https://other.test"))
	_, _, header := s.fetch(s.Web, "OPTIONS /v1/join", "", "Origin", "https://game.test")
	assert.Equal(t, "https://game.test", header.Get("Access-Control-Allow-Origin"))
}

func TestAProxyOpensNothingThatIsForThisMachine(t *testing.T) {
	s := startSite(t, "", page())
	for _, header := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP"} {
		for _, request := range []string{"GET /v1/matches", "GET /debug/pprof/", "POST /v1/join"} {
			assert.Equal(t, 403, s.status(s.Web, request, header, "x"), "%s with %s", request, header)
		}
	}
	for _, public := range []string{" --websocket-url wss://play.test/ws", " --webtransport-url https://play.test:4433"} {
		var stderr strings.Builder
		_, err := parse(duel(), Command{Args: strings.Fields(freePorts + public), Stderr: &stderr})
		assert.ErrorIs(t, err, ErrUsage)
		assert.Contains(t, stderr.String(), "give --web for the proxy, or --admin-token")
		s = startSite(t, "--web 127.0.0.1:0"+public, page())
		assert.Equal(t, 404, s.status(s.Web, "POST /v1/join"), public)
	}
	s = startSite(t, "--websocket-url ws://localhost:81/ws", page())
	assert.Equal(t, 200, s.status(s.Web, "POST /v1/join"))
}

func TestGuestsFindOnlyMatchesThatAreForGuests(t *testing.T) {
	s := startSite(t, "", page())
	create := func(pool string) string {
		var m struct{ ID string }
		_, text, _ := s.fetch(s.Admin, "POST /v1/matches", `{"pool": "`+pool+`"}`)
		require.NoError(t, json.Unmarshal([]byte(text), &m))
		return m.ID
	}
	create("")
	ranked, open := create("ranked"), create(host.GuestPool)
	assert.Equal(t, open, s.join("").ID)
	assert.NotEqual(t, ranked, s.join(`{"pool": "ranked"}`).ID)
}

func TestGuestsStartOnlySoManyMatchesThatNobodyIsIn(t *testing.T) {
	s := startSite(t, "", page())
	pool := func(i int) string { return fmt.Sprintf(`{"pool": "%d"}`, i) }
	for i := range 64 {
		s.join(pool(i))
	}
	status, text, _ := s.fetch(s.Web, "POST /v1/join", pool(64))
	assert.Equal(t, http.StatusServiceUnavailable, status, text)
	assert.Equal(t, http.StatusCreated, s.status(s.Admin, "POST /v1/matches"), "the backend's are not held up")

	c, err := client.Dial(t.Context(), s.join(pool(0)).Token, client.Config{Game: duel().Games[0].World.Game})
	require.NoError(t, err)
	defer c.Close()
	s.join(pool(64))
}

func TestTheWebAddressHasNoAdminRoute(t *testing.T) {
	s := startSite(t, "--web 127.0.0.1:0", page())
	for request, want := range map[string][2]int{"GET /v1/matches": {404, 200}, "GET /metrics": {404, 200}, "GET /": {200, 404}, "GET /v1/websocket": {426, 404}} {
		assert.Equal(t, want, [2]int{s.status(s.Web, request), s.status(s.Admin, request)}, request)
	}
}

func TestTicketsSendABrowserBackTheWayThatItCame(t *testing.T) {
	for _, c := range []struct{ args, host, proto, want string }{
		{"", "localhost:81", "", `^ws://localhost:81/v1/websocket https://127\.0\.0\.1:\d+/v1/webtransport$`},
		{"", "play.test", "https", `^wss://play\.test/v1/websocket $`},
		{"--web :0", "box.test:81", "", `^ws://box\.test:81/v1/websocket https://box\.test:\d+/v1/webtransport$`},
		{"--webtransport none", "localhost", "", `^ws://localhost/v1/websocket $`},
		{"--websocket-url wss://play.test/ws", "localhost", "", `^wss://play\.test/ws $`},
		{"--webtransport-url https://play.test:4433", "localhost", "", ` https://play\.test:4433$`},
	} {
		a := startSite(t, "--open-join --admin-token secret "+c.args).join("", "Host", c.host, "X-Forwarded-Proto", c.proto)
		assert.Regexp(t, c.want, a.WebSocketURL+" "+a.WebTransportURL, c.args)
	}
}

func TestTheOperatorsCertificateServesBothTransports(t *testing.T) {
	cert, key, trust := certify(t)
	file := filepath.Join(t.TempDir(), "pair.pem")
	require.NoError(t, os.WriteFile(file, append(cert, key...), 0o600))
	s := start(t, duel(), "--tls-cert", file, "--tls-key", file, "--drain", "none")
	s.transport.TLSClientConfig = trust
	at := s.call("POST /v1/join-or-create").Endpoints
	assert.Empty(t, at.CertificateHashes)
	for _, config := range []client.Config{
		{Dial: websocket.Dialer{URL: at.WebSocketURL, TLS: trust}.Dial},
		{Dial: webtransport.Dialer{URL: at.WebTransportURL, TLS: trust}.Dial},
	} {
		connect(t, s.call("POST /v1/join-or-create").Token, config)
	}
}

func TestAServerThatCannotStartForBrowsersSaysWhy(t *testing.T) {
	taken, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { assert.NoError(t, taken.Close()) }()
	run := func(args string, options ...Option) error {
		return Run(t.Context(), duel(), Command{Args: strings.Fields(freePorts + " " + args)}, options...)
	}
	assert.ErrorContains(t, run("--webtransport "+taken.LocalAddr().String()), "cannot start on --webtransport")
	assert.ErrorContains(t, run("--origins game.test"), "is no origin")
	assert.ErrorIs(t, run("--web 8081"), ErrUsage)
	assert.ErrorIs(t, run("", OnListen(func(*host.Host, URLs) error { return io.EOF })), io.EOF)
}
