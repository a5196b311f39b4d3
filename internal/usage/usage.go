// Package usage says what this process has taken of the machine.
package usage

import "time"

// Usage is a process's CPU time so far, and its memory.
type Usage struct {
	User, System time.Duration
	ResidentKiB  int64
}
