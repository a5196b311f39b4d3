//go:build !linux

package hugepage

// Watch does nothing on this system.
func Watch() (stop func()) { return func() {} }
