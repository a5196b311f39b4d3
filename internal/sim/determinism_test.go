package sim

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/internal/sim/scramble"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/worldtest"
)

// stir folds words into a hash in which their order shows.
func stir(trail uint64, words ...uint64) uint64 {
	for _, w := range words {
		trail = (trail<<7 | trail>>57 ^ w) * 0x9E3779B97F4A7C15
	}
	return trail
}

func scatter(ctx *actors.Context) actors.SpawnOption {
	return actors.At(actors.Vec3{X: ctx.Rand().Float64() * 30, Y: ctx.Rand().Float64() * 30})
}

// doings counts what a scramble has exercised.
type doings struct{ won, lost, pokes, inputs, returned, chicks, botPokes, entries, postTicks, arrivals atomic.Int64 }

// ledger is a mutable service, in which the order of its users shows.
type ledger struct {
	trail uint64
	did   *doings
}

func (l *ledger) Step(ctx *actors.Context) { l.trail = stir(l.trail, ctx.Tick(), ctx.Rand().Uint64()) }

// enter notes the running actor in the ledger, and returns what that then stands at.
func enter(ctx *actors.Context) uint64 {
	l := actors.ServiceOf[*ledger](ctx)
	runtime.Gosched() // Lets another user overtake this one, if it can.
	l.did.entries.Add(1)
	l.trail = stir(l.trail, uint64(ctx.Self()))
	return l.trail
}

type mode struct {
	scramble.ModeActor
	did *doings
}

// BeginPlay goes on from the last level's trail, adds bots, and sets a time to travel.
func (m *mode) BeginPlay(ctx *actors.Context) {
	m.State.Trail = m.Args.GetWord()
	for range 2 {
		_, _ = ctx.AddBot("bot", nil) // The test counts what they do.
	}
	ctx.AfterTicks(35+ctx.Rand().IntN(10), func(ctx *actors.Context) {
		_ = ctx.Travel("field", &scramble.Gossip{Word: m.State.Trail}) // The test counts the arrivals.
	})
}

func (m *mode) PostLogin(ctx *actors.Context, p actors.Player) {
	if m.State.Trail = stir(m.State.Trail, p.ID, uint64(p.Controller), enter(ctx)); m.Args.GetWord() != 0 {
		m.did.arrivals.Add(1)
	}
}

func sow(ctx *actors.Context) {
	for i := range 12 {
		scramble.SpawnForager(ctx, nil, scatter(ctx), actors.Keyed(fmt.Sprint(i)))
	}
}

func (m *mode) Tick(ctx *actors.Context) {
	if len(scramble.NearbyForager(ctx, actors.Vec3{}, 1e6)) < 24 {
		scramble.SpawnForager(ctx, nil, scatter(ctx))
	}
	scramble.SpawnPrize(ctx, func(p *scramble.Prize) { p.Worth = 1 + ctx.Rand().Int64N(9) }, scatter(ctx))
}

func (m *mode) ReceiveGossip(ctx *actors.Context, g *scramble.Gossip) {
	m.State.Trail = stir(m.State.Trail, uint64(ctx.Sender()), g.Word)
}

type scrambleSeat struct{ scramble.SeatActor }

// Tick keeps the player in a pawn, which others may be after too. A bot also plays.
func (s *scrambleSeat) Tick(ctx *actors.Context) {
	near := scramble.NearbyForager(ctx, actors.Vec3{}, 1e6)
	p, _ := ctx.OwningPlayer()
	if random := ctx.Rand(); ctx.IsBot() {
		play(ctx, p.Pawn, random.Uint64(), &scramble.Steer{X: random.Int32N(3) - 1, Y: random.Int32N(3) - 1})
	}
	if ctx.IsServer() && p.Pawn == 0 && len(near) > 0 {
		_ = ctx.Possess(ctx.Self(), near[ctx.Rand().IntN(min(len(near), 2))].Ref) // Losing the race is part of the game.
	}
}

// play makes a player's call and gives its input. Both may come too late for
// their actor, which is the same in every run.
func play(ctx *actors.Context, pawn actors.Ref, word uint64, steer *scramble.Steer) {
	if near := scramble.NearbyForager(ctx, actors.Vec3{}, 1e6); len(near) > 0 {
		_ = near[0].Poke(ctx, &scramble.Gossip{Word: word})
	}
	if pawn, ok := scramble.AsForager(ctx, pawn); ok {
		_ = pawn.SendInput(ctx, steer)
	}
}

