package world_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/world"
)

// saver spawns a Thing whose EndPlay runs first and then starts a save, and returns whether that has run.
func (m *match) saver(first func()) (actors.Ref, *atomic.Bool) {
	thing, saved := m.thing(), new(atomic.Bool)
	m.React(func(ctx *actors.Context, e delivery.Event) {
		if e.Actor == thing && e.What == "end:match_ended" {
			first()
			actors.Save(ctx, func(context.Context) error { saved.Store(true); return nil })
		}
	})
	return thing, saved
}

func (m *match) outcome() world.Outcome {
	m.End("")
	m.stage.tick(rate)
	require.Error(m.stage.t, m.Err())
	return m.Wait()
}

func TestAFinalSaveSurvivesAnEndPlayThatOverruns(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		m := s.start(world.Config{})
		_, saved := m.saver(func() { time.Sleep(30 * time.Millisecond) })
		assert.NoError(t, m.outcome().SaveErr)
		assert.True(t, saved.Load())
	})
}

func TestAFinalSaveSurvivesAHiccupAsTheMatchEnds(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		m := s.start(world.Config{})
		thing, saved := m.saver(func() {})
		m.next(thing, func(*actors.Context, *delivery.Puppet) { time.Sleep(4 * period) })
		s.tick(2)
		assert.NoError(t, m.outcome().SaveErr)
		assert.True(t, saved.Load())
	})
}

func TestTheOutcomeTellsOfAnEndPlayThatNeverFinished(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		m, blocker := s.start(world.Config{}), newGate(t)
		m.saver(func() { <-blocker })
		err := m.outcome().SaveErr
		assert.ErrorIs(t, err, reasons.SaveFailed)
		assert.ErrorIs(t, err, reasons.ActorStuck)
	})
}
