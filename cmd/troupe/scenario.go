package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/troupe-net/troupe/internal/cli"
	"github.com/troupe-net/troupe/internal/scenario"
)

func runScenario(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags := cli.NewFlags("troupe scenario", "[-v] FILE...", stdout, stderr)
	verbose := flags.Bool("v", false, "print packets and events")
	files, err := flags.Operands(args)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return flags.Misuse("name one or more scenario files")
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
		return cli.ErrFailed
	}
	return nil
}
