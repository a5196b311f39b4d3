// Package soakgame is the game of the soak test. It uses much of the runtime in
// a small way, and holds nothing that grows, so any growth is the runtime's.
package soakgame

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/bench/internal/soakgame/soakpb"
	"github.com/troupe-net/troupe/world/gameplay"
)

// Panic is the value of every panic that the game means.
const Panic = "a panic that the soak test planned"

const (
	crates = 4
	// botTicks is for how long a bot stays, and saveTime how long a save takes.
	botTicks = 45
	saveTime = 20 * time.Millisecond
)

// Counts holds what has happened in all of a game's matches.
type Counts struct {
	Travels, Bots, Reconnects, Saves atomic.Int64
}

// New returns the game, for server and clients alike.
func New(counts *Counts) (*actors.Game, error) {
	game, err := actors.NewGame(
		gameplay.Defaults(),
		pb.StewardClass(func() *steward { return &steward{counts: counts} }),
		pb.UmpireClass(func() *umpire { return newUmpire(counts) }),
		pb.StickClass(actors.New[stick]),
		pb.RunnerClass(actors.New[runner]),
		pb.DartClass(actors.New[dart]),
		pb.CrateClass(actors.New[crate]),
		pb.SleeperClass(actors.New[sleeper]),
	)
	if err != nil {
		return nil, err
	}
	return game.With(actors.Level{Name: "east", Place: place}, actors.Level{Name: "west", Place: place})
}

func place(ctx *actors.Context) {
	for i := range crates {
		pb.SpawnCrate(ctx, nil, actors.At(somewhere(ctx)), actors.Keyed("crate-"+strconv.Itoa(i)))
	}
}

// somewhere returns a point on a field that is wider than anybody sees.
func somewhere(ctx *actors.Context) actors.Vec3 {
	return actors.Vec3{X: 40 * ctx.Rand().Float64(), Y: 10 * ctx.Rand().Float64()}
}

// The game ignores the errors of the Context's methods, which report their own faults.

type steward struct {
	pb.StewardActor
	counts *Counts
}

func (s *steward) BeginPlay(ctx *actors.Context) {
	if !ctx.IsServer() {
		return
	}
	if n := s.Args.GetEndAfter(); n > 0 {
		ctx.AfterTicks(int(n), func(ctx *actors.Context) { _ = ctx.EndMatch("time is up") })
	}
	if n := s.Args.GetPanicAfter(); n > 0 { // It repeats, in case the level is changing.
		ctx.EveryTicks(int(n), func(ctx *actors.Context) { ctx.Send(ctx.GameMode(), &pb.Crash{}) })
	}
	if n := s.Args.GetTravelAfter(); n > 0 {
		ctx.EveryTicks(int(n), s.travel)
	}
	if s.Args.GetBlocks() {
		pb.SpawnSleeper(ctx, nil)
	}
}

func (s *steward) travel(ctx *actors.Context) {
	next := "east"
	if ctx.Level() == next {
		next = "west"
	}
	for _, p := range ctx.Players() {
		_ = ctx.Carry(p.ID, &pb.Badge{})
	}
	if ctx.Travel(next, nil) == nil {
		s.counts.Travels.Add(1)
	}
}

func (s *steward) AnswerCensus(ctx *actors.Context, _ *pb.Census, reply actors.Reply[*pb.Count]) {
	count := &pb.Count{N: uint32(len(ctx.Players()))}
	_ = ctx.SetResult(count)
	_ = reply.Send(ctx, count)
}

func (s *steward) EndPlay(ctx *actors.Context, _ actors.Reason) {
	if !ctx.IsServer() {
		return
	}
	counts, fails := s.counts, s.Args.GetSaveFails()
	actors.Save(ctx, func(context.Context) error {
		if time.Sleep(saveTime); fails {
			return errors.New("the script has this save fail")
		}
		counts.Saves.Add(1)
		return nil
	})
}

type umpire struct {
	pb.UmpireActor
	gameplay.Mode
	counts *Counts
}

func newUmpire(counts *Counts) *umpire {
	return &umpire{counts: counts, Mode: gameplay.Mode{
		RespawnDelay: 200 * time.Millisecond,
		SpawnPawn: func(ctx *actors.Context, _ actors.Player, _ actors.Transform) actors.Ref {
			return pb.SpawnRunner(ctx, nil, actors.At(somewhere(ctx))).Ref
		},
	}}
}

func (u *umpire) BeginPlay(ctx *actors.Context) {
	u.replaceBot(ctx)
	ctx.EveryTicks(botTicks, u.replaceBot)
}

func (u *umpire) replaceBot(ctx *actors.Context) {
	for _, p := range ctx.Players() {
		if p.Bot {
			_ = ctx.Kick(p.ID, "its time is up")
		}
	}
	if _, err := ctx.AddBot("bot", &pb.Badge{}); err == nil {
		u.counts.Bots.Add(1)
	}
}

// PreLogin decides off the tick, as a game with a database does.
func (u *umpire) PreLogin(ctx *actors.Context, login actors.Login) error {
	badge, _ := login.JoinData.(*pb.Badge)
	decide := ctx.Defer()
	actors.Go(ctx, func(context.Context) (bool, error) { return badge.GetBanned(), nil }, func(ctx *actors.Context, banned bool, err error) {
		if banned {
			err = errors.New("the player is banned")
		}
		decide(ctx, err)
	})
	return nil
}

func (u *umpire) PostLogin(ctx *actors.Context, player actors.Player) {
	u.Mode.PostLogin(ctx, player)
	ctx.Watch(player.Controller, func(*actors.Context, actors.Reason) {})
}

func (u *umpire) ConnectionChanged(_ *actors.Context, player actors.Player) {
	if !player.Away {
		u.counts.Reconnects.Add(1)
	}
}

func (*umpire) ReceiveCrash(*actors.Context, *pb.Crash) { panic(Panic) }

type sleeper struct{ pb.SleeperActor }

// BeginPlay has the next tick block until the match has ended, which ends the context of slow work.
func (*sleeper) BeginPlay(ctx *actors.Context) {
	if !ctx.IsServer() {
		return
	}
	ended := make(chan struct{})
	actors.Go(ctx, func(match context.Context) (struct{}, error) {
		<-match.Done()
		close(ended)
		return struct{}{}, nil
	}, func(*actors.Context, struct{}, error) {})
	ctx.AfterTicks(1, func(*actors.Context) { <-ended })
}