type forager struct {
	scramble.ForagerActor
	did *doings
}

func (f *forager) note(words ...uint64) { f.State.Trail = stir(f.State.Trail, words...) }

func (f *forager) Tick(ctx *actors.Context) {
	random := ctx.Rand()
	if !ctx.IsServer() {
		return
	}
	if random.IntN(4) == 0 {
		runtime.Gosched() // Lets other actors overtake this one, where they can.
	}
	ctx.SetPosition(ctx.Position().Add(actors.Vec3{X: random.NormFloat64(), Y: random.NormFloat64()}))
	if prizes := scramble.NearbyPrize(ctx, ctx.Position(), 15); len(prizes) > 0 {
		f.claim(ctx, prizes[0])
	}
	if near := scramble.NearbyForager(ctx, ctx.Position(), 20); len(near) > 0 {
		ctx.Send(near[random.IntN(len(near))].Ref, &scramble.Gossip{Word: f.State.Trail})
	}
	switch random.IntN(50) {
	case 0:
		f.did.chicks.Add(1)
		f.note(uint64(scramble.SpawnForager(ctx, nil, scatter(ctx)).Ref))
	case 1, 2:
		_ = ctx.Destroy(ctx.Self()) // The server may.
	case 3:
		ctx.AfterTicks(1+random.IntN(5), func(ctx *actors.Context) { f.note(ctx.Tick()) })
	}
}

func (f *forager) PostTick(ctx *actors.Context) {
	if ctx.IsServer() && ctx.Rand().IntN(40) == 0 {
		f.did.postTicks.Add(1)
		f.note(uint64(scramble.SpawnPrize(ctx, nil, scatter(ctx)).Ref))
		ctx.Send(ctx.GameMode(), &scramble.Gossip{Word: f.State.Trail})
	}
}

func (f *forager) claim(ctx *actors.Context, prize scramble.PrizeRef) {
	ctx.Watch(prize.Ref, func(*actors.Context, actors.Reason) { f.note(uint64(prize.Ref)) })
	prize.AskClaim(ctx, &scramble.Claim{}, func(ctx *actors.Context, award *scramble.Award, err error) {
		if f.note(uint64(award.GetWorth())); err != nil || award.Worth == 0 {
			f.did.lost.Add(1)
			return
		}
		f.did.won.Add(1)
		f.State.Score += award.Worth
		ctx.Send(ctx.GameMode(), &scramble.Gossip{Word: f.State.Trail})
		f.note(uint64(scramble.SpawnPrize(ctx, nil, scatter(ctx)).Ref))
	})
}

func (f *forager) ReceiveGossip(ctx *actors.Context, g *scramble.Gossip) {
	if f.note(uint64(ctx.Sender()), g.Word); ctx.Rand().IntN(3) == 0 {
		ctx.Send(ctx.Sender(), &scramble.Gossip{Word: f.State.Trail})
	}
}

func (f *forager) Undelivered(_ *actors.Context, to actors.Ref, _ actors.Message, _ actors.Reason) {
	f.did.returned.Add(1)
	f.note(uint64(to))
}

func (f *forager) OnRepTrail(ctx *actors.Context, old uint64) {
	if ctx.IsServer() && old%8 == 0 {
		ctx.Send(ctx.GameMode(), &scramble.Gossip{Word: old})
	}
}

func (f *forager) OnPoke(ctx *actors.Context, g *scramble.Gossip) {
	who, _ := ctx.Caller()
	if who.Bot {
		f.did.botPokes.Add(1)
	} else {
		f.did.pokes.Add(1)
	}
	f.note(who.ID, g.Word)
}

func (f *forager) OnInput(ctx *actors.Context, in *scramble.Steer) {
	f.did.inputs.Add(1)
	ctx.SetPosition(ctx.Position().Add(actors.Vec3{X: float64(in.X), Y: float64(in.Y)}))
}

type prize struct{ scramble.PrizeActor }

func (p *prize) AnswerClaim(ctx *actors.Context, _ *scramble.Claim, reply actors.Reply[*scramble.Award]) {
	award := &scramble.Award{}
	if p.State.Trail = enter(ctx); p.State.Winner == nil {
		p.State.Winner, award.Worth = ctx.Sender().Proto(), p.State.Worth
		ctx.AfterTicks(1, func(ctx *actors.Context) { _ = ctx.Destroy(ctx.Self()) }) // The server may.
	}
	_ = reply.Send(ctx, award) // It is the first answer.
}

