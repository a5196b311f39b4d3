//go:build !linux

package harness

import (
	"errors"
	"math"
)

var errNoPinning = errors.New("pinning needs Linux")

// ChooseCores fails on this system.
func ChooseCores(int) ([]int, error) { return nil, errNoPinning }

func onCores([]int, func() error) error { return errNoPinning }

func fileLimit() uint64 { return math.MaxUint64 }
