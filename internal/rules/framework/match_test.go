package framework_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	pb "github.com/troupe-net/troupe/internal/rules/framework/frameworkpb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/gameplay"
	"github.com/troupe-net/troupe/world/worldtest"
)

const (
	// far is beyond the cull distance of a player at the origin.
	far = 1000
	// second is in ticks.
	second = 30
)

// match is a match whose every side keeps a journal.
type match struct {
	*worldtest.Match
	t       *testing.T
	server  *side
	players []*player
	setup   setup
	// stays holds what OnJoin and OnLeave were told.
	stays []string
}

// setup is what a test can change before its match starts.
type setup struct {
	worldtest.Config
	// network is what the links of new players get.
	network emulate.Conditions
	rules   gameplay.Mode
	// flat leaves the game without levels.
	flat bool
}

type option func(*setup)

func flat(s *setup)        { s.flat = true }
func allowPanics(s *setup) { s.AllowPanics = true }

func limits(l world.Limits) option     { return func(s *setup) { s.World.Limits = l } }
func rules(rules gameplay.Mode) option { return func(s *setup) { s.rules = rules } }

func seats(players, spectators int) option {
	return func(s *setup) { s.World.MaxPlayers, s.World.MaxSpectators = players, spectators }
}

// side is the server or a client.
type side struct {
	*journal
	// do runs fn in the embedder's actor, and on in another.
	do func(fn func(*actors.Context))
	on func(actor actors.Ref, fn func(*actors.Context))
}

type player struct {
	*worldtest.Client
	*side
	match *match
}

func (m *match) newSide() (*side, *actors.Game) {
	s := &side{journal: &journal{hooks: map[string]func(*actors.Context){}, rules: m.setup.rules}}
	game, err := actors.NewGame(s.classes()...)
	require.NoError(m.t, err)
	if !m.setup.flat {
		game, err = game.With(s.levels()...)
		require.NoError(m.t, err)
	}
	return s, game
}

func start(t *testing.T, options ...option) *match {
	m := &match{t: t}
	for _, apply := range options {
		apply(&m.setup)
	}
	config := m.setup.Config
	m.server, config.World.Game = m.newSide()
	config.OnJoin = func(p actors.Player) { m.stays = append(m.stays, "join "+p.Name) }
	config.OnLeave = func(p actors.Player, why error) {
		var reason actors.Reason
		assert.ErrorAs(t, why, &reason)
		m.stays = append(m.stays, fmt.Sprint("leave ", p.Name, " ", reason))
	}
	m.Match = worldtest.New(t, config)
	m.server.do, m.server.on = m.Do, m.On
	return m
}

// onAnyNetwork runs a test on perfect links, and on several that lose, repeat and reorder packets.
func onAnyNetwork(t *testing.T, test func(t *testing.T, m *match), options ...option) {
	t.Run("perfect", func(t *testing.T) { test(t, start(t, options...)) })
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("rough", seed), func(t *testing.T) {
			test(t, start(t, append(options, func(s *setup) {
				s.Seed, s.World.Scheduler = seed, world.Scheduler(seed%2)
				s.network = emulate.Conditions{Loss: 0.25, Duplicate: 0.1, Reorder: 0.25, Delay: 40 * time.Millisecond, Jitter: 20 * time.Millisecond}
			})...))
		})
	}
}

// connect starts a client, without running a tick.
func (m *match) connect(name string, options ...world.JoinOption) *player {
	s, game := m.newSide()
	c := m.Connect(name, client.Config{Game: game, Network: emulate.Config{Up: m.setup.network, Down: m.setup.network}}, options...)
	s.do = func(fn func(*actors.Context)) { c.Do(fn) }
	s.on = func(actor actors.Ref, fn func(*actors.Context)) { c.On(actor, fn) }
	m.players = append(m.players, &player{c, s, m})
	return m.players[len(m.players)-1]
}

// join connects a client, and runs ticks until it has all that it is to have.
func (m *match) join(name string, options ...world.JoinOption) *player {
	m.t.Helper()
	p := m.connect(name, options...)
	p.AwaitLevel()
	m.await(name+" to have its world", func() bool {
		want, err := m.World.Snapshot(p.ID)
		return err == nil && len(want.Diff(p.Snapshot())) == 0
	})
	return p
}

func (m *match) await(what string, done func() bool) {
	m.t.Helper()
	require.True(m.t, m.Until(time.Minute, done), "gave up waiting for %s", what)
}

// quiesce converges the match, and empties the journals.
func (m *match) quiesce() {
	m.t.Helper()
	m.Converge()
	m.server.entries, m.stays = nil, nil
	for _, p := range m.players {
		p.entries = nil
	}
}

// succeed runs fn on the server, and expects no error.
func (m *match) succeed(fn func(ctx *actors.Context) error) {
	m.t.Helper()
	require.NoError(m.t, get(m.server, fn))
}

func (m *match) destroy(actor actors.Ref) {
	m.succeed(func(ctx *actors.Context) error { return ctx.Destroy(actor) })
}

func (m *match) possess(controller, pawn actors.Ref) {
	m.succeed(func(ctx *actors.Context) error { return ctx.Possess(controller, pawn) })
}

func (m *match) kick(id actors.PlayerID) {
	m.succeed(func(ctx *actors.Context) error { return ctx.Kick(id, "out you go") })
}

