package limits

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
)

func TestSpawnsPastTheLimitOfActorsAreReported(t *testing.T) {
	defaults, err := limits.Resolve(world.Limits{})
	require.NoError(t, err)
	assert.Equal(t, 1_000_000, defaults.Actors)

	const most, annsOwn = 100, 2
	s := simulate(t, world.Limits{Actors: most})
	last := s.furnish(most - annsOwn)
	s.tick(lag)
	require.Empty(t, s.Drops(), "the limit itself is allowed")
	rounds := s.flat(20, func() {
		s.furnish(100)
		s.tick(1)
	})
	assert.Equal(t, map[actors.Reason]uint64{reasons.TooManyActors: uint64(rounds * 100)}, s.Drops())
	assert.Equal(t, 1, s.logs.Len(), "it is logged once")
	assert.Len(t, s.ann.Actors(), most)

	bob := s.match.Connect("bob", client.Config{})
	s.until("the refusal", func() bool { return bob.Err() != nil })
	assert.ErrorIs(t, bob.Err(), reasons.MatchFull, "there is no room for a controller")
	assert.ErrorContains(t, bob.Err(), "the limit Actors")

	s.on(last, func(ctx *actors.Context, _ *thing) { assert.NoError(t, ctx.Destroy(last)) })
	s.tick(1)
	next := s.furnish(1)
	s.tick(lag)
	assert.Contains(t, s.ann.Actors(), next, "an end makes room")
}

func TestConnectionsPastTheirLimitAreRefusedAsMatchFull(t *testing.T) {
	const most = 4096
	s := simulate(t, world.Limits{})
	rogues := make([]*rogue, most-1)
	for i := range rogues {
		rogues[i] = s.knock(fmt.Sprint("eve", i))
	}
	s.tick(1)
	require.Empty(t, s.Drops(), "the limit itself is allowed")
	knocks := 0
	s.flat(2000, func() {
		knocks++
		r := s.knock(fmt.Sprint("mallory", knocks))
		r.listen()
		require.EqualValues(t, reasons.MatchFull, r.goodbye.GetReason())
		require.Contains(t, r.goodbye.Detail, "the limit Connections")
	})
	assert.Equal(t, map[actors.Reason]uint64{reasons.MatchFull: uint64(knocks)}, s.Drops())

	rogues[0].conn.Close()
	s.requireLogged(rogues[0].name, reasons.Disconnected, "")
	bob, _ := s.join("bob")
	s.converge(bob)
}
