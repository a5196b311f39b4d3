package prediction_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/rules/prediction/predictionpb"
	"github.com/troupe-net/troupe/world"
)

// narrow returns a match in which a weaving player may send so many bytes a second.
func narrow(t *testing.T, bytes int) (*match, *player) {
	s := clean(300 * ms)
	s.limits = world.Limits{UpBytesPerSecond: bytes, UpBurstBytes: 5000}
	m := start(t, s)
	ann := m.join("ann")
	ann.pilot = weave
	return m, ann
}

// chatter makes many reliable calls at once.
func (p *player) chatter(calls uint64) {
	p.on(p.pawn, func(ctx *actors.Context) {
		for _, n := range upTo(calls) {
			_ = self(ctx).Server(ctx, &pb.Note{Number: n}) // The test counts those that run.
		}
	})
}

func TestT4_RepeatsNeverCrowdOutNewInput(t *testing.T) {
	m, ann := narrow(t, 3000)
	m.run(10 * time.Second)
	assert.Zero(t, ann.Stats().Corrections)
	assert.Empty(t, m.Drops())
}

func TestT4_ABacklogOfCallsDoesNotHoldUpInput(t *testing.T) {
	m, ann := narrow(t, 4000)
	ann.chatter(500)
	m.run(10 * time.Second)
	assert.Zero(t, ann.Stats().Corrections)
	assert.Equal(t, upTo(500), m.server.numbers("Server"))
}

func TestT4_InputBeyondTheBudgetIsReportedAndLetsCallsPass(t *testing.T) {
	m, ann := narrow(t, 400)
	m.run(10 * time.Second)
	ann.chatter(10)
	m.run(10 * time.Second)
	assert.Positive(t, ann.Drops()[reasons.Saturated])
	assert.Equal(t, upTo(10), m.server.numbers("Server"))
	assert.NoError(t, ann.Err())
}
