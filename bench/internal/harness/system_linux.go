package harness

import (
	"fmt"
	"math"
	"runtime"

	"golang.org/x/sys/unix"
)

// ChooseCores returns n of the cores that this process may use, or why there are none.
func ChooseCores(n int) ([]int, error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return nil, fmt.Errorf("the allowed cores cannot be read: %w", err)
	}
	if allowed.Count() < n {
		return nil, fmt.Errorf("%d cores are needed, and this process may use %d", n, allowed.Count())
	}
	var cores []int
	for core := 0; len(cores) < n; core++ {
		if !allowed.IsSet(core) {
			continue
		}
		if err := onCores([]int{core}, func() error { return nil }); err != nil {
			return nil, err
		}
		cores = append(cores, core)
	}
	return cores, nil
}

// onCores runs start on a thread that is bound to some cores. A process inherits
// that, so all the threads of one that starts there are bound from the first.
func onCores(cores []int, start func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // Never unlocked, so that no other goroutine gets the bound thread.
		var only unix.CPUSet
		for _, core := range cores {
			only.Set(core)
		}
		if err := unix.SchedSetaffinity(0, &only); err != nil {
			done <- fmt.Errorf("binding to cores %v: %w", cores, err)
			return
		}
		done <- start()
	}()
	return <-done
}

// fileLimit returns how many files this process may have open. Go has raised that as far as it can.
func fileLimit() uint64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxUint64
	}
	return limit.Cur
}
