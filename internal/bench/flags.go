package bench

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
)

// errUsage means that the command line was wrong, and that this has been said.
var errUsage = errors.New("usage")

// flagSet holds a command's flags, which start with --json.
type flagSet struct {
	*flag.FlagSet
	asJSON bool
}

func newFlags(name string, stderr io.Writer) *flagSet {
	f := &flagSet{FlagSet: flag.NewFlagSet(name, flag.ContinueOnError)}
	f.SetOutput(stderr)
	f.Usage = func() {
		fmt.Fprintf(stderr, "Usage: troupe bench %s [FLAGS]\n\n", name)
		f.PrintDefaults()
	}
	f.BoolVar(&f.asJSON, "json", false, "print one line of JSON instead of a table")
	return f
}

// parse reads the arguments, which must all be flags, and then has their values checked.
func (f *flagSet) parse(args []string, validate func() error) error {
	if err := f.Parse(args); errors.Is(err, flag.ErrHelp) {
		return err
	} else if err != nil {
		return errUsage
	}
	err := validate()
	if f.NArg() > 0 {
		err = fmt.Errorf("%s takes only flags, and %q is none", f.Name(), f.Arg(0))
	}
	if err != nil {
		fmt.Fprintln(f.Output(), err)
		f.Usage()
		return errUsage
	}
	return nil
}

// outcome is what a command measured. Err says why it does not count.
type outcome interface {
	fmt.Stringer
	Err() error
}

// print writes an outcome, as a table or as one line of JSON, and returns its Err.
func (f *flagSet) print(stdout io.Writer, result outcome) (err error) {
	if f.asJSON {
		err = json.NewEncoder(stdout).Encode(result)
	} else {
		_, err = fmt.Fprint(stdout, result)
	}
	return errors.Join(err, result.Err())
}
