package limits

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

const (
	// second is the number of ticks in one, at the default rate.
	second = 30
	// patience is how many ticks anything may take.
	patience = 60 * second
	// lag is how many ticks a call and its answer take at most, in virtual time.
	lag = 8
	// slack is by how much a flat heap may grow.
	slack = 128 << 10
)

// stage is a match whose limits a test passes, with a player who keeps to them, and
// a neighbouring match with another. Both players make a call in every tick.
type stage struct {
	t *testing.T
	*world.World
	ann, neighbour *player
	logs           *observer.ObservedLogs
	// match is nil on a host.
	match *worldtest.Match
	// advance lets the time of a tick pass, and dial connects to the match under a name.
	advance func()
	dial    func(name string) transport.Conn
}

// player is a Go client with a pawn.
type player struct {
	*client.Client
	world *world.World
	pawn  actors.Ref
	moves int64
}

// clocked gives a pipe's datagrams the virtual time.
type clocked struct {
	transport.Conn
	now func() time.Time
}

func (c clocked) Receive(buf []byte) (int, time.Time) {
	n, _ := c.Conn.Receive(buf)
	return n, c.now()
}

// simulate returns a stage in virtual time.
func simulate(t *testing.T, limits world.Limits) *stage {
	core, logs := observer.New(zap.InfoLevel)
	config := world.Config{Game: newGame(t), Limits: limits}
	home := worldtest.New(t, worldtest.Config{World: config, Logger: zap.New(core)})
	next := worldtest.New(t, worldtest.Config{World: config, Logger: zap.NewNop()})
	s := &stage{t: t, World: home.World, logs: logs, match: home}
	s.advance = func() {
		home.Tick(1)
		next.Tick(1)
	}
	s.dial = func(name string) transport.Conn {
		near, far := transport.Pipe()
		_, _ = s.Connect(clocked{far, home.Now}, name) // A refusal reaches the other end.
		return near
	}
	s.begin(&player{Client: home.Join("ann").Client, world: home.World}, &player{Client: next.Join("nell").Client, world: next.World})
	return s
}

// begin gives both players their pawns, and has the test end with their convergence.
func (s *stage) begin(ann, neighbour *player) {
	s.embody(ann)
	s.embody(neighbour)
	s.ann, s.neighbour = ann, neighbour
	s.t.Cleanup(func() {
		if !s.t.Failed() {
			s.converge(ann, neighbour)
			assert.Empty(s.t, troubles(neighbour.world.Drops()), "the neighbouring match")
		}
	})
}

// troubles leaves out the duplicates that a busy machine's resends cause.
func troubles(drops map[actors.Reason]uint64) map[actors.Reason]uint64 {
	delete(drops, reasons.Duplicate)
	return drops
}

func (s *stage) embody(p *player) {
	s.until("a controller", func() bool { return p.Update() != nil || p.Player().Controller != 0 })
	require.NoError(s.t, p.Err())
	p.pawn = s.possess(p.world, p.Player().Controller)
	s.until("a pawn", func() bool { return p.Update() != nil || p.Player().Pawn == p.pawn })
}

func (s *stage) possess(w *world.World, controller actors.Ref) (pawn actors.Ref) {
	require.NoError(s.t, w.On(controller, func(ctx *actors.Context) {
		own, _ := actors.Behaviour[*seat](ctx)
		pawn = delivery.SpawnThing(ctx, nil).Ref
		own.pawn = pawn
		assert.NoError(s.t, ctx.Possess(controller, pawn))
	}))
	return pawn
}

// join adds a further Go client to a stage in virtual time.
func (s *stage) join(name string) (*player, *worldtest.Client) {
	c := s.match.Connect(name, client.Config{})
	p := &player{Client: c.Client, world: s.World}
	s.embody(p)
	return p, c
}

// replica returns a client's copy of an actor.
func replica[B any](t *testing.T, p *player, actor actors.Ref) B {
	t.Helper()
	b, ok := client.Behaviour[B](p.Client, actor)
	require.True(t, ok, "the client does not have actor %d", actor)
	return b
}

