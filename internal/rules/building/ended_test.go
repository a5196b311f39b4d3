package building_test

import (
	"fmt"
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/internal/rules/building/buildingpb"
	"github.com/troupe-net/troupe/world/worldtest"
)

// Each player's box is at the edge of the next player's sight, where the grid keeps it in mind after its end.
func TestWhatHasEndedKeepsNothingElseInMemory(t *testing.T) {
	m := start(t)
	var (
		boxes    []weak.Pointer[box]
		previous *worldtest.Client
		its      actors.Ref
	)
	for i := range 30 {
		c := m.Join(fmt.Sprint("player", i))
		var b pb.BoxRef
		m.Do(func(ctx *actors.Context) {
			b = pb.SpawnBox(ctx, nil, actors.At(actors.Vec3{X: 149}), actors.OwnedBy(c.Player().Controller))
		})
		m.On(b.Ref, func(ctx *actors.Context) { assert.NoError(t, ctx.SetReplicates(false)) }) // The kit keeps what its links were sent.
		boxes = append(boxes, weak.Make(worldtest.Behaviour[*box](m, b.Ref)))
		if m.Settle(); previous != nil {
			m.Do(func(ctx *actors.Context) { assert.NoError(t, ctx.Destroy(its)) })
			previous.Close()
			m.Settle()
		}
		previous, its = c, b.Ref
	}
	runtime.GC()
	kept := 0
	for _, b := range boxes {
		if b.Value() != nil {
			kept++
		}
	}
	assert.NotNil(t, boxes[len(boxes)-1].Value(), "the last has not ended")
	assert.Less(t, kept, 10, "of 30")
	m.Converge()
}
