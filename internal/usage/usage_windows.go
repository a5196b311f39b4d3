package usage

import (
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// memoryCounters has the layout of PROCESS_MEMORY_COUNTERS.
type memoryCounters struct {
	size       uint32
	_          uint32
	_          uintptr
	workingSet uintptr
	_          [6]uintptr
}

// Read describes this process. Its memory is the working set.
func Read() (Usage, error) {
	self := windows.CurrentProcess()
	var created, exited, kernel, user windows.Filetime
	if err := windows.GetProcessTimes(self, &created, &exited, &kernel, &user); err != nil {
		return Usage{}, err
	}
	memory := memoryCounters{size: uint32(unsafe.Sizeof(memoryCounters{}))}
	query := windows.NewLazySystemDLL("kernel32.dll").NewProc("K32GetProcessMemoryInfo")
	if ok, _, err := query.Call(uintptr(self), uintptr(unsafe.Pointer(&memory)), uintptr(memory.size)); ok == 0 {
		return Usage{}, err
	}
	return Usage{User: span(user), System: span(kernel), ResidentKiB: int64(memory.workingSet / 1024)}, nil
}

// span reads a Filetime that is a length of time, in units of 100 ns.
func span(t windows.Filetime) time.Duration {
	return time.Duration(int64(t.HighDateTime)<<32|int64(t.LowDateTime)) * 100
}
