package world_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/world"
)

// postbag records what every mailbox of a stage hands to its actor.
type postbag struct {
	mu sync.Mutex
	// actors holds the value behind each PID, and messages how many each got.
	actors   map[string]actor.Actor
	messages map[string]int
	stopped  map[string]bool
	// types holds the packages of the protobuf messages, and strays the types of all others.
	packages, strays map[string]bool
}

func watchMail(s *stage) *postbag {
	b := &postbag{actors: map[string]actor.Actor{}, messages: map[string]int{}, stopped: map[string]bool{}, packages: map[string]bool{}, strays: map[string]bool{}}
	s.middleware = append(s.middleware, func(next actor.ReceiverFunc) actor.ReceiverFunc {
		return func(ctx actor.ReceiverContext, envelope *actor.MessageEnvelope) {
			b.note(ctx.Self().Id, ctx.Actor(), envelope.Message)
			next(ctx, envelope)
		}
	})
	return b
}

func (b *postbag) note(pid string, receiver actor.Actor, message any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.actors[pid] = receiver
	switch m := message.(type) {
	case *actor.Started, *actor.Stopping:
	case *actor.Stopped:
		b.stopped[pid] = true
	case proto.Message:
		b.messages[pid]++
		b.packages[string(m.ProtoReflect().Descriptor().ParentFile().Package())] = true
	default:
		b.strays[fmt.Sprintf("%T", m)] = true
	}
}

// pids returns the PID of each of the game's actors, and those of the connections.
func (b *postbag) pids(t *testing.T) (game map[actors.Ref]string, connections []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	game = map[actors.Ref]string{}
	distinct := map[actor.Actor]bool{}
	for pid, a := range b.actors {
		distinct[a] = true
		switch a := a.(type) {
		case *cell.Actor:
			game[actors.Ref(a.ID())] = pid
		case *connection.Actor:
			connections = append(connections, pid)
		}
	}
	require.Len(t, distinct, len(b.actors), "two PIDs share an actor")
	return game, connections
}

// take returns how many messages each PID has got since the last call.
func (b *postbag) take() map[string]int {
	b.mu.Lock()
	defer b.mu.Unlock()
	messages := b.messages
	b.messages = map[string]int{}
	return messages
}

func TestEachActorAndConnectionHasItsOwnPIDAndGetsOnlyProtobufMessages(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		bag := watchMail(s)
		m := s.start(world.Config{})
		guests := []*guest{m.join("ann"), m.join("bob"), m.join("cy")}
		doomed := m.ticker()
		m.on(m.thing(), func(ctx *actors.Context, _ *delivery.Puppet) {
			ctx.Send(doomed, &delivery.Note{Label: "message"})
			assert.NoError(t, delivery.ThingRef{Ref: doomed}.AllReliable(ctx, &delivery.Note{Label: "call"}))
			ctx.Watch(doomed, func(*actors.Context, actors.Reason) {})
			delivery.SpawnSpy(ctx, nil)
			delivery.SpawnHat(ctx, nil, actors.AttachedTo(doomed))
		})
		for _, g := range guests {
			require.NoError(t, g.On(g.pawn, func(ctx *actors.Context) {
				assert.NoError(t, delivery.Self(ctx).UpReliable(ctx, &delivery.Note{Label: "up"}))
				assert.NoError(t, delivery.Self(ctx).SendInput(ctx, &delivery.Stick{}))
			}))
		}
		s.tick(10)
		assert.Equal(t, []string{"message", "call"}, m.Ran(doomed, "message", "call"))

		game, connections := bag.pids(t)
		assert.Len(t, connections, len(guests))
		for _, g := range guests {
			assert.Equal(t, []string{"up", "input"}, m.Ran(g.pawn, "up", "input"))
			for _, ref := range g.Actors() {
				_, registered := s.system.ProcessRegistry.GetLocal(game[ref])
				assert.True(t, registered, "actor %d has no PID", ref)
			}
		}

		m.on(doomed, func(ctx *actors.Context, _ *delivery.Puppet) { assert.NoError(t, ctx.Destroy(doomed)) })
		guests[0].Close()
		s.tick(3)
		assert.True(t, bag.stopped[game[doomed]])
		assert.Len(t, bag.stopped, 3, "the actor, and the leaver's connection and controller")

		m.End("")
		s.tick(rate)
		assert.Len(t, bag.stopped, len(bag.actors), "every actor stops with its match")
		assert.Empty(t, bag.strays)
		assert.Equal(t, []string{"troupe.mail", "troupe.rules.delivery"}, slices.Sorted(maps.Keys(bag.packages)))
	})
}

func TestThereIsNeverAMessagePerActorAndClient(t *testing.T) {
	bothSchedulers(t, func(t *testing.T, s *stage) {
		const clients, movers, ticks = 8, 40, 10
		bag := watchMail(s)
		m := s.start(world.Config{})
		var guests []*guest
		for i := range clients {
			guests = append(guests, m.join("player"+strconv.Itoa(i)))
		}
		m.React(func(ctx *actors.Context, e delivery.Event) {
			if e.What == "tick" {
				delivery.Self(ctx).State.N++
				assert.NoError(t, delivery.Self(ctx).Players(ctx, &delivery.Note{Label: "call"}))
			}
		})
		idle := m.thing()
		var moving []actors.Ref
		for range movers {
			moving = append(moving, m.ticker())
		}
		bag.take()
		s.tick(ticks) // They arrive, change and call in every client's view.

		messages := bag.take()
		game, connections := bag.pids(t)
		for _, thing := range moving {
			assert.Equal(t, ticks, messages[game[thing]], "one turn a tick")
			for _, g := range guests {
				require.EqualValues(t, ticks, g.state(thing).GetN())
				require.Len(t, g.Ran(thing, "call"), ticks)
			}
		}
		assert.Zero(t, messages[game[idle]])
		for _, pid := range connections {
			assert.LessOrEqual(t, messages[pid], 2*ticks, "one intake and one send a tick")
		}
		total := 0
		for _, n := range messages {
			total += n
		}
		assert.LessOrEqual(t, total, ticks*(movers+3*clients+4))
	})
}
