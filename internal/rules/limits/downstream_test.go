package limits

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/world"
)

// noise returns bytes that have nothing in common with those of another seed.
func noise(size int, seed uint64) []byte {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(key).Read(data) // It never fails.
	return data
}

func TestAClientThatNeverAcknowledgesIsClosedAtTheLimitOfReliableCalls(t *testing.T) {
	for name, c := range map[string]struct {
		// In 16 ticks, atLimit makes as many calls as may be unacknowledged.
		atLimit abuse
		text    string
	}{
		"4096 calls": {ignoreCalls(256, nil), "4097 reliable calls"},
		"4 MiB":      {ignoreCalls(4, note(64<<10)), "65 reliable calls with 4194604 bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, world.Limits{})
			rounds := s.flat(1, func() {
				r := s.intrude("eve")
				r.stay(16, c.atLimit(r))
				r.stay(12*second, func() {}) // It is not silent, so it does not time out.
				assert.Equal(t, 1, r.persist(reasons.ReliableOverflow, c.text, ignoreCalls(1, note(300))(r)))
				assert.Contains(t, r.goodbye.Detail, "Thing.DownReliable")
				assert.True(t, s.find("eve").Away)
			})
			assert.EqualValues(t, rounds, s.Drops()[reasons.ReliableOverflow])
		})
	}
}

func TestStateAndUnreliableCallsForAClientThatNeverAcknowledgesDoNotPileUp(t *testing.T) {
	s := simulate(t, world.Limits{})
	small, large := s.furnish(1), s.furnish(1)
	r := s.intrude("eve")
	r.channel(large)
	r.deaf = true
	s.flat(20, func() {
		r.stay(second, func() {
			tick := s.match.LastTick()
			s.on(small, func(_ *actors.Context, p *thing) { p.State.Blob = noise(500, tick) })
			s.on(large, func(_ *actors.Context, p *thing) { p.State.Blob = noise(1500, tick) })
			s.on(r.pawn, func(ctx *actors.Context, p *thing) { assert.NoError(t, p.Down(ctx, note(1000))) })
		})
	})
	assert.Positive(t, s.Drops()[reasons.Saturated])
}

func TestActorsThatComeAndGoDoNotPileUpForAClientThatNeverAcknowledges(t *testing.T) {
	s := simulate(t, world.Limits{HeldBytes: 64 << 10, StateBytes: 32 << 10, CallBytes: 32 << 10})
	r := s.intrude("eve")
	r.deaf = true
	var living []actors.Ref
	s.flat(10, func() {
		r.stay(second, func() {
			require.NoError(t, s.Do(func(ctx *actors.Context) {
				for _, actor := range living {
					assert.NoError(t, ctx.Destroy(actor))
				}
				living = []actors.Ref{delivery.SpawnThing(ctx, nil).Ref, delivery.SpawnThing(ctx, nil).Ref}
			}))
		})
	})
	assert.Empty(t, s.Drops())
}

func TestPastItsByteBudgetAClientLosesUnreliableCallsAndNobodyElseDoes(t *testing.T) {
	const budget, perTick = 100_000, 20
	s := simulate(t, world.Limits{})
	bob, _ := s.join("bob")
	var rate uint64
	rounds := s.flat(3, func() {
		before := bob.Stats().BytesReceived
		for range second {
			s.on(bob.pawn, func(ctx *actors.Context, p *thing) {
				for range perTick {
					assert.NoError(t, p.Down(ctx, note(1000)))
				}
			})
			s.on(s.ann.pawn, func(ctx *actors.Context, p *thing) { assert.NoError(t, p.Down(ctx, note(1000))) })
			s.tick(1)
		}
		rate = bob.Stats().BytesReceived - before
		assert.LessOrEqual(t, rate, uint64(2*budget+packetBytes), "with a second's burst")
	})
	assert.InDelta(t, budget, rate, 2*packetBytes)
	assert.EqualValues(t, rounds*second*perTick-replica[*thing](t, bob, bob.pawn).heard, s.Drops()[reasons.Saturated])
	assert.Equal(t, rounds*second, replica[*thing](t, s.ann, s.ann.pawn).heard)
	s.converge(bob)
}
