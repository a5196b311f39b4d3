package compare

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

// exitLimit is how long a harness has to end its own children and exit, before it is killed.
const exitLimit = 8 * time.Second

// maxStderr is how many of the last bytes are kept of what a failing harness said.
const maxStderr = 4096

// server is one of those that are compared.
type server struct {
	name string
	// command returns the program and arguments of its harness, which prints one line of JSON.
	command func(matches int) []string
}

// plan is a comparison that has yet to run.
type plan struct {
	servers []server
	matches []int
	rounds  int
	// env is added to that of each harness.
	env []string
	// limit bounds one run.
	limit time.Duration
}

// execute runs one harness at a time, and returns what it has when the context ends. A machine's
// speed drifts, so the servers take turns at each load, and a different one starts each round.
func (p plan) execute(ctx context.Context, log io.Writer) results {
	r := results{matches: p.matches}
	for _, s := range p.servers {
		r.servers = append(r.servers, s.name)
	}
	total := p.rounds * len(p.matches) * len(p.servers)
	for round := range p.rounds {
		for _, matches := range p.matches {
			for turn := range p.servers {
				s := p.servers[(round+turn)%len(p.servers)]
				fmt.Fprintf(log, "%d/%d %s at %d matches: ", len(r.runs)+1, total, s.name, matches)
				figures, stderr, exit := p.measure(ctx, s.command(matches))
				if ctx.Err() != nil {
					fmt.Fprintln(log, "stopped")
					return r
				}
				done := run{Server: s.name, Matches: matches, Round: round + 1, Figures: figures}
				if done.Verdict, done.Why = judge(figures, exit); done.Verdict == good {
					fmt.Fprintf(log, "%v ms of CPU per match-second\n", figures[cpuKey])
				} else {
					fmt.Fprintf(log, "%s (%s)\n", done.Verdict, done.Why)
				}
				if exit != nil {
					done.Stderr = stderr[max(len(stderr)-maxStderr, 0):]
				}
				r.runs = append(r.runs, done)
			}
		}
	}
	return r
}

// measure runs a harness to its end. It can have both figures and an error.
func (p plan) measure(ctx context.Context, command []string) (figures map[string]float64, said string, err error) {
	ctx, cancel := context.WithTimeout(ctx, p.limit)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = append(os.Environ(), p.env...), &stdout, &stderr, exitLimit
	err = runFamily(cmd)
	if ctx.Err() != nil {
		err = fmt.Errorf("it was stopped after %v", p.limit)
	}
	if last := lastLine(stderr.String()); err != nil && last != "" {
		err = fmt.Errorf("%w: %.300s", err, last)
	}
	return parseFigures(lastLine(stdout.String())), stderr.String(), err
}

// parseFigures returns the numbers in a JSON object, or none if the line is something else.
func parseFigures(line string) map[string]float64 {
	var fields map[string]any
	if json.Unmarshal([]byte(line), &fields) != nil {
		return nil
	}
	figures := map[string]float64{}
	for key, field := range fields {
		if v, ok := field.(float64); ok {
			figures[key] = v
		}
	}
	return figures
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}
