package release

import (
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

var (
	helpCommand = regexp.MustCompile(`(?m)^  ([a-z][\w-]*)  *\S`)
	// helpFlag matches a flag's name, the name of its value if it takes one, and its text.
	helpFlag    = regexp.MustCompile(`(?m)^  -(\S+)( [^\t\n]+)?((?:\t.*|\n    \t.*)*)`)
	helpDefault = regexp.MustCompile(`\(default ([^:].*)\)$`)
)

// commands lists what the built command, and a load test, say of themselves.
func (t *tree) commands(facts) (facts, error) {
	f := facts{}
	help, err := run(t.ctx, t.root, "go", "run", "./"+records+"/loadtest", "--help")
	f.addFlags("a load test", string(help))
	return f, errors.Join(err, t.addCommand(f))
}

// addFlags returns the matches of helpFlag.
func (f facts) addFlags(command, help string) [][]string {
	flags := helpFlag.FindAllStringSubmatch(help, -1)
	for _, flag := range flags {
		if flag[2] == "" {
			f.add(command+" --"+flag[1], "switch")
		} else {
			f.add(command+" --"+flag[1], "takes a value")
		}
	}
	return flags
}

func (t *tree) addCommand(f facts, words ...string) error {
	help, err := t.help(words)
	if err != nil {
		return err
	}
	name := strings.Join(append([]string{"troupe"}, words...), " ")
	f.add(name, "command")
	flags := f.addFlags(name, help)
	for _, flag := range flags {
		if standard := helpDefault.FindStringSubmatch(flag[3]); standard != nil && name == "troupe serve" {
			f.add(name+" --"+flag[1], "default %s", standard[1])
		}
	}
	if len(flags) > 0 || len(words) == 2 {
		return nil
	}
	for _, command := range helpCommand.FindAllStringSubmatch(help, -1) {
		if err := t.addCommand(f, slices.Concat(words, command[1:])...); err != nil {
			return err
		}
	}
	return nil
}

// help returns what a command prints for --help, wherever it does.
func (t *tree) help(words []string) (string, error) {
	troupe, err := t.troupe()
	if err != nil {
		return "", err
	}
	out, err := exec.CommandContext(t.ctx, troupe, slices.Concat(words, []string{"--help"})...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("troupe %s --help: %w\n%s", strings.Join(words, " "), err, out)
	}
	return string(out), err
}
