package compare

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troupe-net/troupe/bench/internal/harness"
	"github.com/troupe-net/troupe/internal/cli"
)

const maxDuration = time.Hour

// settings is what the flags say.
type settings struct {
	matches          []int
	rounds           int
	duration, warmup time.Duration
	without          []string
	transport, out   string
}

// Run is the command.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	s, err := parse(args, stdout, stderr)
	if err != nil {
		return err
	}
	peers, err := findPeers()
	if err != nil {
		return err
	}
	p, err := s.plan(ctx, peers)
	if err != nil {
		return err
	}
	return conduct(ctx, p, cmp.Or(s.out, filepath.Join(peers, "results")), stdout, stderr)
}

func parse(args []string, stdout, stderr io.Writer) (s settings, err error) {
	f := cli.NewFlags("troupe bench compare", "[FLAGS]", stdout, stderr)
	matches := f.String("matches", "25,50,75,100,150,200", "the `numbers` of matches to measure at, between commas")
	f.IntVar(&s.rounds, "rounds", 3, "the `number` of runs behind each median")
	f.Seconds(&s.duration, "seconds", 10*time.Second, "the `time` for which each run measures, in whole seconds such as 8")
	f.Seconds(&s.warmup, "warmup", 5*time.Second, "the `time` between each run's last join and measuring, in whole seconds such as 2")
	without := f.String("without", "", "the `servers` to leave out, between commas: colyseus, gows or floor")
	f.StringVar(&s.transport, "transport", "udp", "the `name` of Troupe's transport: udp, or websocket as the other servers have")
	f.StringVar(&s.out, "out", "", "the `folder` for table.md, lateness.svg and runs.jsonl (default bench/peers/results)")
	err = f.Read(args, func() error { return s.resolve(*matches, *without) })
	return s, err
}

// resolve reads the two lists, and returns all that is wrong with the settings.
func (s *settings) resolve(matches, without string) error {
	var faults cli.Faults
	most := harness.Defaults("arena").MostMatches()
	for text := range strings.SplitSeq(matches, ",") {
		n, _ := strconv.Atoi(strings.TrimSpace(text))
		faults.Require(n >= 1 && n <= most, "--matches has %q; make each a number from 1 to %d", text, most)
		s.matches = append(s.matches, n)
	}
	slices.Sort(s.matches)
	s.matches = slices.Compact(s.matches)
	faults.Require(s.transport == "udp" || s.transport == "websocket", "--transport is %q; make it udp or websocket", s.transport)
	faults.Require(s.rounds >= 1, "--rounds is %d; make it 1 or more", s.rounds)
	whole := func(flag string, d time.Duration) {
		faults.Time(flag, d, time.Second, maxDuration)
		faults.Require(d%time.Second == 0, "%s is %v; the other servers need whole seconds", flag, d)
	}
	whole("--seconds", s.duration)
	whole("--warmup", s.warmup)
	s.without = strings.Fields(strings.ReplaceAll(strings.ToLower(without), ",", " "))
	for _, name := range s.without {
		faults.Require(slices.Contains([]string{"colyseus", "gows", "floor"}, name), "--without has %q; choose among colyseus, gows and floor", name)
	}
	return faults.Err()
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
