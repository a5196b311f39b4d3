package harness

import (
	"fmt"
	"os/exec"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestAProcessStartsOnItsCore(t *testing.T) {
	var allowed unix.CPUSet
	require.NoError(t, unix.SchedGetaffinity(0, &allowed))
	core := 0
	for seen := 0; ; core++ { // The last that is allowed.
		if allowed.IsSet(core) {
			if seen++; seen == allowed.Count() {
				break
			}
		}
	}
	var status []byte
	require.NoError(t, onCores([]int{core}, func() (err error) {
		_, why := chooseCores(2)
		assert.ErrorContains(t, why, "2 cores are needed, and this process may use 1")
		status, err = exec.Command("cat", "/proc/self/status").Output()
		return err
	}))
	assert.Contains(t, string(status), fmt.Sprintf("Cpus_allowed_list:\t%d\n", core))

	cores, err := chooseCores(2)
	assert.Equal(t, runtime.NumCPU() > 1, err == nil, "the parent keeps its cores")
	for _, core := range cores {
		assert.True(t, allowed.IsSet(core))
	}
}
