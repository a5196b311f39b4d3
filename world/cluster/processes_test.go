//go:build etcd && unix

package cluster_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/world/cluster"
	"github.com/troupe-net/troupe/world/host"
)

// patience bounds a wait for something that takes a few seconds on an idle machine.
const patience = 30 * time.Second

// troupe is the command, which TestMain builds.
var troupe string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "troupe-cluster")
	if err == nil {
		defer func() { _ = os.RemoveAll(dir) }()
		_, err = exec.LookPath("etcd")
	}
	var output []byte
	if troupe = filepath.Join(dir, "troupe"); err == nil {
		output, err = exec.Command("go", "build", "-o", troupe, "../../cmd/troupe").CombinedOutput()
	}
	if err != nil {
		panic(fmt.Sprintf("these tests need Go and etcd, such as Debian's etcd-server: %v\n%s", err, output))
	}
	m.Run()
}

func eventually(t testing.TB, limit time.Duration, what string, done func() bool) {
	t.Helper()
	began := time.Now()
	for ; !done(); time.Sleep(50 * time.Millisecond) {
		require.Less(t, time.Since(began), limit, "gave up waiting for %s", what)
	}
	if took := time.Since(began); took > time.Second {
		t.Logf("waited %.1f s for %s", took.Seconds(), what)
	}
}

// process is killed when its test ends, which shows its log if it has failed.
type process struct {
	*exec.Cmd
	log    string
	stdout io.Reader
	exited chan struct{}
}

func spawn(t testing.TB, name string, args ...string) *process {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	stdout, writer, err := os.Pipe()
	require.NoError(t, err)
	p := &process{exec.CommandContext(t.Context(), name, args...), log.Name(), stdout, make(chan struct{})}
	p.Stdout, p.Stderr, p.Env = writer, log, []string{} // Both programs take settings from their environment.
	require.NoError(t, p.Start())
	_, _ = writer.Close(), log.Close()
	go func() {
		_ = p.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		<-p.exited
		_ = stdout.Close()
		if text := p.logged(); t.Failed() {
			t.Logf("%s %s:\n%s", filepath.Base(name), args, text[max(len(text)-1500, 0):])
		}
	})
	return p
}

func (p *process) logged() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

func (p *process) send(t testing.TB, signal syscall.Signal) {
	require.NoError(t, p.Process.Signal(signal))
}

func (p *process) exitCode(t testing.TB) int {
	select {
	case <-p.exited:
	case <-time.After(patience):
		require.Fail(t, "the process did not exit")
	}
	return p.ProcessState.ExitCode()
}

func freeAddress(t testing.TB) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { assert.NoError(t, l.Close()) }()
	return l.Addr().String()
}

// etcd is a server of one member, which can be started again with its data.
type etcd struct {
	*process
	url  string
	args []string
}

func startEtcd(t testing.TB, scheme string, more ...string) *etcd {
	url, peers := scheme+"://"+freeAddress(t), "http://"+freeAddress(t)
	e := &etcd{url: url, args: append(more, "--data-dir", t.TempDir(), "--listen-client-urls", url, "--advertise-client-urls", url,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers,
		"--heartbeat-interval", "20", "--election-timeout", "200")}
	e.start(t)
	return e
}

func (e *etcd) start(t testing.TB) {
	e.process = spawn(t, "etcd", e.args...)
	eventually(t, patience, "etcd", func() bool { return strings.Contains(e.logged(), "ready to serve client requests") })
}

// node is a process of troupe serve.
type node struct {
	*process
	t         testing.TB
	url, name string
}

func serveArgs(e *etcd, more ...string) []string {
	return append(strings.Fields("serve --http 127.0.0.1:0 --udp 127.0.0.1:0 --admin-token secret --max-load none --cluster 127.0.0.1:0 --etcd "+e.url), more...)
}

// startNodes starts them at once, as a fleet is started.
func startNodes(t testing.TB, e *etcd, count int, more ...string) (nodes []*node) {
	for range count {
		nodes = append(nodes, &node{process: spawn(t, troupe, serveArgs(e, more...)...), t: t})
	}
	for _, n := range nodes {
		line, err := bufio.NewReader(n.stdout).ReadString('\n')
		require.NoError(t, err)
		n.url = strings.Fields(line)[2]
		n.name = n.must(http.StatusOK, "GET /v1/nodes", "").Self
	}
	return nodes
}

func startFleet(t testing.TB, more ...string) (*etcd, []*node) {
	e := startEtcd(t, "http")
	nodes := startNodes(t, e, 3, more...)
	awaitFleet(t, nodes...)
	return e, nodes
}

// awaitFleet waits until each node sees just these, and would place a match on any.
func awaitFleet(t testing.TB, nodes ...*node) {
	t.Helper()
	eventually(t, patience, "the nodes to find each other", func() bool {
		return !slices.ContainsFunc(nodes, func(n *node) bool {
			seen := n.do("GET /v1/nodes", "").Nodes
			return len(seen) != len(nodes) || slices.ContainsFunc(seen, func(m member) bool { return m.Headroom == 0 })
		})
	})
}

type member struct {
	Node      string
	Reachable bool
	Headroom  float64
}

// answer has the fields of all routes.
type answer struct {
	status int
	text   string
	cluster.Match
	host.Endpoints
	Reason, Error, Next, Self, Secret string
	Token                             []byte
	Matches                           []cluster.Match
	Nodes                             []member
	Players                           []struct{ Player string }
}

// do may be called on any goroutine. The route is a method and a path.
func (n *node) do(route, body string, args ...any) (a answer) {
	method, path, _ := strings.Cut(route, " ")
	r, _ := http.NewRequest(method, n.url+path, strings.NewReader(fmt.Sprintf(body, args...)))
	r.Header.Set("Authorization", "Bearer secret")
	response, err := (&http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}).Do(r)
	if err != nil {
		return answer{text: err.Error()}
	}
	defer func() { _ = response.Body.Close() }()
	text, _ := io.ReadAll(response.Body)
	if bytes.HasPrefix(text, []byte("{")) {
		assert.NoError(n.t, json.Unmarshal(text, &a))
	}
	a.status, a.text = response.StatusCode, string(text)
	return a
}

func (n *node) must(status int, route, body string, args ...any) answer {
	n.t.Helper()
	a := n.do(route, body, args...)
	require.Equal(n.t, status, a.status, "%s: %s", route, a.text)
	return a
}

// listed returns each match's node by its id, or nil if the node cannot say.
func (n *node) listed() map[string]string {
	a := n.do("GET /v1/matches?limit=1000", "")
	if a.status != http.StatusOK {
		return nil
	}
	nodes := map[string]string{}
	for _, m := range a.Matches {
		nodes[m.ID] = m.Node
	}
	return nodes
}

// createOn creates matches through a node until one is placed on another, and ends the rest.
func (n *node) createOn(other *node, body string) (id string) {
	n.t.Helper()
	var misplaced []string
	eventually(n.t, patience, "a match on "+other.name, func() bool {
		m := n.must(http.StatusCreated, "POST /v1/matches", "%s", body)
		if id = m.ID; m.Node != other.name {
			misplaced = append(misplaced, id)
		}
		return m.Node == other.name
	})
	for _, id := range misplaced {
		n.must(http.StatusNoContent, "DELETE /v1/matches/"+id, "")
	}
	return id
}
