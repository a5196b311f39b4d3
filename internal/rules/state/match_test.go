package state_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	pb "github.com/troupe-net/troupe/internal/rules/state/statepb"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

// far is beyond the cull distance of a player at the origin.
const far = 1000

// match is a match whose every side keeps a journal.
type match struct {
	*worldtest.Match
	t       worldtest.T
	server  *side
	players []*player
	// network is what the links of new players get.
	network emulate.Conditions
}

// side is the server or a client.
type side struct {
	*journal
	name string
	// do runs fn in the embedder's actor, and on in another.
	do func(fn func(*actors.Context))
	on func(actor actors.Ref, fn func(*actors.Context))
}

type player struct {
	*worldtest.Client
	*side
}

// testingT is what testing.T and rapid.T have in common.
type testingT interface {
	worldtest.T
	FailNow()
}

func newSide(t testingT, name string) (*side, *actors.Game) {
	s := &side{name: name, journal: &journal{hooks: map[string]func(*actors.Context){}}}
	game, err := s.game()
	require.NoError(t, err)
	return s, game
}

func start(t testingT, options ...func(*worldtest.Config)) *match {
	m, config := &match{t: t}, worldtest.Config{}
	m.server, config.World.Game = newSide(t, "server")
	for _, apply := range options {
		apply(&config)
	}
	m.Match = worldtest.New(t, config)
	m.server.do, m.server.on = m.Do, m.On
	return m
}

// onAnyNetwork runs a test on perfect links, and on several that lose, repeat and reorder packets.
func onAnyNetwork(t *testing.T, test func(t *testing.T, m *match), options ...func(*worldtest.Config)) {
	t.Run("perfect", func(t *testing.T) { test(t, start(t, options...)) })
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("rough", seed), func(t *testing.T) {
			m := start(t, append(options, func(c *worldtest.Config) { c.Seed = seed })...)
			m.network = emulate.Conditions{Loss: 0.25, Duplicate: 0.1, Reorder: 0.25, Delay: 40 * time.Millisecond, Jitter: 20 * time.Millisecond}
			test(t, m)
		})
	}
}

func (m *match) join(name string) *player {
	t := m.t.(testingT)
	s, game := newSide(t, name)
	c := m.Connect(name, client.Config{Game: game, Network: emulate.Config{Up: m.network, Down: m.network}})
	require.True(t, m.Until(time.Minute, func() bool { return c.Player().Controller != 0 }), "%s has not joined: %v", name, c.Err())
	s.do = func(fn func(*actors.Context)) { c.Do(fn) }
	s.on = func(actor actors.Ref, fn func(*actors.Context)) { c.On(actor, fn) }
	m.players = append(m.players, &player{c, s})
	return m.players[len(m.players)-1]
}

// quiesce converges the match, and empties the journals.
func (m *match) quiesce() {
	m.t.Helper()
	m.Converge()
	m.server.entries = nil
	for _, p := range m.players {
		p.entries = nil
	}
}

// ran names a side for each callback there whose text starts with prefix.
func (m *match) ran(prefix string) (names []string) {
	for range m.server.find(prefix) {
		names = append(names, "server")
	}
	for _, p := range m.players {
		for range p.find(prefix) {
			names = append(names, p.name)
		}
	}
	return names
}

// succeed runs fn in one of the server's actors, and expects no error.
func (m *match) succeed(actor actors.Ref, fn func(ctx *actors.Context) error) {
	m.t.Helper()
	assert.NoError(m.t, m.server.try(actor, fn))
}

func (m *match) destroy(actor actors.Ref) {
	m.Do(func(ctx *actors.Context) { assert.NoError(m.t, ctx.Destroy(actor)) })
}

func (m *match) setOwner(actor, owner actors.Ref) {
	m.succeed(actor, func(ctx *actors.Context) error { return ctx.SetOwner(owner) })
}

func (m *match) possess(p *player, pawn actors.Ref) {
	m.Do(func(ctx *actors.Context) { assert.NoError(m.t, ctx.Possess(p.controller(), pawn)) })
}

func (m *match) move(actor actors.Ref, x float64) {
	m.On(actor, func(ctx *actors.Context) { ctx.SetPosition(actors.Vec3{X: x}) })
}

func (s *side) try(actor actors.Ref, fn func(ctx *actors.Context) error) error {
	return ask(s, actor, fn)
}

func (s *side) spawn(init func(*pb.Thing), options ...actors.SpawnOption) (r pb.ThingRef) {
	s.do(func(ctx *actors.Context) { r = pb.SpawnThing(ctx, nil, init, options...) })
	return r
}

// write changes a thing's state.
func (s *side) write(r pb.ThingRef, fn func(*pb.Thing)) {
	s.on(r.Ref, func(ctx *actors.Context) { fn(&self(ctx).State) })
}

// thing returns a thing's behaviour, which a test may read between ticks.
func (s *side) thing(r pb.ThingRef) *thing { return behaviour[*thing](s, r.Ref) }

func (p *player) controller() actors.Ref { return p.Player().Controller }

func (p *player) owns() actors.SpawnOption { return actors.OwnedBy(p.controller()) }

func (p *player) has(actor actors.Ref) bool {
	_, ok := client.Behaviour[any](p.Client.Client, actor)
	return ok
}

// ask returns what fn does in an actor.
func ask[T any](s *side, actor actors.Ref, fn func(*actors.Context) T) (result T) {
	s.on(actor, func(ctx *actors.Context) { result = fn(ctx) })
	return result
}

func running[B any](ctx *actors.Context) B {
	b, _ := actors.Behaviour[B](ctx)
	return b
}

func behaviour[B any](s *side, actor actors.Ref) B { return ask(s, actor, running[B]) }

func self(ctx *actors.Context) *thing { return running[*thing](ctx) }

func at(x float64) actors.SpawnOption { return actors.At(actors.Vec3{X: x}) }

// downstream counts from now on the bytes of the packets to a player that a filter selects.
func downstream(p *player, filter worldtest.Filter) *int {
	n := new(int)
	p.Link.Observe(func(packet worldtest.Packet) {
		if !packet.Up && filter(packet) {
			*n += len(packet.Data)
		}
	})
	return n
}
