package harness

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/connection/transport"
)

// playRig returns a rig whose match has run for three seconds.
func playRig(t *testing.T, config Config) *rig {
	r := &rig{}
	require.NoError(t, r.start(config))
	t.Cleanup(func() {
		for r.match.End(""); r.tick() == nil; {
		}
	})
	r.playFor(t, 90)
	return r
}

func (r *rig) playFor(t *testing.T, ticks int) {
	for range ticks {
		require.NoError(t, r.tick())
	}
}

// packetSizes returns the bytes that a client gets and sends in a tick, over three seconds.
func (r *rig) packetSizes(t *testing.T) (down, up float64) {
	end := r.down[0]
	got, sent := end.bytesSent(), end.peer.bytesSent()
	r.playFor(t, 90)
	return float64(end.bytesSent()-got) / 90, float64(end.peer.bytesSent()-sent) / 90
}

func TestTheFloorHasArenasPackets(t *testing.T) {
	down, up := playRig(t, Defaults("arena")).packetSizes(t)
	const fix = "update the sizes in floor.go from \"troupe bench arena\""
	assert.InEpsilon(t, floorDownBytes, down, 0.15, fix)
	assert.InEpsilon(t, floorUpBytes, up, 0.15, fix)
}

func TestABudgetBoundsTheBytes(t *testing.T) {
	config := Defaults("arena")
	config.Budget = minBudget
	r := playRig(t, config)
	r.playFor(t, 90)
	down, _ := r.packetSizes(t)
	assert.InEpsilon(t, minBudget, 30*down, 0.1)
}

func TestThePhasesAreAHosts(t *testing.T) {
	var matches [phases]int
	for i := range 20 {
		matches[phaseOf(i)]++
	}
	assert.Equal(t, [phases]int{0: 8, 8: 8, 4: 4}, matches)
	for i := 20; i < 160; i++ {
		matches[phaseOf(i)]++
	}
	for _, n := range matches {
		assert.Equal(t, 10, n)
	}
}

func TestAPipeKeepsOrderAndTheRigsTime(t *testing.T) {
	now, woken, buf := time.Unix(7, 0), 0, make([]byte, transport.MaxPayload)
	a, b := newPipes(func() time.Time { return now })
	b.Notify(func() { woken++ })
	for round := range 2 {
		a.Send([]byte("one"))
		a.Send([]byte("three"))
		for _, want := range []string{"one", "three"} {
			n, at := b.Receive(buf)
			assert.Equal(t, want, string(buf[:n]))
			assert.Equal(t, now, at)
		}
		assert.Zero(t, drain(b, buf))
		assert.Equal(t, round+1, woken)
		now = now.Add(time.Second)
	}
	a.Close()
	assert.ErrorIs(t, b.Err(), transport.ErrPeerClosed)
	assert.Equal(t, 3, woken)
}
