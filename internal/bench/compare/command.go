package compare

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxMatches = 1600
	maxSeconds = 3600
	// overhead is the most that a run may take for building, installing, joining and checking.
	overhead = 5 * time.Minute
	minNode  = 22
)

// settings is what the flags say.
type settings struct {
	matches                 []int
	rounds, seconds, warmup int
	without                 []string
	transport, out          string
}

// Command returns the command. For a wrong command line it says what is wrong, and returns errUsage.
func Command(errUsage error) func(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	return func(ctx context.Context, args []string, stdout, stderr io.Writer) error {
		s, err := parse(args, stderr)
		if errors.Is(err, flag.ErrHelp) {
			return err
		} else if err != nil {
			return errUsage
		}
		peers, err := findPeers()
		if err != nil {
			return err
		}
		p, err := s.plan(ctx, peers)
		if err != nil {
			return err
		}
		if s.out == "" {
			s.out = filepath.Join(peers, "results")
		}
		return conduct(ctx, p, s.out, stdout, stderr)
	}
}

func parse(args []string, stderr io.Writer) (s settings, err error) {
	f := flag.NewFlagSet("compare", flag.ContinueOnError)
	f.SetOutput(stderr)
	f.Usage = func() {
		fmt.Fprint(stderr, "Usage: troupe bench compare [FLAGS]\n\n")
		f.PrintDefaults()
	}
	matches := f.String("matches", "25,50,75,100,150,200", "the `numbers` of matches to measure at, between commas")
	f.IntVar(&s.rounds, "rounds", 3, "the `number` of runs behind each median")
	f.IntVar(&s.seconds, "seconds", 10, "for how many whole `seconds` each run measures")
	f.IntVar(&s.warmup, "warmup", 5, "how many whole `seconds` each run waits between the last join and measuring")
	without := f.String("without", "", "the `servers` to leave out, between commas: colyseus, gows or floor")
	f.StringVar(&s.transport, "transport", "udp", "the `name` of Troupe's transport: udp, or websocket as the other servers have")
	f.StringVar(&s.out, "out", "", "the `folder` for table.md, lateness.svg and runs.jsonl (default bench/peers/results)")
	if err := f.Parse(args); err != nil {
		return s, err
	}
	require := func(ok bool, format string, args ...any) {
		if !ok {
			err = errors.Join(err, fmt.Errorf(format, args...))
		}
	}
	for text := range strings.SplitSeq(*matches, ",") {
		n, _ := strconv.Atoi(strings.TrimSpace(text))
		require(n >= 1 && n <= maxMatches, "--matches has %q; make each a number from 1 to %d", text, maxMatches)
		s.matches = append(s.matches, n)
	}
	slices.Sort(s.matches)
	s.matches = slices.Compact(s.matches)
	require(s.transport == "udp" || s.transport == "websocket", "--transport is %q; make it udp or websocket", s.transport)
	require(s.rounds >= 1, "--rounds is %d; make it 1 or more", s.rounds)
	require(s.seconds >= 1 && s.seconds <= maxSeconds, "--seconds is %d; make it from 1 to %d", s.seconds, maxSeconds)
	require(s.warmup >= 1 && s.warmup <= maxSeconds, "--warmup is %d; make it from 1 to %d", s.warmup, maxSeconds)
	s.without = strings.Fields(strings.ReplaceAll(strings.ToLower(*without), ",", " "))
	for _, name := range s.without {
		require(slices.Contains([]string{"colyseus", "gows", "floor"}, name), "--without has %q; choose among colyseus, gows and floor", name)
	}
	require(f.NArg() == 0, "compare takes only flags, and %q is none", f.Arg(0))
	if err != nil {
		fmt.Fprintln(stderr, err)
		f.Usage()
	}
	return s, err
}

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
	cores, err := pinning()
	if err != nil {
		return plan{}, err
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
		env: append(cores, fmt.Sprint("WARMUP=", s.warmup)), limit: time.Duration(s.warmup+s.seconds)*time.Second + overhead,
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
	seconds := strconv.Itoa(s.seconds)
	own := func(benchmark string, more ...string) func(int) []string {
		return func(matches int) []string {
			return append([]string{self, "bench", benchmark, "--json", "--matches", strconv.Itoa(matches), "--seconds", seconds, "--warmup", strconv.Itoa(s.warmup)}, more...)
		}
	}
	peer := func(folder, mode string) func(int) []string {
		return func(matches int) []string {
			return []string{"bash", filepath.Join(peers, folder, "run.sh"), strconv.Itoa(matches), seconds, mode}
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

// conduct carries out a plan, prints the table, and writes the files, also if it is stopped early.
func conduct(ctx context.Context, p plan, out string, stdout, stderr io.Writer) error {
	if err := os.MkdirAll(out, 0o755); err != nil { // Before the runs, so that they are not in vain.
		return fmt.Errorf("--out cannot be used: %w", err)
	}
	r := p.execute(ctx, stderr)
	var errs []error
	if ctx.Err() != nil {
		errs = append(errs, fmt.Errorf("the comparison was stopped after %d of its runs", len(r.runs)))
	}
	if len(r.runs) == 0 {
		return errors.Join(errs...) // An earlier comparison's files are worth more.
	}
	if n := series(r.runs).count(failed); n > 0 {
		errs = append(errs, fmt.Errorf("%d of the runs gave no figures; runs.jsonl has what they said", n))
	}
	var lines bytes.Buffer
	for _, run := range r.runs {
		errs = append(errs, json.NewEncoder(&lines).Encode(run))
	}
	markdown := fmt.Sprintf("%s\n![Tick lateness against the number of matches](lateness.svg)\n", table(r))
	fmt.Fprint(stdout, table(r))
	fmt.Fprintln(stderr, "writing table.md, lateness.svg and runs.jsonl to", out)
	for name, content := range map[string]string{"table.md": markdown, "lateness.svg": plot(r), "runs.jsonl": lines.String()} {
		errs = append(errs, os.WriteFile(filepath.Join(out, name), []byte(content), 0o644))
	}
	return errors.Join(errs...)
}
