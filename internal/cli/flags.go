package cli

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Flags is the command line of one command.
type Flags struct {
	*flag.FlagSet
	synopsis       string
	stdout, stderr io.Writer
	asJSON         bool
}

// NewFlags returns a command's flags. Its help starts with its name and the synopsis of its arguments.
func NewFlags(name, synopsis string, stdout, stderr io.Writer) *Flags {
	f := &Flags{FlagSet: flag.NewFlagSet(name, flag.ContinueOnError), synopsis: synopsis, stdout: stdout, stderr: stderr}
	f.SetOutput(io.Discard) // Package flag would bury an error under the whole help.
	return f
}

// JSON declares --json, which [Flags.Print] obeys.
func (f *Flags) JSON() {
	f.BoolVar(&f.asJSON, "json", false, "print the result as one line of JSON")
}

// Network declares --loss and --latency, whose defaults are the present values.
func (f *Flags) Network(loss *float64, latency *time.Duration) {
	f.Float64Var(loss, "loss", *loss, "the `percentage` of packets to lose in each direction, such as 2.5")
	f.DurationVar(latency, "latency", *latency, "the `time` to add to a round trip, such as 100ms")
}

// Seconds declares a time that may also be given as a bare number of seconds.
func (f *Flags) Seconds(d *time.Duration, name string, value time.Duration, usage string) {
	f.DurationVar(d, name, value, usage)
	f.Reword(name, func(text string) string {
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			return text + "s"
		}
		return text
	})
}

// Reword has a declared flag read what reword makes of its text.
func (f *Flags) Reword(name string, reword func(text string) string) {
	declared := f.Lookup(name)
	declared.Value = reworded{declared.Value, reword}
}

type reworded struct {
	flag.Value
	reword func(string) string
}

func (v reworded) Set(text string) error { return v.Value.Set(v.reword(text)) }

// String is also called on the zero value, for the help.
func (v reworded) String() string {
	if v.Value == nil {
		return ""
	}
	return v.Value.String()
}

// Given reports whether the command line has a flag.
func (f *Flags) Given(name string) (given bool) {
	f.Visit(func(other *flag.Flag) { given = given || other.Name == name })
	return given
}

// Operands reads the flags wherever they stand before a "--", and returns the other arguments.
func (f *Flags) Operands(args []string) (operands []string, err error) {
	var literal []string
	if end := slices.Index(args, "--"); end >= 0 {
		args, literal = args[:end], args[end+1:]
	}
	for {
		switch err := f.Parse(args); {
		case errors.Is(err, flag.ErrHelp):
			fmt.Fprintf(f.stdout, "Usage: %s %s\n\n", f.Name(), f.synopsis)
			f.SetOutput(f.stdout)
			f.PrintDefaults()
			return nil, err
		case err != nil:
			return nil, f.Misuse("%v%s", err, f.meaning(err))
		case f.NArg() == 0:
			return append(operands, literal...), nil
		}
		operands, args = append(operands, f.Arg(0)), f.Args()[1:]
	}
}

// meaning returns what the flag takes whose value an error refuses. Package flag says only "parse error".
func (f *Flags) meaning(err error) (text string) {
	f.VisitAll(func(one *flag.Flag) {
		if kind, usage := flag.UnquoteUsage(one); kind != "" && strings.Contains(err.Error(), " flag -"+one.Name+": ") {
			text = fmt.Sprintf("; --%s is %s", one.Name, usage)
		}
	})
	return text
}

// Read reads the arguments, which must all be flags, and then has their values checked.
func (f *Flags) Read(args []string, validate func() error) error {
	operands, err := f.Operands(args)
	if err != nil {
		return err
	}
	if len(operands) > 0 {
		return f.Misuse("%.100q is no flag; %s takes flags only", operands[0], f.Name())
	}
	if err := validate(); err != nil {
		return f.Misuse("%v", err)
	}
	return nil
}

// Misuse says what is wrong with the command line, and returns [ErrUsage].
func (f *Flags) Misuse(format string, args ...any) error {
	fmt.Fprintf(f.stderr, "%s\nRun \"%s --help\" for the flags.\n", fmt.Sprintf(format, args...), f.Name())
	return ErrUsage
}

// Result is what a command found. Err says why that is a failure.
type Result interface {
	fmt.Stringer
	Err() error
}

// Print takes what a run returned. Unless that is an error, it writes the result and returns its Err.
func (f *Flags) Print(result Result, err error) error {
	switch {
	case err != nil:
		return err
	case f.asJSON:
		err = json.NewEncoder(f.stdout).Encode(result)
	default:
		_, err = fmt.Fprint(f.stdout, result)
	}
	return errors.Join(err, result.Err())
}
