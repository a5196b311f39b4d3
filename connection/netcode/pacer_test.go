package netcode

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// restedPacer has found the buffer empty for a long time, last at epoch.
func restedPacer() *pacer {
	p := &pacer{}
	for range 10 {
		p.drained(epoch, 0)
	}
	return p
}

func TestPacerLeavesReadingToAPoller(t *testing.T) {
	p := restedPacer()
	assert.Equal(t, unpolledDrainInterval, p.next().Sub(epoch))
	p.lastPoll = epoch
	assert.Equal(t, pollPatience, p.next().Sub(epoch))
	now := p.next()
	p.drained(now, 0)
	assert.Equal(t, unpolledDrainInterval, p.next().Sub(now), "the poller has stopped")
}

func TestPacerHurriesAtOnceAndRelaxesSlowly(t *testing.T) {
	p, now := restedPacer(), epoch.Add(8*time.Millisecond)
	p.lastPoll = now
	p.drained(now, 0.5)
	for _, want := range []int{4, 8, 16, 32} {
		require.Equal(t, time.Duration(want)*time.Millisecond, p.next().Sub(now))
		now = p.next()
		p.drained(now, 0)
	}
}

func TestPacerKeepsWithinItsBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var p pacer
		now := epoch
		for range 30 {
			now = now.Add(time.Duration(rapid.Int64Range(0, int64(time.Second)).Draw(t, "gap")))
			p.drained(now, rapid.Float64Range(0, 2).Draw(t, "fill"))
			if rapid.Bool().Draw(t, "polled") {
				p.lastPoll = now
			}
			require.WithinRange(t, p.next(), now.Add(minDrainInterval), now.Add(pollPatience))
		}
	})
}
