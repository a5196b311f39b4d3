package limits

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/internal/wirepb"
	"github.com/troupe-net/troupe/world"
)

func TestAFloodIsClosedAsRateLimitedOnceItsBurstIsSpent(t *testing.T) {
	for name, c := range map[string]struct {
		limit string
		abuse abuse
		// ticks is the burst, divided by what a tick sends beyond the rate.
		ticks float64
	}{
		"packets":          {"UpPacketsPerSecond", floodPackets(39), 300 / (40 - 300.0/second)},
		"bytes":            {"UpBytesPerSecond", floodCalls(8, 1, false, note(1024)), 128 << 10 / (8*1055 - 32_000.0/second)},
		"unreliable calls": {"UpCallsPerSecond", floodCalls(2, 60, false, nil), 1000 / (120 - 1000.0/second)},
		"reliable calls":   {"UpCallsPerSecond", floodCalls(2, 60, true, nil), 1000 / (120 - 1000.0/second)},
	} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, world.Limits{})
			rounds := s.flat(20, func() {
				r := s.intrude("eve")
				assert.InDelta(t, c.ticks, r.persist(reasons.RateLimited, c.limit, c.abuse(r)), 1.5)
			})
			assert.EqualValues(t, rounds, s.Drops()[reasons.RateLimited])
			assert.Zero(t, s.find("eve"), "it has no grace")
		})
	}
}

func TestAClientAtEveryUpstreamLimitAtOnceIsServedForGood(t *testing.T) {
	s := simulate(t, world.Limits{})
	r := s.intrude("eve")
	// With its acknowledgement, a second has 300 packets, 960 calls and some 31 kB.
	calls, packets := floodCalls(8, 4, true, &delivery.Note{Padding: make([]byte, 9)})(r), floodPackets(1)(r)
	rounds := s.flat(10, func() {
		r.stay(second, func() {
			calls()
			packets()
		})
	})
	assert.Equal(t, rounds*second*32, s.ran(r.pawn))
	assert.Empty(t, s.Drops())
}

func TestOurClientDelaysAFloodAndGivesUpAtTheLimitOfUnacknowledgedCalls(t *testing.T) {
	s := simulate(t, world.Limits{})
	bob, link := s.join("bob")
	s.flat(1, func() {
		for range 4096 {
			require.NoError(t, bob.call(&delivery.Note{}))
		}
		ticks := s.until("the calls", func() bool { return s.ran(bob.pawn) == int(bob.moves) && bob.Stats().Settled })
		assert.Greater(t, ticks, 3*second)
	})
	assert.Empty(t, s.Drops())

	for range 4097 {
		_ = bob.call(&delivery.Note{}) // The last may be refused.
	}
	s.requireLogged("bob", reasons.ReliableOverflow, "4097 reliable calls")
	assert.ErrorIs(t, bob.Err(), reasons.ReliableOverflow)
	assert.ErrorIs(t, link.ServerErr(), reasons.ReliableOverflow)
}

// stamped sends a call and a frame of input for a tick.
func (r *rogue) stamped(tick, order uint64) {
	p := carrying(r.channels[r.pawn], &wirepb.Item{Order: order, Body: r.call("Up", note(500))})
	p.Tick, p.Inputs = tick, []*wirepb.Input{{Channel: r.channels[r.pawn], Frames: [][]byte{r.encode(&delivery.Stick{Padding: make([]byte, 200)})}}}
	r.transmit(p)
}

func TestCallsAtTheLeadWaitForTheirTick(t *testing.T) {
	s := simulate(t, world.Limits{})
	r, sent := s.intrude("eve"), 0
	s.flat(10, func() {
		before := sent
		r.stay(second, func() {
			sent++
			r.stamped(s.match.LastTick()+1+second, uint64(sent))
		})
		assert.Equal(t, before, s.ran(r.pawn), "the last second's calls wait")
	})
	assert.Equal(t, sent, s.ran(r.pawn))
}

func TestAStampPastTheLeadIsAProtocolViolation(t *testing.T) {
	for name, ahead := range map[string]uint64{"by a tick": second + 1, "by years": math.MaxUint32, "by nearly all that fits": 1<<62 - 1<<20} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, world.Limits{})
			rounds := s.flat(20, func() {
				r := s.intrude("eve")
				assert.Equal(t, 1, r.persist(reasons.ProtocolViolation, "past the limit Lead", func() { r.stamped(s.match.LastTick()+1+ahead, 1) }))
			})
			assert.EqualValues(t, rounds, s.Drops()[reasons.ProtocolViolation])
		})
	}
}
