package limits

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/wirepb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/worldtest"
)

func TestSilenceEndsAConnectionAtBothEndsAndNothingPilesUpMeanwhile(t *testing.T) {
	s := simulate(t, world.Limits{})
	bob, c := s.join("bob")
	c.Link.Lose(worldtest.Up, worldtest.Down)
	fell := s.match.LastTick()
	s.flat(2*second, func() {
		s.on(bob.pawn, func(ctx *actors.Context, p *thing) {
			p.State.Blob = noise(2000, ctx.Tick())
			assert.NoError(t, p.Down(ctx, note(1000)))
		})
		s.tick(1)
	})
	s.until("the timeout", func() bool { return c.ServerErr() != nil })
	assert.InDelta(t, 10*second, s.match.LastTick()-fell, 2)
	s.requireLogged("bob", reasons.Timeout, "timed out")
	assert.ErrorIs(t, bob.Err(), reasons.Timeout)
}

func TestAPlayerWhoIsAwayKeepsNothingOfItsConnection(t *testing.T) {
	s := simulate(t, world.Limits{})
	r := s.intrude("eve")
	before := heap()
	r.stay(second, ignoreCalls(2, note(callBytes))(r))
	require.Greater(t, heap()-before, 3<<20)
	r.conn.Close()
	s.requireLogged("eve", reasons.Disconnected, "")
	s.tick(second)
	require.True(t, s.find("eve").Away)
	assert.Less(t, heap()-before, slack)
}

// crowd is how many rogues a round has where one alone weighs too little to show.
const crowd = 100

func TestAHandshakeThatNeverFinishesTimesOutHoweverMuchIsSent(t *testing.T) {
	s := simulate(t, world.Limits{})
	rounds := s.flat(1, func() {
		rogues := make([]*rogue, crowd)
		for i := range rogues {
			rogues[i] = s.knock(fmt.Sprint("eve", s.match.LastTick(), i))
		}
		for n := range uint64(10) {
			for _, r := range rogues {
				r.listen()
				require.Nil(t, r.goodbye)
				r.send(0, &wirepb.Item{Kind: wirepb.Kind_HELLO, Seq: 1, Piece: uint32(n), Pieces: 64, Body: make([]byte, pieceBytes)})
			}
			s.tick(second)
		}
		assert.LessOrEqual(t, rogues[0].persist(reasons.Timeout, "the handshake did not finish", func() {}), 2)
	})
	assert.EqualValues(t, rounds*crowd, s.Drops()[reasons.Timeout])
}

func TestAPlayerWhoDoesNotComeBackWithinTheGraceLeavesNothing(t *testing.T) {
	s := simulate(t, world.Limits{})
	s.flat(1, func() {
		var last *rogue
		for i := range crowd {
			last = s.intrude(fmt.Sprint("eve", s.match.LastTick(), i))
			last.conn.Close()
		}
		s.requireLogged(last.name, reasons.Disconnected, "")
		stay := s.find(last.name)
		require.True(t, stay.Away)
		assert.InDelta(t, 30*second, s.until("the grace", func() bool { return s.find(last.name).ID == 0 }), 2)

		late := s.intrude(last.name)
		assert.NotEqual(t, stay.ID, s.find(last.name).ID, "it is a new player")
		late.transmit(&wirepb.Packet{Goodbye: &wirepb.Goodbye{Reason: string(reasons.Left)}})
	})
	players, err := s.Players()
	require.NoError(t, err)
	assert.Len(t, players, 1)
}
