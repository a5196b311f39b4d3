// Command troupe starts a game, generates its code, and runs the arena, a server and the benchmarks.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/troupe-net/troupe/internal/gen"
	"github.com/troupe-net/troupe/world/host/serve"
)

// command is one of the program's verbs.
type command struct {
	name, summary string
	run           func(ctx context.Context, args []string, stdout, stderr io.Writer) error
}

func commands() []command {
	return []command{
		{"play", "play the arena game against bots, in a browser", runPlay},
		{"demo", "host matches of the arena game, play them over UDP, and check the result", runDemo},
		{"new", "write a small game to start from", runNew},
		{"serve", "host the arena game, with admin routes and metrics", runServe},
		{"gen", "turn a game's .proto files into Go", runGen},
		{"scenario", "run scripts of a match over emulated links", runScenario},
		{"bench", "measure the server under a standard load", runBench},
	}
}

// errUsage means that the command line was wrong, and that this has been said.
var errUsage = errors.New("usage")

func main() {
	if strings.HasPrefix(filepath.Base(os.Args[0]), "protoc-gen-") {
		os.Exit(exitCode(gen.Plugin(os.Stdin, os.Stdout), os.Stderr))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		usage(stderr)
		return 2
	}
	for _, c := range commands() {
		if c.name == args[0] {
			return exitCode(c.run(ctx, args[1:], stdout, stderr), stderr)
		}
	}
	if name := strings.TrimLeft(args[0], "-"); name == "help" || name == "h" {
		usage(stdout)
		return 0
	}
	fmt.Fprintf(stderr, "troupe: %q is no command\n\n", args[0])
	usage(stderr)
	return 2
}

func exitCode(err error, stderr io.Writer) int {
	switch {
	case err == nil, errors.Is(err, flag.ErrHelp):
		return 0
	case errors.Is(err, errUsage), errors.Is(err, serve.ErrUsage):
		return 2
	case errors.Is(err, errFailed):
		return 1
	}
	fmt.Fprintln(stderr, err)
	return 1
}

func usage(w io.Writer) {
	fmt.Fprint(w, "Usage: troupe COMMAND [FLAGS]\n\n")
	for _, c := range commands() {
		fmt.Fprintf(w, "  %-9s %s\n", c.name, c.summary)
	}
	fmt.Fprint(w, "\nRun \"troupe COMMAND --help\" for its flags.\n")
}

// newFlags returns the flags of a command, whose help starts with synopsis.
func newFlags(synopsis string, stderr io.Writer) *flag.FlagSet {
	flags := flag.NewFlagSet("troupe", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprintf(stderr, "Usage: troupe %s\n\n", synopsis)
		flags.PrintDefaults()
	}
	return flags
}

// parse reads flags wherever they stand, and returns the other arguments.
func parse(flags *flag.FlagSet, args []string) (operands []string, err error) {
	for {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return nil, err
		} else if err != nil {
			return nil, errUsage
		}
		if flags.NArg() == 0 {
			return operands, nil
		}
		operands, args = append(operands, flags.Arg(0)), flags.Args()[1:]
	}
}

// misuse says what is wrong with a command line.
func misuse(flags *flag.FlagSet, format string, args ...any) error {
	fmt.Fprintf(flags.Output(), format+"\n", args...)
	flags.Usage()
	return errUsage
}

// printResult writes a command's result, as text or as one line of JSON.
func printResult(stdout io.Writer, result any, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(stdout).Encode(result)
	}
	_, err := fmt.Fprint(stdout, result)
	return err
}
