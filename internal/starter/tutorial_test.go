package starter

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// snippet is a block of code in the tutorial. The comment before it says what it is to a file:
//
//	from        it is quoted from the file
//	write       it is the file
//	replace in  it replaces the declaration that starts with its first line
//	extend in   it replaces its first line
type snippet struct{ verb, file, code string }

func snippets(t *testing.T) (all []snippet) {
	page := read(t, "../../docs/tutorial.md")
	blocks := regexp.MustCompile("(?ms)^(?:<!-- (from|write|replace in|extend in) (\\S+) -->\n)?```(\\w*)\n(.*?)^```$")
	for _, m := range blocks.FindAllStringSubmatch(page, -1) {
		if m[3] != "sh" {
			require.NotEmpty(t, m[1], "no comment ties this code to a file:\n%s", m[4])
			all = append(all, snippet{m[1], m[2], m[4]})
		}
	}
	require.NotEmpty(t, all)
	return all
}

// follow does with a snippet what a reader would.
func (s snippet) follow(t *testing.T, dir string) {
	text := s.code
	if s.verb != "write" {
		text = read(t, filepath.Join(dir, s.file))
		old, _, _ := strings.Cut(s.code, "\n")
		switch s.verb {
		case "from":
			old = s.code
		case "replace in":
			old = regexp.MustCompile(`(?ms)^` + regexp.QuoteMeta(old) + `.*?^}\n`).FindString(text)
		}
		require.Equal(t, 1, strings.Count(text, old), "%s must have one place for:\n%s", s.file, s.code)
		text = strings.Replace(text, old, s.code, 1)
	}
	put(t, dir, map[string]string{s.file: text})
}

// goIn runs the go command in a folder, with no network and no leave to edit go.mod.
func goIn(t *testing.T, dir string, args ...string) string {
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off", "GOFLAGS=-mod=readonly -buildvcs=false")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "go %s:\n%s", strings.Join(args, " "), out)
	return string(out)
}

// launch starts a program, and returns a function that waits for a line of its
// output and returns the pattern's groups. The program ends with the test.
func launch(t *testing.T, program string, args ...string) (await func(pattern string) []string) {
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	cmd := exec.CommandContext(ctx, program, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		stop()
		if err := cmd.Wait(); t.Failed() {
			t.Logf("%s: %v\n%s", program, err, &stderr)
		}
	})
	lines := bufio.NewScanner(stdout)
	return func(pattern string) []string {
		for lines.Scan() {
			if m := regexp.MustCompile(pattern).FindStringSubmatch(lines.Text()); m != nil {
				return m[1:]
			}
		}
		require.Failf(t, "a line is missing", "%s never printed %q", program, pattern)
		return nil
	}
}

func fetch(t *testing.T, url string) string { return send(t, http.MethodGet, url, nil) }

func send(t *testing.T, method, url string, content io.Reader) string {
	request, err := http.NewRequestWithContext(t.Context(), method, url, content)
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	body, err := io.ReadAll(response.Body)
	require.NoError(t, errors.Join(err, response.Body.Close()))
	return string(body)
}

func TestANewGameWorksAndSoDoesTheTutorial(t *testing.T) {
	dir, bin := filepath.Join(t.TempDir(), "my gämes (2)", "mygame"), t.TempDir()
	require.NoError(t, Write(Game{Dir: dir, Runtime: thisClone(t)}))
	assert.Contains(t, goIn(t, dir, "test", "-v", "./..."), "--- PASS: TestAHeroWalksToTheBellAndRingsIt")

	for _, s := range snippets(t) {
		s.follow(t, dir)
	}
	goIn(t, dir, "generate", "./...")
	assert.Contains(t, goIn(t, dir, "test", "-v", "./game"), "--- PASS: TestWordsGetThroughLoss")

	goIn(t, dir, "build", "-o", bin, "./cmd/...")
	server := launch(t, filepath.Join(bin, "server"), "--http", "127.0.0.1:0", "--udp", "127.0.0.1:0", "--max-load", "none")
	url := server(`(http://\S+)`)[0]
	assert.Contains(t, fetch(t, url), "<title>mygame</title>")
	assert.Equal(t, read(t, "template/web/public/game.js"), fetch(t, url+"/game.js"))
	assert.Contains(t, read(t, filepath.Join(dir, "web/src/game.troupe.ts")), "onRepSpeech")
	ann := launch(t, filepath.Join(bin, "client"), "--server", url, "--player", "ann")
	launch(t, filepath.Join(bin, "client"), "--server", url, "--player", "bob")
	ann(`^\w+ rang the bell \(ring \d+\)$`)
	ann(`^hero \d+ says "Ding, at tick \d+"$`)
	ann(`^bob rang the bell`)

	theirs := fetch(t, url+"/v1/matches")
	var guest struct{ ID string }
	require.NoError(t, json.Unmarshal([]byte(send(t, http.MethodPost, url+"/v1/join", strings.NewReader("{}"))), &guest))
	require.NotEmpty(t, guest.ID)
	assert.Contains(t, theirs, guest.ID, "the page's player joins the Go clients' match")
}
