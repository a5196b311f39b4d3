package limits

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/internal/wirepb"
	"github.com/troupe-net/troupe/world"
)

const heldBytes = 4 << 20

// unpaced lets a client reach in a few ticks what the default rates take minutes for.
func unpaced() world.Limits {
	return world.Limits{UpPacketsPerSecond: 1 << 20, UpCallsPerSecond: 1 << 20, UpBytesPerSecond: 1 << 27, UpBurstBytes: 1 << 27}
}

// furnish spawns Things beside the pawns.
func (s *stage) furnish(n int) (last actors.Ref) {
	require.NoError(s.t, s.Do(func(ctx *actors.Context) {
		for range n {
			last = delivery.SpawnThing(ctx, nil).Ref
		}
	}))
	return last
}

func TestWhatNeverCompletesIsHeldUpToTheLimitAndThenRefused(t *testing.T) {
	for name, h := range map[string]hoard{
		"large messages without their first piece": {item: unfinished(64, pieceBytes), perPacket: 1},
		"large messages on many channels":          {item: unfinished(64, pieceBytes), perPacket: 1, spread: true},
		"one empty piece of each message":          {item: unfinished(2, 0), perPacket: 80},
		"empty pieces on many channels":            {item: unfinished(2, 0), perPacket: 80, spread: true},
		"large calls behind a gap":                 {item: early(make([]byte, pieceBytes)), perPacket: 1},
		"small calls behind a gap":                 {item: early([]byte{0x10, 2}), perPacket: 60},
	} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, unpaced())
			last := s.furnish(50)
			fit := heldBytes / (len(h.item(0).Body) + pieceOverhead)
			rounds := s.flat(1, func() {
				r := s.intrude("eve")
				r.channel(last)
				send, before, left := h.sender(r), heap(), fit
				r.until("the limit", func() bool {
					n := min(left, 500*h.perPacket)
					send(n)
					left -= n
					return n == 0
				})
				held := heap() - before
				assert.Greater(t, held, heldBytes/2)
				assert.Less(t, held, 3*heldBytes, "bookkeeping weighs most where messages are smallest")
				assert.Zero(t, s.ran(r.pawn))
				assert.Equal(t, 1, r.persist(reasons.ProtocolViolation, "HeldBytes", func() { send(1) }))
			})
			assert.EqualValues(t, rounds, s.Drops()[reasons.ProtocolViolation])
		})
	}
}

func TestPiecesThatAreSentAgainAndAgainAreHeldOnce(t *testing.T) {
	s := simulate(t, unpaced())
	r := s.intrude("eve")
	s.flat(30, func() {
		r.stay(1, func() { hoard{item: unfinished(64, pieceBytes), perPacket: 1}.sender(r)(63) })
	})
	assert.Empty(t, s.Drops())
}

func TestWhatIsHeldForAnActorEndsWithIt(t *testing.T) {
	s := simulate(t, unpaced())
	r := s.intrude("eve")
	rounds := s.flat(4, func() {
		actor := s.furnish(1)
		channel, item := r.channel(actor), unfinished(2, pieceBytes)
		r.stay(1, func() {
			for n := range uint64(500) {
				r.send(channel, item(n))
			}
		})
		s.on(actor, func(ctx *actors.Context, _ *thing) { assert.NoError(t, ctx.Destroy(actor)) })
		r.stay(lag, func() {})
	})
	require.Greater(t, rounds*500*pieceBytes, heldBytes)
	assert.Equal(t, map[actors.Reason]uint64{reasons.NoActor: uint64(rounds * 500)}, s.Drops())
}

func TestOrderedCallsBehindAGapAreDroppedAsSaturated(t *testing.T) {
	const parked, perTick = 1024, 100
	s := simulate(t, unpaced())
	r, order := s.intrude("eve"), uint64(1)
	body := r.call("UpOrdered", note(1000))
	rounds := s.flat(12, func() {
		r.stay(1, func() {
			for range perTick {
				order++
				r.send(r.channels[r.pawn], &wirepb.Item{Order: order, After: 1, Body: body})
			}
		})
	})
	assert.Equal(t, map[actors.Reason]uint64{reasons.Saturated: uint64(rounds*perTick - parked)}, s.Drops())
	assert.Zero(t, s.ran(r.pawn))

	r.stay(1, func() { r.send(r.channels[r.pawn], &wirepb.Item{Seq: 1, Order: 1, Body: r.call("UpReliable", nil)}) })
	assert.Equal(t, 1+parked, s.ran(r.pawn))
}

func TestFillingTheGapBeforeAFullHoldRunsEveryCallOnce(t *testing.T) {
	s := simulate(t, unpaced())
	s.flat(1, func() {
		r := s.intrude("eve")
		body := r.call("UpReliable", nil)
		fit := heldBytes / (len(body) + pieceOverhead)
		r.stay(1, func() { hoard{item: early(body), perPacket: 60}.sender(r)(fit) })
		r.stay(2, func() { r.send(r.channels[r.pawn], &wirepb.Item{Seq: 1, Order: 1, Body: body}) })
		assert.Equal(t, 1+fit, s.ran(r.pawn))
		r.transmit(&wirepb.Packet{Goodbye: &wirepb.Goodbye{Reason: string(reasons.Left)}})
		s.until("it to leave", func() bool { return s.find("eve").ID == 0 })
	})
	assert.Empty(t, s.Drops())
}
