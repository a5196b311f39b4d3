//go:build unix

package usage

import (
	"fmt"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// Read describes this process. Outside Linux, its memory is the peak so far.
func Read() (Usage, error) {
	var r unix.Rusage
	if err := unix.Getrusage(unix.RUSAGE_SELF, &r); err != nil {
		return Usage{}, err
	}
	u := Usage{User: time.Duration(r.Utime.Nano()), System: time.Duration(r.Stime.Nano())}
	u.ResidentKiB = int64(r.Maxrss) //nolint:unconvert // It has 32 bits on some systems.
	switch runtime.GOOS {
	case "darwin":
		u.ResidentKiB /= 1024 // It counts bytes.
	case "linux":
		statm, err := os.ReadFile("/proc/self/statm")
		if err != nil {
			return Usage{}, err
		}
		var size, pages int64
		if _, err := fmt.Sscan(string(statm), &size, &pages); err != nil {
			return Usage{}, err
		}
		u.ResidentKiB = pages * int64(os.Getpagesize()) / 1024
	}
	return u, nil
}
