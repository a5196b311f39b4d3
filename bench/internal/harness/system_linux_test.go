package harness

import (
	"fmt"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/troupe-net/troupe/bench/internal/workload"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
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
		_, why := ChooseCores(2)
		assert.ErrorContains(t, why, "2 cores are needed, and this process may use 1")
		status, err = exec.Command("cat", "/proc/self/status").Output()
		return err
	}))
	assert.Contains(t, string(status), fmt.Sprintf("Cpus_allowed_list:\t%d\n", core))

	cores, err := ChooseCores(2)
	assert.Equal(t, runtime.NumCPU() > 1, err == nil, "the parent keeps its cores")
	for _, core := range cores {
		assert.True(t, allowed.IsSet(core))
	}
}

// A client on the portable socket has a goroutine that reads it.
func TestTheDriversClientsHaveTheFastSocket(t *testing.T) {
	config := Defaults("arena")
	config.Loss = 1
	s, d := &server{}, &driver{config: config}
	require.NoError(t, s.listen(config))
	defer func() { assert.NoError(t, s.host.Close()) }()
	var started reply
	var err error
	require.NoError(t, s.start(&started))
	d.clients.game, err = workload.NewClients(config.resolve(), time.Now)
	require.NoError(t, err)
	for i, token := range started.Tokens[:2] { // One decodes, and one skims.
		p, err := d.dial(t.Context(), token, host.Endpoints{}, i)
		require.NoError(t, err)
		defer p.(*client.Client).Close()
	}
	var stacks strings.Builder
	require.NoError(t, pprof.Lookup("goroutine").WriteTo(&stacks, 1))
	assert.NotContains(t, stacks.String(), "net.(*UDPConn)")
	assert.NotContains(t, stacks.String(), "net.(*conn)")
}
