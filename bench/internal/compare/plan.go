package compare

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troupe-net/troupe/bench/internal/harness"
)

const (
	// overhead is the most that a run may take for building, installing, joining and checking.
	overhead = 5 * time.Minute
	minNode  = 22
)

// findPeers returns the folder bench/peers of the clone that the working directory is in.
func findPeers() (string, error) {
	dir, err := os.Getwd()
	for last := ""; err == nil && dir != last; last, dir = dir, filepath.Dir(dir) {
		peers := filepath.Join(dir, "bench", "peers")
		if _, err := os.Stat(filepath.Join(peers, "gows", "run.sh")); err == nil {
			return peers, nil
		}
	}
	return "", errors.Join(err, errors.New("the peers' harnesses, bench/peers, are not here; run the comparison in a clone of Troupe"))
}

// plan checks that this machine can run the servers.
func (s settings) plan(ctx context.Context, peers string) (plan, error) {
	cores, err := harness.ChooseCores(2) // The peers get those that Troupe's own benchmark takes.
	if err != nil {
		return plan{}, fmt.Errorf("the comparison pins a server and its driver to a core each: %w", err)
	}
	self, err := os.Executable()
	if err != nil {
		return plan{}, err
	}
	if !slices.Contains(s.without, "colyseus") {
		version, err := exec.CommandContext(ctx, "node", "--version").Output()
		if err := checkNode(string(version), err); err != nil {
			return plan{}, err
		}
	}
	return plan{
		servers: s.servers(self, peers), matches: s.matches, rounds: s.rounds,
		env:   []string{fmt.Sprint("SERVER_CORE=", cores[0]), fmt.Sprint("DRIVER_CORE=", cores[1]), fmt.Sprint("WARMUP=", s.warmup.Seconds())},
		limit: s.warmup + s.duration + overhead,
	}, nil
}

// checkNode judges the outcome of "node --version".
func checkNode(version string, err error) error {
	found := "the PATH has " + strings.TrimSpace(version)
	var major int
	if err != nil {
		found = "none runs (" + err.Error() + ")"
	} else if _, _ = fmt.Sscanf(version, "v%d", &major); major >= minNode {
		return nil
	}
	return fmt.Errorf(`the Colyseus server needs Node %d or newer, and %s; put one first on the PATH, or add "--without colyseus" to go on without it`, minNode, found)
}

func (s settings) servers(self, peers string) []server {
	own := func(benchmark string, more ...string) func(int) []string {
		return func(matches int) []string {
			return append([]string{self, "bench", benchmark, "--json", "--matches", strconv.Itoa(matches), "--seconds", s.duration.String(), "--warmup", s.warmup.String()}, more...)
		}
	}
	peer := func(folder, mode string) func(int) []string {
		return func(matches int) []string {
			return []string{"bash", filepath.Join(peers, folder, "run.sh"), strconv.Itoa(matches), fmt.Sprint(s.duration.Seconds()), mode}
		}
	}
	servers := []server{{"Troupe", own("arena")}}
	if s.transport == "websocket" {
		servers[0] = server{"Troupe (WebSocket)", own("arena", "--transport", s.transport)}
	}
	add := func(key string, other server) {
		if !slices.Contains(s.without, key) {
			servers = append(servers, other)
		}
	}
	add("colyseus", server{"Colyseus", peer("colyseus", "quantised")})
	add("gows", server{"Hand-written Go", peer("gows", "packed")})
	add("floor", server{"Floor", own("floor")})
	return servers
}