func (m *match) move(actor actors.Ref, x float64) {
	m.On(actor, func(ctx *actors.Context) { ctx.SetPosition(actors.Vec3{X: x}) })
}

// travel runs ticks until the server is in another level.
func (m *match) travel(level string) {
	m.t.Helper()
	old := m.mode()
	m.succeed(func(ctx *actors.Context) error { return ctx.Travel(level, nil) })
	m.await("the server to travel", func() bool { now := m.mode(); return now != old && now != 0 })
}

func (m *match) mode() actors.Ref { return get(m.server, (*actors.Context).GameMode) }

// player returns a player as the server knows it, or the zero value.
func (m *match) player(id actors.PlayerID) actors.Player {
	return get(m.server, func(ctx *actors.Context) actors.Player {
		p, _ := ctx.Player(id)
		return p
	})
}

// addBot returns a bot that has entered the level.
func (m *match) addBot(name string, data actors.Message) actors.Player {
	var id actors.PlayerID
	m.succeed(func(ctx *actors.Context) (err error) {
		id, err = ctx.AddBot(name, data)
		return err
	})
	m.Tick(1)
	return m.player(id)
}

func (s *side) spawnHero(options ...actors.SpawnOption) actors.Ref {
	return get(s, func(ctx *actors.Context) actors.Ref { return pb.SpawnHero(ctx, nil, options...).Ref })
}

func (s *side) spawnCrate(options ...actors.SpawnOption) actors.Ref {
	return get(s, func(ctx *actors.Context) actors.Ref { return pb.SpawnCrate(ctx, nil, options...).Ref })
}

func (s *side) has(actor actors.Ref) bool {
	return get(s, func(ctx *actors.Context) bool { return ctx.Exists(actor) })
}

func (s *side) level() string { return get(s, (*actors.Context).Level) }

func (s *side) placed(key string) (actor actors.Ref, destroyed bool) {
	s.do(func(ctx *actors.Context) {
		actor, _ = ctx.Placed(key)
		destroyed = ctx.IsPlacedDestroyed(key)
	})
	return actor, destroyed
}

// hero returns a hero's behaviour, which a test may read between ticks.
func (s *side) hero(actor actors.Ref) *hero { return behaviour[*hero](s, actor) }

// heroCall is a call of a hero, such as pb.HeroRef.Server.
type heroCall func(pb.HeroRef, *actors.Context, *pb.Note) error

// call makes a call on a hero, from an actor.
func (s *side) call(from, on actors.Ref, call heroCall, text string) error {
	return ask(s, from, func(ctx *actors.Context) error { return call(pb.HeroRef{Ref: on}, ctx, note(text)) })
}

// say makes a call of a hero on itself, and expects no error.
func (m *match) say(s *side, hero actors.Ref, call heroCall, text string) {
	m.t.Helper()
	require.NoError(m.t, s.call(hero, hero, call, text))
}

func (s *side) request(hero actors.Ref, text string) {
	s.on(hero, func(ctx *actors.Context) { pb.HeroRef{Ref: hero}.Request(ctx, note(text), s.answer()) })
}

func (p *player) controller() actors.Ref { return p.Player().Controller }
func (p *player) pawn() actors.Ref       { return p.Player().Pawn }

// cut makes the client's link dead, and stalls it so that it does not notice.
func (p *player) cut() {
	p.Link.Lose(worldtest.Up, worldtest.Down)
	p.Stalled = true
}

// vanish cuts the client off, and runs ticks until the server has noticed.
func (p *player) vanish() {
	p.match.t.Helper()
	p.cut()
	p.match.await("the server to miss "+p.Name, func() bool { return p.ServerErr() != nil })
	p.match.Tick(1)
}

// comeBack reconnects the client, and runs ticks until it is in the level.
func (p *player) comeBack() {
	p.match.t.Helper()
	p.Stalled = false
	p.Redial()
	p.AwaitLevel()
}

// whyEnded runs ticks until the client has ended.
func (p *player) whyEnded() error {
	p.match.t.Helper()
	p.match.await(p.Name+" to end", func() bool { return p.Err() != nil })
	p.match.Tick(1)
	return p.Err()
}

// deferLoads makes the client's loads wait, and returns what finishes the oldest.
func (p *player) deferLoads() (finish func(error)) {
	var waiting []func(*actors.Context, error)
	p.load = func(ctx *actors.Context, _ string) error {
		waiting = append(waiting, ctx.Defer())
		return nil
	}
	return func(err error) {
		p.match.t.Helper()
		require.NotEmpty(p.match.t, waiting, "no load has begun")
		p.on(get(p.side, (*actors.Context).GameInstance), func(ctx *actors.Context) { waiting[0](ctx, err) })
		waiting = slices.Delete(waiting, 0, 1)
	}
}

// get returns what fn does in the embedder's actor.
func get[T any](s *side, fn func(*actors.Context) T) (result T) {
	s.do(func(ctx *actors.Context) { result = fn(ctx) })
	return result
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

func at(x float64) actors.SpawnOption { return actors.At(actors.Vec3{X: x}) }

func names(players []actors.Player) (names []string) {
	for _, p := range players {
		names = append(names, p.Name)
	}
	return names
}
