package world_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/internal/sched"
	"github.com/troupe-net/troupe/world"
)

// Prefetching reads an actor's memory, so the race detector finds any that is done
// for one whose late turn is still running.
func TestPrefetchingLeavesAnOverrunningActorAlone(t *testing.T) {
	for _, count := range []int{8, sched.LongQueue + 8} {
		bothSchedulers(t, func(t *testing.T, s *stage) {
			m := s.start(world.Config{})
			g := m.join("ann")
			var things []actors.Ref
			for range count {
				things = append(things, m.ticker())
			}
			slow, blocker := things[count/2], newGate(t)
			m.next(slow, func(_ *actors.Context, p *delivery.Puppet) {
				<-blocker
				p.State.N, p.State.List = 1, []int64{2}
			})
			s.tick(5)
			assert.Equal(t, map[actors.Reason]uint64{reasons.Overrun: 1}, m.Drops())
			blocker.open()
			s.tick(rate)
			assert.Equal(t, []int64{2}, g.state(slow).GetList())
		})
	}
}
