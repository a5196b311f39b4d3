// Package bench is the command "troupe bench": the standard benchmarks and the soak
// test. docs/performance.md describes them.
package bench

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/troupe-net/troupe/internal/bench/compare"
	"github.com/troupe-net/troupe/internal/bench/harness"
)

// command is one of the words that can follow "troupe bench".
type command struct {
	name, summary string
	run           func(ctx context.Context, args []string, stdout, stderr io.Writer) error
}

func commands() []command {
	return []command{
		{"arena", "many matches of 10 clients and 100 actors", runWorkload("arena")},
		{"royale", "one match of 100 clients and 50,000 actors", runWorkload("royale")},
		{"crowd", "one match of 1,000 clients", runWorkload("crowd")},
		{"idle", "thousands of matches in which next to nothing happens", runWorkload("idle")},
		{"floor", "arena's packets, cipher, socket and clock, with no game", runFloor},
		{"capacity", "find the most arena matches that one core holds", runCapacity},
		{"compare", "arena on Troupe, Colyseus and a hand-written Go server in turns", compare.Command(errUsage)},
		{"soak", "churn matches and clients, and look for leaks", runSoak},
	}
}

// Main runs "troupe bench" with the arguments that follow those words, and returns
// its exit status: 1 if a run failed or does not count, and 2 if the arguments are wrong.
//
// A benchmark starts the present program again, with the one argument "bench", as its
// server and as the driver of its clients. The program must then call Main too.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	switch err := dispatch(ctx, args, stdout, stderr); {
	case err == nil, errors.Is(err, flag.ErrHelp):
		return 0
	case errors.Is(err, errUsage):
		return 2
	default:
		fmt.Fprintln(stderr, err)
		return 1
	}
}

func dispatch(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	if harness.IsChild() {
		return harness.Child(ctx, os.Stdin, stdout)
	}
	if len(args) == 0 {
		usage(stderr)
		return errUsage
	}
	for _, c := range commands() {
		if c.name == args[0] {
			return c.run(ctx, args[1:], stdout, stderr)
		}
	}
	if name := strings.TrimLeft(args[0], "-"); name == "help" || name == "h" {
		usage(stdout)
		return nil
	}
	fmt.Fprintf(stderr, "%q is no benchmark; name one first, and then its flags\n\n", args[0])
	usage(stderr)
	return errUsage
}

func usage(w io.Writer) {
	fmt.Fprint(w, "Usage: troupe bench NAME [FLAGS]\n\n")
	for _, c := range commands() {
		fmt.Fprintf(w, "  %-9s %s\n", c.name, c.summary)
	}
	fmt.Fprint(w, "\nRun \"troupe bench NAME --help\" for its flags.\n")
}
