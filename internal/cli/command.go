// Package cli is what the command troupe and load tests share, so that they behave
// alike: help goes to standard output, progress and errors go to standard error, and the
// exit status is 1 for a failure and 2 for a wrong command line.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
)

var (
	// ErrUsage means that the command line was wrong, and that this has been said.
	ErrUsage = errors.New("usage")
	// ErrFailed means that the command has said what failed.
	ErrFailed = errors.New("failed")
)

// Run does a command's work, with the arguments that follow its name.
type Run func(ctx context.Context, args []string, stdout, stderr io.Writer) error

// Main runs the process's command, and exits. An interrupt ends the context, and a second one the process.
func Main(run Run) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(Status(run(ctx, os.Args[1:], os.Stdout, os.Stderr), os.Stderr))
}

// Status returns the exit status for a command's error, which it prints unless the command has.
func Status(err error, stderr io.Writer) int {
	switch {
	case err == nil, errors.Is(err, flag.ErrHelp):
		return 0
	case errors.Is(err, ErrUsage):
		return 2
	case !errors.Is(err, ErrFailed):
		fmt.Fprintln(stderr, err)
	}
	return 1
}

// Sleep waits until a time has passed or the context has ended, and returns the cause of the latter.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// Command is a choice in a [Menu].
type Command struct {
	Name, Summary string
	Run           Run
}

// Menu is a command whose first argument chooses among others.
type Menu struct {
	// Name is the words that lead to it, and Noun what each of its choices is.
	Name, Noun string
	Commands   []Command
}

// Run runs the command that the first argument names.
func (m Menu) Run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	if len(args) == 0 {
		m.usage(stderr)
		return ErrUsage
	}
	for _, c := range m.Commands {
		if c.Name == args[0] {
			return c.Run(ctx, args[1:], stdout, stderr)
		}
	}
	if name := strings.TrimLeft(args[0], "-"); name == "help" || name == "h" {
		m.usage(stdout)
		return nil
	}
	fmt.Fprintf(stderr, "%.100q is no %s; name one first, and then its flags\n\n", args[0], m.Noun)
	m.usage(stderr)
	return ErrUsage
}

func (m Menu) usage(w io.Writer) {
	choice := m.Name + " " + strings.ToUpper(m.Noun)
	fmt.Fprintf(w, "Usage: %s [FLAGS]\n\n", choice)
	for _, c := range m.Commands {
		fmt.Fprintf(w, "  %-9s %s\n", c.Name, c.Summary)
	}
	fmt.Fprintf(w, "\nRun \"%s --help\" for its flags.\n", choice)
}
