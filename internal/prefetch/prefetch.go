// Package prefetch asks the processor for memory that is about to be used.
//
// A host's matches do not fit in its caches, so each tick starts cold, and the
// locks between one actor and the next keep the processor from overlapping its
// misses. Asking for all of a tick's memory first lets it overlap them. A
// prefetch is only a hint: it reads nothing and cannot fault.
package prefetch

import "unsafe"

const (
	// Stages is how many pointers deep the memory of a mailbox and its actor is prefetched.
	Stages = 5
	// maxBytes bounds one request.
	maxBytes = 4096
)

// Value prefetches what p points to. p may be nil.
func Value[T any](p *T) { lines(unsafe.Pointer(p), min(unsafe.Sizeof(*p), maxBytes)) }

// Slice prefetches the start of a slice.
func Slice[T any](s []T) {
	if len(s) > 0 {
		lines(unsafe.Pointer(&s[0]), min(uintptr(len(s))*unsafe.Sizeof(s[0]), maxBytes))
	}
}

// Text prefetches the start of a string.
func Text(s string) { lines(unsafe.Pointer(unsafe.StringData(s)), 1) }

// Room prefetches the first n elements that a slice has room for.
func Room[T any](s []T, n int) { Slice(s[:min(n, cap(s))]) }

// Boxed prefetches the first bytes of the value in an interface, or of what it
// points to if it is a pointer or a function.
func Boxed(v any, size uintptr) { lines((*[2]unsafe.Pointer)(unsafe.Pointer(&v))[1], size) }
