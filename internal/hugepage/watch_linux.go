package hugepage

import (
	"os"
	"runtime/metrics"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// minMemory is the size from which a process gains enough to be worth the
	// memory that huge pages waste.
	minMemory = 32 << 20
	interval  = 500 * time.Millisecond
)

// Watch advises the heap, and then each part by which it grows, until stop is called.
func Watch() (stop func()) {
	mode, _ := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled") // Without it there are none.
	if !strings.Contains(string(mode), "[madvise]") || strings.Contains(os.Getenv("GODEBUG"), "disablethp=1") {
		return func() {}
	}
	quit, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		sample, advised := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}, uint64(minMemory)
		for {
			select {
			case <-quit:
				return
			case <-ticker.C:
			}
			const hugePage = 2 << 20
			if metrics.Read(sample); sample[0].Value.Uint64() >= advised+hugePage {
				advised = sample[0].Value.Uint64()
				advise(uintptr(unsafe.Pointer(ticker))) // The runtime keeps a ticker on the heap.
			}
		}
	}()
	return func() {
		close(quit)
		<-done
	}
}

// advise is a hint, so a kernel that refuses it costs only speed.
func advise(inHeap uintptr) {
	smaps, _ := os.ReadFile("/proc/self/smaps")
	for _, r := range heapRegions(string(smaps), inHeap) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, r.start, r.end-r.start, unix.MADV_HUGEPAGE)
		// What is in use already would otherwise wait minutes for the kernel's sweep.
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, r.start, r.end-r.start, unix.MADV_COLLAPSE)
	}
}
