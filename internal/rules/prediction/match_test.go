package prediction_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/emulate"
	pb "github.com/troupe-net/troupe/internal/rules/prediction/predictionpb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

const ms = time.Millisecond

// setup is a match and the network of its players, which is the same in both directions.
type setup struct {
	rate    int
	seed    uint64
	network emulate.Conditions
	limits  world.Limits
}

// clean returns a setup with a round trip and no other fault.
func clean(roundTrip time.Duration) setup {
	return setup{rate: 30, network: emulate.Conditions{Delay: roundTrip / 2}}
}

// rough returns a setup that loses, repeats and reorders packets.
func rough(seed uint64) setup {
	return setup{rate: 30, seed: seed, network: emulate.Conditions{Delay: 75 * ms, Jitter: 20 * ms, Loss: 0.25, Duplicate: 0.1, Reorder: 0.2}}
}

func (s setup) at(rate int) setup {
	s.rate = rate
	return s
}

func (s setup) losing(share float64, seed uint64) setup {
	s.network.Loss, s.seed = share, seed
	return s
}

func (s setup) String() string {
	return fmt.Sprintf("%dHz,%v,loss=%v,seed=%d", s.rate, 2*s.network.Delay, s.network.Loss, s.seed)
}

func cleanLinks() []setup { return append(slowLinks(), clean(0)) }

// slowLinks returns the clean links on which a correction has steps to replay.
func slowLinks() []setup {
	return []setup{clean(50 * ms), clean(150 * ms), clean(300 * ms), clean(150 * ms).at(60), clean(150 * ms).at(20)}
}

func roughLinks() (setups []setup) {
	for seed := range uint64(6) {
		setups = append(setups, rough(seed))
	}
	return setups
}

func anyLinks() []setup { return append(cleanLinks(), roughLinks()...) }

// each runs a test in each setup, with a player who has a runner.
func each(t *testing.T, setups []setup, test func(t *testing.T, m *match, ann *player)) {
	for _, s := range setups {
		t.Run(s.String(), func(t *testing.T) {
			m := start(t, s)
			test(t, m, m.join("ann"))
		})
	}
}

type match struct {
	*worldtest.Match
	setup
	t       *testing.T
	server  *side
	players []*player
}

type player struct {
	*worldtest.Client
	*side
	pawn actors.Ref
}

func (m *match) newSide() (*side, *actors.Game) {
	s := &side{now: func() time.Time { return m.Now() }, fuse: int32(2 * m.rate)}
	game, err := s.game()
	require.NoError(m.t, err)
	return s, game
}

func start(t *testing.T, s setup) *match {
	m, config := &match{t: t, setup: s}, world.Config{TickRate: s.rate, Limits: s.limits}
	m.server, config.Game = m.newSide()
	m.Match = worldtest.New(t, worldtest.Config{World: config, Seed: s.seed})
	m.server.on = m.On
	return m
}

// watch adds a player with no pawn.
func (m *match) watch(name string, config client.Config, options ...world.JoinOption) *player {
	p := &player{}
	p.side, config.Game = m.newSide()
	config.Network = emulate.Config{Up: m.network, Down: m.network}
	p.Client = m.Connect(name, config, options...)
	p.on = func(actor actors.Ref, fn func(*actors.Context)) { p.On(actor, fn) }
	p.AwaitLevel()
	m.players = append(m.players, p)
	return p
}

// join adds a player with a runner, waits until its clock is steady, and forgets all events.
func (m *match) join(name string) *player { return m.embody(m.watch(name, client.Config{})) }

func (m *match) embody(p *player) *player {
	p.pawn = m.spawnRunner(p.Player().Controller)
	require.True(m.t, m.Until(time.Minute, func() bool { return p.Player().Pawn == p.pawn }))
	m.run(2 * time.Second)
	m.forget()
	return p
}

func (m *match) spawnRunner(controller actors.Ref) (pawn actors.Ref) {
	m.Do(func(ctx *actors.Context) {
		pawn = pb.SpawnRunner(ctx, nil).Ref
		assert.NoError(m.t, ctx.Possess(controller, pawn))
	})
	return pawn
}

