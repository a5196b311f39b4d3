package hugepage

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzHeapRegions requires that only mappings which the text has as writable and anonymous are advised.
func FuzzHeapRegions(f *testing.F) {
	f.Add(smaps, uint32(0x10000100))
	f.Add("VmFlags: rd\n1-2 rw-p 0 0 0\nVmFlags:\n2-3 rw-p 0 0 9\nVmFlags:\n", uint32(1))
	f.Fuzz(func(t *testing.T, text string, inHeap uint32) {
		var allowed []region
		for line := range strings.Lines(text) {
			var r region
			if fields := strings.Fields(line); len(fields) >= 5 && strings.HasPrefix(fields[1], "rw") && fields[4] == "0" {
				if _, err := fmt.Sscanf(fields[0], "%x-%x", &r.start, &r.end); err == nil {
					allowed = append(allowed, r)
				}
			}
		}
		for _, r := range heapRegions(text, uintptr(inHeap)) {
			require.Contains(t, allowed, r)
		}
	})
}
