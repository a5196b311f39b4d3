package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/troupe-net/troupe/internal/scenario"
)

// errFailed means that the command has said what failed.
var errFailed = errors.New("failed")

func runScenario(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags := newFlags("scenario [-v] FILE...", stderr)
	verbose := flags.Bool("v", false, "print packets and events")
	files, err := parse(flags, args)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return misuse(flags, "name one or more scenario files")
	}
	var trace io.Writer
	if *verbose {
		trace = stdout
	}
	passed, failed := 0, 0
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			fmt.Fprintln(stdout, err)
			failed++
			continue
		}
		for _, s := range scenario.Parse(file, data) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			failures := s.Run(trace)
			for _, f := range failures {
				fmt.Fprintln(stdout, f)
			}
			if len(failures) > 0 {
				failed++
			} else {
				passed++
			}
		}
	}
	if fmt.Fprintf(stdout, "%d passed, %d failed\n", passed, failed); failed > 0 {
		return errFailed
	}
	return nil
}
