package hugepage

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"go.uber.org/goleak"
)

const smaps = `00400000-00500000 rw-p 00000000 fe:00 12 /bin/game
VmFlags: rd wr
00500000-00600000 rw-p 00000000 00:00 0
VmFlags: rd wr
10000000-10400000 rw-p 00000000 00:00 0 [anon: Go: heap]
Size:               4096 kB
VmFlags: rd wr hg
10400000-10800000 rw-p 00000000 00:00 0 [anon: Go: heap]
VmFlags: rd wr
10800000-10c00000 rw-p 00000000 00:00 0
VmFlags: rd wr nh
10c00000-14000000 ---p 00000000 00:00 0
VmFlags: mr mw
14000000-14100000 rw-p 00000000 fe:00 13 /lib/other
VmFlags: rd wr
7f000000-7f400000 rw-p 00000000 00:00 0
VmFlags: rd wr
`

func TestOnlyTheHeapThatHasHadNoAdviceIsAdvised(t *testing.T) {
	assert.Equal(t, []region{{0x10400000, 0x10800000}}, heapRegions(smaps, 0x10000100))
	assert.Empty(t, heapRegions(smaps, 0x20000000), "an address in no mapping")
	assert.Empty(t, heapRegions(smaps, 0x400100), "an address in a file")
	assert.Empty(t, heapRegions("", 0x10000100))
}

func TestStoppingLeavesNoGoroutine(t *testing.T) {
	Watch()()
	goleak.VerifyNone(t)
}
