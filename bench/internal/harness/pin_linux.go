package harness

import (
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

// chooseCores returns two of the cores that this process may use, or why there are none.
func chooseCores() ([]int, error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return nil, fmt.Errorf("the allowed cores cannot be read: %w", err)
	}
	if allowed.Count() < 2 {
		return nil, errors.New("this process may use only one core")
	}
	var cores []int
	for core := 0; len(cores) < 2; core++ {
		if !allowed.IsSet(core) {
			continue
		}
		if err := onCore(core, func() error { return nil }); err != nil {
			return nil, err
		}
		cores = append(cores, core)
	}
	return cores, nil
}

// onCore runs start on a thread that is bound to a core. A process inherits
// that, so all the threads of one that starts there are bound from the first.
func onCore(core int, start func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // Never unlocked, so that no other goroutine gets the bound thread.
		var only unix.CPUSet
		only.Set(core)
		if err := unix.SchedSetaffinity(0, &only); err != nil {
			done <- fmt.Errorf("binding to core %d: %w", core, err)
			return
		}
		done <- start()
	}()
	return <-done
}
