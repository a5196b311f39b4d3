package limits

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/internal/rules/state/statepb"
	"github.com/troupe-net/troupe/internal/wirepb"
	"github.com/troupe-net/troupe/world"
)

const callBytes = 64 << 10

func TestArgumentsPastTheirLimitFailAtTheCallSite(t *testing.T) {
	type stub func(delivery.ThingRef, *actors.Context, *delivery.Note) error
	for name, c := range map[string]struct {
		limit    int
		up, down stub
	}{
		"reliable":   {callBytes, delivery.ThingRef.UpReliable, delivery.ThingRef.DownReliable},
		"unreliable": {pieceBytes, delivery.ThingRef.Up, delivery.ThingRef.Down},
	} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, world.Limits{})
			bob, _ := s.join("bob")
			bothWays := func(size int) (up, down error) {
				pawn := delivery.ThingRef{Ref: bob.pawn}
				require.NoError(t, bob.Do(func(ctx *actors.Context) { up = c.up(pawn, ctx, note(size)) }))
				s.on(bob.pawn, func(ctx *actors.Context, _ *thing) { down = c.down(pawn, ctx, note(size)) })
				return up, down
			}
			rounds := s.flat(100, func() {
				up, down := bothWays(c.limit + 1)
				for _, err := range []error{up, down} {
					require.ErrorIs(t, err, reasons.TooLarge)
					require.ErrorContains(t, err, fmt.Sprintf("it has %d bytes, and the limit is %d", c.limit+1, c.limit))
				}
				s.tick(1)
			})
			want := map[actors.Reason]uint64{reasons.TooLarge: uint64(rounds)}
			assert.Equal(t, want, s.Drops())
			assert.Equal(t, want, bob.Drops())

			up, down := bothWays(c.limit)
			require.NoError(t, up)
			require.NoError(t, down)
			s.until("the calls at the limit", func() bool { return s.ran(bob.pawn) == 1 && replica[*thing](t, bob, bob.pawn).heard == 1 })
		})
	}
}

func TestAClientThatSendsArgumentsPastTheLimitIsClosed(t *testing.T) {
	for name, size := range map[string]int{"by a byte": callBytes + 1, "by many pieces": 100 << 10} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, unpaced())
			s.flat(10, func() {
				r := s.intrude("eve")
				r.stay(1, func() { r.sendPieces(r.channels[r.pawn], 1, r.call("UpReliable", note(callBytes))) })
				require.Equal(t, 1, s.ran(r.pawn))
				r.persist(reasons.ProtocolViolation, "too large", func() { r.sendPieces(r.channels[r.pawn], 2, r.call("UpReliable", note(size))) })
			})
		})
	}
}

func TestStatePastItsLimitIsReportedAndClientsKeepTheLastValue(t *testing.T) {
	const stateBytes, framing = 1 << 20, 4
	s := simulate(t, world.Limits{})
	actor, most := s.furnish(1), noise(stateBytes-framing, 1)
	s.on(actor, func(_ *actors.Context, p *thing) { p.State.Blob = bytes.Clone(most) })
	s.converge(s.ann)
	require.Empty(t, s.Drops(), "the limit itself is allowed")

	rounds := s.flat(10, func() {
		s.on(actor, func(_ *actors.Context, p *thing) {
			p.State.N++
			p.State.Blob = noise(len(most)+1, uint64(p.State.N))
		})
		s.tick(1)
	})
	state := &replica[*thing](t, s.ann, actor).State
	assert.True(t, bytes.Equal(most, state.Blob))
	assert.EqualValues(t, rounds, state.N, "its other fields go on")
	assert.GreaterOrEqual(t, s.Drops()[reasons.TooLarge], uint64(rounds))
	require.Equal(t, 1, s.logs.Len(), "it is logged once")
	assert.Equal(t, "the actor's state would be 1048577 bytes, and the limit StateBytes is 1048576", s.logs.All()[0].ContextMap()["detail"])
}

const nesting = 32

// tree returns messages that are nested so deep.
func tree(depth int) (top *statepb.Tree) {
	for range depth {
		top = &statepb.Tree{Left: top}
	}
	return top
}

func (s *stage) spawnZoo() (z statepb.ZooRef) {
	require.NoError(s.t, s.Do(func(ctx *actors.Context) { z = statepb.SpawnZoo(ctx, nil) }))
	return z
}

func TestStateThatIsNestedTooDeepIsReportedAndClientsKeepTheLastValue(t *testing.T) {
	s := simulate(t, world.Limits{})
	actor := s.spawnZoo().Ref
	grow := func(depth int) {
		require.NoError(t, s.On(actor, func(ctx *actors.Context) {
			z, _ := actors.Behaviour[*zoo](ctx)
			z.State.Tree = tree(depth)
		}))
		s.tick(1)
	}
	grow(nesting)
	require.Empty(t, s.Drops(), "the limit itself is allowed")
	rounds := s.flat(100, func() { grow(nesting + 1) })
	assert.Equal(t, map[actors.Reason]uint64{reasons.TooLarge: uint64(rounds)}, s.Drops())
	depth := 0
	for at := replica[*zoo](t, s.ann, actor).State.Tree; at != nil; at = at.Left {
		depth++
	}
	assert.Equal(t, nesting, depth)
}

func TestArgumentsThatAreNestedTooDeepNeverReachTheirHandler(t *testing.T) {
	s := simulate(t, unpaced())
	z := s.spawnZoo()
	r := s.intrude("eve")
	channel, seq := r.channel(z.Ref), uint64(0)
	request := func(depth int) {
		seq, r.reply = seq+1, nil
		r.sendPieces(channel, seq, r.encode(&wirepb.Call{Request: seq, Args: r.encode(&statepb.Values{Tree: tree(depth)})}))
	}
	ask := func(depth int) (reason string) {
		request(depth)
		r.until("the reply", func() bool { return r.reply != nil })
		return r.reply.Reason
	}
	assert.Empty(t, ask(nesting))
	s.flat(100, func() { assert.EqualValues(t, reasons.TooLarge, ask(nesting+1)) })
	// Far deeper ones are not even parsed to their end.
	r.persist(reasons.ProtocolViolation, "does not parse", func() { request(2000) })

	var ours error
	require.NoError(t, s.ann.Do(func(ctx *actors.Context) {
		z.Echo(ctx, &statepb.Values{Tree: tree(nesting + 1)}, func(_ *actors.Context, _ *statepb.Values, err error) { ours = err })
	}))
	s.tick(lag)
	assert.ErrorIs(t, ours, reasons.TooLarge)
	assert.EqualValues(t, 1, replica[*zoo](t, s.ann, z.Ref).State.Last)
}