// on runs fn in one of the server's Things.
func (s *stage) on(actor actors.Ref, fn func(ctx *actors.Context, p *thing)) {
	s.t.Helper()
	require.NoError(s.t, s.On(actor, func(ctx *actors.Context) {
		p, _ := actors.Behaviour[*thing](ctx)
		fn(ctx, p)
	}))
}

// ran returns how many of its clients' calls a Thing has run.
func (s *stage) ran(actor actors.Ref) (n int) {
	s.on(actor, func(_ *actors.Context, p *thing) { n = int(p.State.N) })
	return n
}

// call makes a reliable call on the player's pawn.
func (p *player) call(n *delivery.Note) (err error) {
	if failed := p.Do(func(ctx *actors.Context) { err = delivery.ThingRef{Ref: p.pawn}.UpReliable(ctx, n) }); failed != nil {
		return failed
	}
	if err == nil {
		p.moves++
	}
	return err
}

// tick runs n ticks. In virtual time, neither player may fall behind in any.
func (s *stage) tick(n int) {
	s.t.Helper()
	for range n {
		if s.advance(); s.ann == nil {
			continue
		}
		for _, p := range []*player{s.ann, s.neighbour} {
			require.NoError(s.t, p.call(&delivery.Note{}))
			if behind := p.moves - replica[*thing](s.t, p, p.pawn).State.N; s.match != nil && behind > lag {
				require.Failf(s.t, "a bystander is held up", "%s awaits %d answers", p.Player().Name, behind)
			}
		}
	}
}

// until runs ticks until done is true, and returns how many.
func (s *stage) until(what string, done func() bool) (ticks int) {
	s.t.Helper()
	for ; !done(); ticks++ {
		require.Less(s.t, ticks, patience, "gave up waiting for %s", what)
		s.tick(1)
	}
	return ticks
}

// converge requires that each call of the players has run once, and that they come to hold what their servers do.
func (s *stage) converge(players ...*player) {
	s.t.Helper()
	for _, p := range players {
		for ticks := 0; ; ticks++ {
			s.advance()
			require.NoError(s.t, p.Err())
			want, err := p.world.Snapshot(p.Player().ID)
			require.NoError(s.t, err)
			differences, n := want.Diff(p.Snapshot()), replica[*thing](s.t, p, p.pawn).State.N
			if len(differences) == 0 && n == p.moves {
				break
			}
			require.Less(s.t, ticks, patience, "%d of %d calls have run, and the client differs in %v", n, p.moves, differences)
		}
	}
}

// find returns the match's player of a name, or one with no ID.
func (s *stage) find(name string) actors.Player {
	players, err := s.Players()
	require.NoError(s.t, err)
	if i := slices.IndexFunc(players, func(p actors.Player) bool { return p.Name == name }); i >= 0 {
		return players[i]
	}
	return actors.Player{}
}

// requireLogged waits for the server to log the end of a connection, and empties the log.
func (s *stage) requireLogged(name string, reason actors.Reason, text string) {
	s.t.Helper()
	ends := func() *observer.ObservedLogs {
		return s.logs.FilterMessage("a connection ended").FilterField(zap.String("name", name))
	}
	s.until("the log line", func() bool { return ends().Len() > 0 })
	line := ends().All()[0].ContextMap()
	require.EqualValues(s.t, reason, line["reason"], line["detail"])
	require.Contains(s.t, line["detail"], text)
	s.logs.TakeAll()
}

// heap returns the bytes that are live.
func heap() int {
	runtime.GC()
	runtime.GC() // Pools let go in the second.
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc)
}

// flat runs some rounds to let buffers reach their sizes, and requires that twice as
// many more leave the heap as it was. It returns how many it ran in all.
func (s *stage) flat(warmUp int, round func()) (rounds int) {
	s.t.Helper()
	after := func(n int) int {
		for range n {
			round()
		}
		s.tick(second) // Histories and queues let go.
		return heap()
	}
	before := after(warmUp)
	growth := after(2*warmUp) - before
	s.t.Logf("the heap grew by %d bytes in %d rounds", growth, 2*warmUp)
	require.Less(s.t, growth, slack)
	return 3 * warmUp
}
