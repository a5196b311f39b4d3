package world_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/inspect"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/world"
)

func (m *match) survey(player uint64, box inspect.Box) inspect.Map {
	survey, err := m.inspector().Map(m.stage.t.Context(), player, box)
	require.NoError(m.stage.t, err)
	return survey
}

func dotOf(survey inspect.Map, actor actors.Ref) inspect.Dot {
	if i := slices.IndexFunc(survey.Dots, func(d inspect.Dot) bool { return d.ID == uint64(actor) }); i >= 0 {
		return survey.Dots[i]
	}
	return inspect.Dot{}
}

func TestTheMapSaysWhatAClientHas(t *testing.T) {
	perform(t, world.Batched, func(t *testing.T, s *stage) {
		m := s.start(world.Config{})
		assert.Empty(t, m.survey(1, inspect.Everywhere()).Dots, "it has yet to tick")
		ann, far := m.join("ann"), m.thing()
		m.on(far, func(ctx *actors.Context, _ *delivery.Puppet) { ctx.SetPosition(actors.Vec3{X: 900, Y: -30}) })
		m.on(ann.pawn, func(ctx *actors.Context, _ *delivery.Puppet) { ctx.SetPosition(actors.Vec3{X: 1, Y: 2}) })
		s.tick(2)

		survey := m.survey(ann.Player().ID, inspect.Everywhere())
		class := dotOf(survey, far).Class
		assert.Equal(t, inspect.Class{Name: thingClass, Count: 2, Seen: 1, Placed: true, Pawn: true}, survey.Classes[class])
		assert.Equal(t, inspect.Dot{ID: uint64(far), Class: class, X: 900, Y: -30}, dotOf(survey, far))
		assert.Equal(t, inspect.Dot{ID: uint64(ann.pawn), Class: class, X: 1, Y: 2, Player: ann.Player().ID, Seen: true}, dotOf(survey, ann.pawn))
		assert.Equal(t, [][2]float64{{1, 2}}, survey.Eyes)
		assert.Equal(t, &inspect.Box{1, -30, 900, 2}, survey.Bounds)

		survey = m.survey(99, inspect.Box{800, -100, 1000, 100})
		assert.Empty(t, survey.Eyes)
		assert.Zero(t, dotOf(survey, ann.pawn))
		assert.NotZero(t, dotOf(survey, far))
		assert.NotZero(t, dotOf(survey, ann.Player().Controller), "what has no place is in every box")
	})
}

func TestAMapOfFiftyThousandActorsIsSmallAndLetsTicksRun(t *testing.T) {
	const crowd = 50_000
	perform(t, world.Batched, func(t *testing.T, s *stage) {
		var m *match
		var surveying atomic.Bool
		var order strings.Builder
		s.middleware = []actor.ReceiverMiddleware{func(next actor.ReceiverFunc) actor.ReceiverFunc {
			return func(ctx actor.ReceiverContext, envelope *actor.MessageEnvelope) {
				if _, request := envelope.Message.(*mailpb.Request); request && surveying.Load() {
					order.WriteString("batch ")
					m.driver.Pulse(time.Now()) // A tick falls due during each batch.
				} else if _, tick := envelope.Message.(*mailpb.Tick); tick && surveying.Load() {
					order.WriteString("tick ")
				}
				next(ctx, envelope)
			}
		}}
		m = s.start(world.Config{})
		ann := m.join("ann")
		require.NoError(t, m.Do(func(ctx *actors.Context) {
			for i := range crowd {
				delivery.SpawnDoor(ctx, nil, actors.At(actors.Vec3{X: float64(i % 250 * 4), Y: float64(i / 250 * 4)}))
			}
		}))
		s.tick(2)

		surveying.Store(true)
		survey := m.survey(ann.Player().ID, inspect.Everywhere())
		synctest.Wait()
		surveying.Store(false)
		assert.Equal(t, strings.Repeat("batch tick ", crowd/inspect.Batch+1), order.String())
		assert.Len(t, survey.Dots, 3000)
		assert.Equal(t, crowd+3, survey.Within)
		seen := slices.DeleteFunc(slices.Clone(survey.Dots), func(d inspect.Dot) bool { return !d.Seen })
		held, err := m.Snapshot(ann.Player().ID)
		require.NoError(t, err)
		assert.Len(t, seen, held.Len(), "the few that the client has are all kept")
		assert.Len(t, m.survey(0, inspect.Box{99, 99, 139, 139}).Dots, 100+2)

		gone, cancel := context.WithCancel(t.Context())
		cancel()
		_, err = m.inspector().Map(gone, 0, inspect.Everywhere())
		assert.ErrorIs(t, err, context.Canceled)
	})
}

func TestTheInspectorShowsAnActorAsEachClientGetsIt(t *testing.T) {
	perform(t, world.Batched, func(t *testing.T, s *stage) {
		m := s.start(world.Config{})
		ann, bob := m.join("ann"), m.join("bob")
		m.on(ann.pawn, func(ctx *actors.Context, p *delivery.Puppet) {
			p.State.N, p.State.List, p.State.Secret, p.State.Private = -4, []int64{1, 2}, 5, 6
			_, err := delivery.AddGadget(ctx, 3, func(g *delivery.Gadget) { g.Charge = 7 })
			assert.NoError(t, err)
		})
		s.tick(5)
		look := func(id actors.Ref, player uint64) *inspect.Actor {
			a, err := m.inspector().Actor(uint64(id), player)
			require.NoError(t, err)
			return a
		}

		a := look(ann.pawn, bob.Player().ID)
		assert.Equal(t, &inspect.Named{ID: uint64(ann.Player().Controller), Name: "troupe.rules.delivery.Seat"}, a.Owner)
		assert.Equal(t, &inspect.Named{ID: ann.Player().ID, Name: "ann"}, a.Player)
		assert.Equal(t, 2, a.Clients)
		assert.Equal(t, "simulated", a.Explanation.Role)
		assert.Contains(t, a.Explanation.Why, "in range")
		assert.Equal(t, []inspect.Property{
			{Name: "(movement)", Value: "position 0 0 0\nrotation 0 0 0\nvelocity 0 0 0", Status: "sent"},
			{Name: "n", Value: "-4", Status: "sent"},
			{Name: "blob", Value: "bytes()", Status: "sent"},
			{Name: "list", Value: "[1, 2]", Status: "sent"},
			{Name: "secret", Value: "5", Condition: "OWNER_ONLY", Status: "hidden", Why: "OWNER_ONLY"},
			{Name: "opening", Value: "0", Condition: "INITIAL_ONLY", Status: "hidden", Why: "INITIAL_ONLY"},
			{Name: "private", Value: "6", Condition: "NEVER", Status: "hidden", Why: "NEVER"},
			{Component: "troupe.rules.delivery.Gadget", Key: 3, Name: "charge", Value: "7", Status: "sent"},
		}, a.Properties)
		assert.Equal(t, &inspect.Explanation{Has: true, Arrived: true, Why: "the player owns it", Role: "autonomous", Owned: true}, look(ann.pawn, ann.Player().ID).Explanation)
		assert.Contains(t, look(ann.pawn, 99).Explanation.Why, "has not joined")
		assert.Nil(t, look(ann.pawn, 0).Explanation)
		for id := range ann.pawn + 50 { // The embedder's own actor is among these.
			assert.Equal(t, dotOf(m.survey(0, inspect.Everywhere()), id).ID != 0, look(id, ann.Player().ID) != nil, "actor %d", id)
		}
	})
}
