//go:build !linux

package harness

import "errors"

var errNoPinning = errors.New("pinning needs Linux")

func chooseCores() ([]int, error) { return nil, errNoPinning }

func onCore(int, func() error) error { return errNoPinning }
