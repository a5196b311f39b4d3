package serve

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
)

const (
	// patience bounds a wait for something that takes milliseconds on an idle machine.
	patience = time.Minute
	// asServer is the environment variable that makes the test binary a game's main.
	asServer = "SERVE_TEST_AS_SERVER"
	// freePorts keeps a server off the default ports, and from refusing matches on a busy machine.
	freePorts = "--http 127.0.0.1:0 --udp 127.0.0.1:0 --max-load none "
)

func TestMain(m *testing.M) {
	if os.Getenv(asServer) != "" {
		Main(duel())
	}
	goleak.VerifyTestMain(m)
}

func duel() host.Config {
	game, err := actors.NewGame()
	if err != nil {
		panic(err)
	}
	return host.Config{Games: []host.GameType{{Name: "duel", World: world.Config{Game: game, Limits: world.Limits{Handler: patience}}}}}
}

// transcript is what a server writes, for a test to read meanwhile.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (w *transcript) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.Write(p)
}

func (w *transcript) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.String()
}

// server is a running server, as its operator sees it.
type server struct {
	t               *testing.T
	url, udp, token string
	log             transcript
	transport       http.Transport
	// stop ends the context, and returns what Run did.
	stop func() error
}

func start(t *testing.T, config host.Config, args ...string) *server {
	s, done := &server{t: t}, make(chan error, 1)
	ctx, cancel := context.WithCancel(t.Context())
	stdout, writer := io.Pipe()
	go func() {
		done <- Run(ctx, config, Command{Name: "duel", Args: append(strings.Fields(freePorts), args...), Stdout: writer, Stderr: &s.log})
		_ = writer.Close()
	}()
	s.stop = sync.OnceValue(func() error { cancel(); return <-done })
	t.Cleanup(func() { assert.NoError(t, s.stop()) })
	s.await(stdout)
	return s
}

// await reads the line with the server's addresses.
func (s *server) await(stdout io.Reader) {
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(s.t, err, s.log.String())
	found := regexp.MustCompile(`^listening on (\S+) \(admin\) and udp://(\S+) \(players\)\n$`).FindStringSubmatch(line)
	require.NotNil(s.t, found, line)
	s.url, s.udp, s.transport.DisableKeepAlives = found[1], found[2], true
}

// answer has the fields that the tests read, of any route.
type answer struct {
	status     int
	ID, Reason string
	host.Endpoints
	Token     []byte
	ExpiresIn float64 `json:"expires_in"`
}

func (s *server) call(request string, changes ...func(*http.Request)) (a answer) {
	s.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, nil)
	require.NoError(s.t, err)
	r.Header.Set("Authorization", "Bearer "+s.token)
	for _, change := range changes {
		change(r)
	}
	response, err := s.transport.RoundTrip(r)
	require.NoError(s.t, err)
	defer func() { assert.NoError(s.t, response.Body.Close()) }()
	if a.status = response.StatusCode; response.Header.Get("Content-Type") == "application/json" {
		require.NoError(s.t, json.NewDecoder(response.Body).Decode(&a))
	}
	return a
}

// join puts a player in a match, and returns the client and the match's id.
func (s *server) join() (*client.Client, string) {
	a := s.call("POST /v1/join-or-create")
	require.Equal(s.t, http.StatusOK, a.status)
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	c, err := client.Dial(ctx, a.Token, client.Config{Game: duel().Games[0].World.Game, Logger: zap.NewNop()})
	require.NoError(s.t, err)
	s.t.Cleanup(c.Close)
	return c, a.ID
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

func whyEnded(t *testing.T, c *client.Client) error {
	eventually(t, "the client to end", func() bool { return c.Update() != nil })
	return c.Err()
}
