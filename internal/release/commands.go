package release

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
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
	help, err := t.ask(nil, slices.Concat(words, []string{"--help"})...)
	if err != nil {
		return err
	}
	name := strings.Join(append([]string{"troupe"}, words...), " ")
	f.add(name, "command")
	flags := f.addFlags(name, help)
	for _, flag := range flags {
		if name != "troupe serve" {
			break
		}
		subject := name + " --" + flag[1]
		if standard := helpDefault.FindStringSubmatch(flag[3]); standard != nil {
			f.add(subject, "default %s", standard[1])
		}
		if err := t.addVariable(f, subject, flag[1]); err != nil {
			return err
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

// addVariable lists the variable of one of serve's flags, if a wrong value is noticed in it just when
// it is in the flag. An operand, which serve refuses along with all other faults, keeps it from starting.
func (t *tree) addVariable(f facts, subject, flag string) error {
	variable := "TROUPE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
	plain, err := t.ask(nil, "serve", "operand")
	for _, wrong := range []string{"[127.0.0.1]", "127.0.0.1:-1 -1"} {
		byFlag, errFlag := t.ask(nil, "serve", "--"+flag+"="+wrong, "operand")
		byVariable, errVariable := t.ask([]string{variable + "=" + wrong}, "serve", "operand")
		if err = errors.Join(err, errFlag, errVariable); err != nil || (byFlag == plain) != (byVariable == plain) {
			return err
		}
	}
	f.add(subject, "variable %s", variable)
	return nil
}

// ask returns all that the command prints as it helps or refuses, with no settings from the environment but the given ones.
func (t *tree) ask(variables []string, args ...string) (string, error) {
	troupe, err := t.troupe()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(t.ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, troupe, args...)
	cmd.Dir = t.scratch
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "TROUPE_") }), variables...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() == 2 {
		err = nil
	}
	return string(out), err
}