func (m *match) possess(p *player, pawn actors.Ref) {
	m.Do(func(ctx *actors.Context) { assert.NoError(m.t, ctx.Possess(p.Player().Controller, pawn)) })
}

func (m *match) destroy(actor actors.Ref) {
	m.Do(func(ctx *actors.Context) { assert.NoError(m.t, ctx.Destroy(actor)) })
}

// launch sets an actor drifting along X.
func (m *match) launch(spawn func(*actors.Context) actors.Ref, speed float64) (actor actors.Ref) {
	m.Do(func(ctx *actors.Context) { actor = spawn(ctx) })
	m.On(actor, func(ctx *actors.Context) { ctx.SetVelocity(actors.Vec3{X: speed}) })
	return actor
}

// lane is away from where runners run.
func lane() actors.SpawnOption { return actors.At(actors.Vec3{Z: 10}) }

func aTarget(ctx *actors.Context) actors.Ref     { return pb.SpawnTarget(ctx, nil, lane()).Ref }
func aSlowTarget(ctx *actors.Context) actors.Ref { return pb.SpawnSlowTarget(ctx, nil, lane()).Ref }
func aBomb(ctx *actors.Context) actors.Ref       { return pb.SpawnBomb(ctx, nil, lane()).Ref }

func (m *match) forget() {
	m.server.events = nil
	for _, p := range m.players {
		p.events = nil
	}
}

// ticks returns a duration in ticks, rounded up.
func (m *match) ticks(d time.Duration) int {
	return int(math.Ceil(d.Seconds()*float64(m.rate) - 1e-6))
}

func (m *match) run(d time.Duration) { m.Tick(m.ticks(d)) }

// frames lets time pass, and calls draw after each update of the clients.
func (m *match) frames(d time.Duration, draw func()) {
	for range m.ticks(d) {
		m.Tick(1)
		draw()
	}
}

// rest ends all input, and converges the match.
func (m *match) rest() {
	m.t.Helper()
	m.server.pilot = nil
	for _, p := range m.players {
		p.pilot = nil
	}
	m.run(time.Second)
	m.Converge()
}

// deadline returns one round trip and two ticks.
func (m *match) deadline() time.Duration {
	return 2*m.network.Delay + 2*time.Second/time.Duration(m.rate)
}

// weave is input that differs in every tick, and is never empty.
func weave(ctx *actors.Context) *pb.Stick {
	angle := float64(ctx.Tick()+uint64(ctx.Self())) * 0.137
	return &pb.Stick{X: math.Cos(angle), Y: 0.2 + math.Sin(3*angle)/7}
}

func forward(*actors.Context) *pb.Stick { return &pb.Stick{X: 1} }

// once gives input in the player's next tick, in place of its pilot's.
func (p *player) once(input *pb.Stick) { p.next = input }

func (p *player) display(t *testing.T, actor actors.Ref) actors.Vec3 {
	t.Helper()
	at, shown := p.Display(actor)
	require.True(t, shown, "actor %d is not shown", actor)
	return at.Position
}

// lead returns how many ticks the client is ahead of the server.
func (m *match) lead(p *player) int { return int(int64(p.Stats().Tick - m.LastTick())) }

func (m *match) late() uint64 { return m.Drops()[reasons.InputLate] }

// ask returns what fn does in an actor.
func ask[T any](s *side, actor actors.Ref, fn func(*actors.Context) T) (result T) {
	s.on(actor, func(ctx *actors.Context) { result = fn(ctx) })
	return result
}

func self(ctx *actors.Context) *runner {
	r, _ := actors.Behaviour[*runner](ctx)
	return r
}

func (s *side) position(actor actors.Ref) actors.Vec3 {
	return ask(s, actor, (*actors.Context).Position)
}

func (s *side) state(actor actors.Ref) *pb.Runner { return &ask(s, actor, self).State }

func nudge(ctx *actors.Context) { ctx.SetPosition(ctx.Position().Add(actors.Vec3{Z: 1})) }

// upTo returns the numbers from 1 to n.
func upTo(n uint64) (numbers []uint64) {
	for i := range n {
		numbers = append(numbers, i+1)
	}
	return numbers
}
