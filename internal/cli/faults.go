package cli

import (
	"errors"
	"fmt"
	"time"
)

// Faults collects what is wrong with a command's values, so that one run shows it all.
type Faults []error

// Require adds a fault unless ok.
func (f *Faults) Require(ok bool, format string, args ...any) {
	if !ok {
		*f = append(*f, fmt.Errorf(format, args...))
	}
}

// Time requires a flag's time to lie within a range.
func (f *Faults) Time(flag string, d, least, most time.Duration) {
	f.Require(d >= least && d <= most, "%s is %v; make it from %v to %v", flag, d, least, most)
}

// Loss requires the value of --loss to lie from 0 to most.
func (f *Faults) Loss(loss float64, most int) {
	f.Require(loss >= 0 && loss <= float64(most), "--loss is %v; make it a percentage from 0 to %d", loss, most)
}

// Err returns the faults, or nil if there are none.
func (f *Faults) Err() error { return errors.Join(*f...) }
