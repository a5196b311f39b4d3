package limits

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/wirepb"
	"github.com/troupe-net/troupe/world"
)

func TestBurstsOfCallsLeaveNothingInTheActorsThatTheyHit(t *testing.T) {
	const targets, burst = 5, 900
	s := simulate(t, world.Limits{})
	var things []actors.Ref
	for range 3 * targets {
		things = append(things, s.furnish(1))
	}
	r := s.intrude("eve")
	body := r.call("Up", nil)
	rounds := s.flat(targets, func() {
		channel := r.channel(things[0])
		things = things[1:]
		for order := uint64(1); order <= burst; {
			items := make([]*wirepb.Item, 100)
			for i := range items {
				items[i] = &wirepb.Item{Order: order, Body: body}
				order++
			}
			r.send(channel, items...)
		}
		r.stay(second, func() {})
	})
	assert.Equal(t, map[actors.Reason]uint64{reasons.NotOwner: uint64(rounds * burst)}, s.Drops())
}
