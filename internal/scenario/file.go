// Package scenario runs scripts of a match over emulated links, on the real
// runtime in virtual time. docs/development.md defines the language.
package scenario

import (
	"errors"
	"fmt"
	"strings"

	"github.com/troupe-net/troupe/internal/textfile"
)

// Failure is an expectation that was not met, or a line that cannot be run.
type Failure struct {
	File string
	Line int
	Text string
}

func (f Failure) String() string { return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Text) }

// Scenario is one script.
type Scenario struct {
	Name  string
	file  string
	steps []step
	// faults holds the lines that cannot be run. With any, nothing is.
	faults []Failure
}

type step struct {
	line
	run func(*run) error
}

type line struct {
	number int
	words  []string
}

// Parse reads a file's scenarios. Whatever stands before the first, or a file
// with none, gives a scenario that fails.
func Parse(file string, data []byte) []*Scenario {
	var scenarios []*Scenario
	var lines []line
	current := &Scenario{file: file}
	finish := func() {
		if current.Name == "" && len(lines) > 0 {
			current.fault(lines[0], fmt.Errorf(`%q stands before any scenario; start one with "scenario NAME"`, lines[0].words[0]))
		} else {
			current.compile(lines)
		}
		if current.Name != "" || len(current.faults) > 0 {
			scenarios = append(scenarios, current)
		}
	}
	script := strings.ReplaceAll(textfile.Decode(data), string(textfile.ByteOrderMark), "")
	for i, text := range strings.Split(script, "\n") {
		text, _, _ = strings.Cut(text, "#")
		switch l := (line{i + 1, strings.Fields(text)}); {
		case len(l.words) == 0:
		case l.words[0] != "scenario":
			lines = append(lines, l)
		default:
			finish()
			current, lines = &Scenario{file: file, Name: "(unnamed)"}, nil
			if len(l.words) == 2 {
				current.Name = l.words[1]
			} else {
				current.fault(l, usage("scenario NAME"))
			}
		}
	}
	if finish(); len(scenarios) == 0 {
		current.fault(line{number: 1}, errors.New(`the file has no scenario; start one with "scenario NAME"`))
		scenarios = append(scenarios, current)
	}
	return scenarios
}

func (s *Scenario) fault(l line, err error) {
	s.faults = append(s.faults, Failure{s.file, l.number, err.Error()})
}
