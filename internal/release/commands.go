package release

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
)

var (
	helpCommand = regexp.MustCompile(`(?m)^  ([a-z][\w-]*)  *\S`)
	// helpFlag matches a flag's name, the name of its value if it takes one, and its text.
	helpFlag    = regexp.MustCompile(`(?m)^  -(\S+)( [^\t\n]+)?((?:\t.*|\n    \t.*)*)`)
	helpDefault = regexp.MustCompile(`\(default ([^:].*)\)$`)
)

// probes are values of each kind that a flag may take. nonsense is of no kind.
var probes = []string{"1", "1.5", "1s", "none"}

const nonsense = "?"

// commandLister lists what built programs say of themselves.
type commandLister struct {
	ctx   context.Context
	facts facts
	// checking is set if the list is to be compared with a release's, and not recorded.
	checking bool
}

// commands lists the command, and a load test.
func (t *tree) commands(released facts) (facts, error) {
	troupe, err := t.troupe()
	if err != nil {
		return nil, err
	}
	loadTest := filepath.Join(t.scratch, "loadtest.exe")
	if _, err := run(t.ctx, t.root, "go", "build", "-o", loadTest, "./"+records+"/loadtest"); err != nil {
		return nil, err
	}
	l := commandLister{t.ctx, facts{}, released != nil}
	return l.facts, errors.Join(l.command("a load test", loadTest), l.command("troupe", troupe))
}

// command lists the program that line starts, or else the commands that it has.
func (l commandLister) command(name string, line ...string) error {
	help, err := l.help(line)
	if err != nil {
		return fmt.Errorf("%s --help: %w\n%s", name, err, help)
	}
	l.facts.add(name, "command")
	flags := helpFlag.FindAllStringSubmatch(help, -1)
	for _, flag := range flags {
		subject := name + " --" + flag[1]
		if flag[2] == "" {
			l.facts.add(subject, "switch")
		} else {
			l.values(subject, line, flag[1])
		}
		if standard := helpDefault.FindStringSubmatch(flag[3]); standard != nil && name == "troupe serve" {
			l.facts.add(subject, "default %s", standard[1])
		}
	}
	if len(flags) > 0 || len(line) == 3 {
		return nil
	}
	for _, command := range helpCommand.FindAllStringSubmatch(help, -1) {
		if err := l.command(name+" "+command[1], slices.Concat(line, command[1:])...); err != nil {
			return err
		}
	}
	return nil
}

// values lists the probes that a flag reads. One that reads nonsense checks its value only
// afterwards, so a record learns nothing from them.
func (l commandLister) values(subject string, line []string, flag string) {
	l.facts.add(subject, "takes a value")
	reads := func(value string) bool {
		_, err := l.help(line, "--"+flag+"="+value)
		return err == nil
	}
	if !l.checking && reads(nonsense) {
		return
	}
	for _, value := range probes {
		if reads(value) {
			l.facts.add(subject, "reads %s", value)
		}
	}
}

// help returns what a command prints for --help, wherever it does. A wrong flag before that fails it.
func (l commandLister) help(line []string, flags ...string) (string, error) {
	out, err := exec.CommandContext(l.ctx, line[0], slices.Concat(line[1:], flags, []string{"--help"})...).CombinedOutput()
	return string(out), err
}
