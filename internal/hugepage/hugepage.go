// Package hugepage asks Linux to back the Go heap with huge pages.
//
// Each tick of a busy host touches memory all over the heap, and with small
// pages a fifth of its time goes to translating addresses. Systems whose
// transparent_hugepage setting is "always" need no asking, and those with
// "never" are left alone. This is for the common "madvise".
package hugepage

import (
	"fmt"
	"strings"
)

// region is a range of addresses.
type region struct{ start, end uintptr }

// heapRegions returns, from the text of /proc/self/smaps, the writable mappings
// that have had no advice and lie in the run of anonymous ones around an address.
func heapRegions(smaps string, inHeap uintptr) []region {
	var run, unadvised []region
	found, writable := false, false
	for line := range strings.Lines(smaps) {
		fields := strings.Fields(line)
		if len(fields) > 0 && fields[0] == "VmFlags:" {
			// hg and nh say that somebody has asked for huge pages, or for none.
			if writable && !strings.Contains(line, " hg") && !strings.Contains(line, " nh") {
				unadvised = append(unadvised, run[len(run)-1])
			}
			continue
		}
		var r region
		if len(fields) < 5 || strings.HasSuffix(fields[0], ":") {
			continue
		}
		if _, err := fmt.Sscanf(fields[0], "%x-%x", &r.start, &r.end); err != nil {
			continue
		}
		anonymous := fields[4] == "0"
		if len(run) > 0 && (run[len(run)-1].end != r.start || !anonymous) {
			if found {
				break
			}
			run, unadvised = nil, nil
		}
		if writable = anonymous && strings.HasPrefix(fields[1], "rw"); anonymous {
			run, found = append(run, r), found || r.start <= inHeap && inHeap < r.end
		}
	}
	if !found {
		return nil
	}
	return unadvised
}