func (p *prize) PostTick(ctx *actors.Context) {
	if ctx.IsServer() && p.State.Winner != nil {
		p.State.Trail = enter(ctx)
	}
}

// hashFrame hashes the ledger, the players, and the id and state of every actor.
func hashFrame(m *worldtest.Match) uint64 {
	h := fnv.New64a()
	m.Do(func(ctx *actors.Context) {
		l := actors.ServiceOf[*ledger](ctx)
		h.Write(fmt.Append(nil, l.trail, ctx.Players(), ctx.LoadingPlayers()))
		all := append(ctx.Nearby(actors.Vec3{}, 1e6), ctx.GameMode())
		slices.Sort(all)
		for _, id := range all {
			view, _ := ctx.Read(id)
			line := fmt.Append(nil, view)
			if f, ok := scramble.AsForager(ctx, id); ok {
				v, _ := f.Read(ctx)
				line = fmt.Append(line, v.GetTrail(), v.GetScore())
			} else if p, ok := scramble.AsPrize(ctx, id); ok {
				v, _ := p.Read(ctx)
				line = fmt.Append(line, v.GetWorth(), v.GetWinner().GetId(), v.GetTrail())
			} else if mode, ok := scramble.AsMode(ctx, id); ok {
				v, _ := mode.Read(ctx)
				line = fmt.Append(line, v.GetTrail())
			}
			h.Write(line)
		}
	})
	return h.Sum64()
}

// playScramble returns a hash of each frame. Only the world's seed varies: the
// links and what the clients try are always the same.
func playScramble(t *testing.T, seed byte, scheduler world.Scheduler) (frames []uint64) {
	did := &doings{}
	game, err := actors.NewGame(
		actors.Uses[*ledger](scramble.ModeClass(func() *mode { return &mode{did: did} })), scramble.SeatClass(actors.New[scrambleSeat]),
		actors.Uses[*ledger](scramble.PrizeClass(actors.New[prize])), scramble.ForagerClass(func() *forager { return &forager{did: did} }),
	)
	require.NoError(t, err)
	game, err = game.With(actors.Level{Name: "field", Place: sow})
	require.NoError(t, err)
	services := []actors.Service{actors.Mutable(func() *ledger { return &ledger{did: did} })}
	m := worldtest.New(t, worldtest.Config{World: world.Config{Game: game, Services: services, Seed: []byte{seed}, Scheduler: scheduler}, Logger: zap.NewNop()})
	link := emulate.Conditions{Loss: 0.1, Duplicate: 0.1, Reorder: 0.1, Delay: 40 * time.Millisecond}
	var clients []*worldtest.Client
	for i := range 5 {
		clients = append(clients, m.Connect(fmt.Sprint("client", i), client.Config{Network: emulate.Config{Up: link, Down: link}}))
	}
	whim := rand.New(rand.NewPCG(1, 2))
	for range 120 {
		for _, c := range clients {
			word, steer := whim.Uint64(), &scramble.Steer{X: whim.Int32N(3) - 1, Y: whim.Int32N(3) - 1}
			c.Do(func(ctx *actors.Context) { play(ctx, c.Player().Pawn, word, steer) })
		}
		m.Tick(1)
		frames = append(frames, hashFrame(m))
	}
	for name, n := range map[string]*atomic.Int64{
		"races won": &did.won, "races lost": &did.lost, "calls": &did.pokes, "inputs": &did.inputs, "returned messages": &did.returned, "spawns": &did.chicks,
		"calls by bots": &did.botPokes, "uses of the service": &did.entries, "PostTicks": &did.postTicks, "arrivals by travel": &did.arrivals,
	} {
		require.Greater(t, n.Load(), int64(10), "the game had too few %s to prove anything", name)
	}
	return frames
}

func TestASeedGivesTheSameFramesOnAnySchedulerAndCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	want := playScramble(t, 1, world.Batched)
	for _, cores := range []int{1, 4} {
		runtime.GOMAXPROCS(cores)
		for _, scheduler := range []world.Scheduler{world.Batched, world.Parallel} {
			for i, frame := range playScramble(t, 1, scheduler) {
				require.Equal(t, want[i], frame, "tick %d differs with scheduler %d on %d cores", i+1, scheduler, cores)
			}
		}
	}
}

func TestAnotherSeedGivesOtherFrames(t *testing.T) {
	one, other := playScramble(t, 1, world.Batched), playScramble(t, 2, world.Batched)
	for i := range one {
		assert.NotEqual(t, one[i], other[i], "tick %d", i+1)
	}
}
