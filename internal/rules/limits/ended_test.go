package limits

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/world"
)

func TestAClientThatNeverAcknowledgesKeepsNoEndedActorAlive(t *testing.T) {
	s := simulate(t, world.Limits{})
	r := s.intrude("eve")
	r.deaf = true
	s.flat(10, func() {
		var actor actors.Ref
		require.NoError(t, s.Do(func(ctx *actors.Context) { actor = delivery.SpawnThing(ctx, nil).Ref }))
		r.stay(2, func() {})
		s.on(actor, func(ctx *actors.Context, p *thing) {
			p.State.Blob = make([]byte, 0, 100_000) // Memory that no packet carries, as a behaviour's own.
			assert.NoError(t, ctx.Destroy(actor))
		})
		r.stay(2, func() {})
	})
}
