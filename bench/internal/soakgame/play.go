package soakgame

import (
	"math"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/bench/internal/soakgame/soakpb"
	"github.com/troupe-net/troupe/world/gameplay"
)

const (
	// The ticks from one throw, and from one echo, to the next, and those that a dart flies.
	throwTicks, echoTicks, dartTicks = 20, 25, 10
	// reach is how near a dart must land, in metres.
	reach = 4
	// fatalWounds is how many stings end a runner.
	fatalWounds = 3
	// longestNote takes three packets.
	longestNote = 2500
)

type stick struct{ pb.StickActor }

// BeginPlay leaves what the match must forget when the player goes: a group, a
// watch on an actor that outlives it, and a timer that is never due.
func (*stick) BeginPlay(ctx *actors.Context) {
	if player, ok := ctx.OwningPlayer(); ok && ctx.IsServer() {
		_ = ctx.SetGroups(player.ID, player.ID)
		ctx.Watch(ctx.GameInstance(), func(*actors.Context, actors.Reason) {})
		ctx.AfterTicks(math.MaxInt32, func(*actors.Context) {})
	}
}

// Tick runs in circles, throws darts and makes calls, for a client and a bot alike.
func (s *stick) Tick(ctx *actors.Context) {
	player, _ := ctx.OwningPlayer()
	if !ctx.IsLocallyControlled() || player.Pawn == 0 {
		return
	}
	beat := ctx.Tick() + uint64(ctx.Self())
	y, x := math.Sincos(float64(beat) / 20)
	_ = pb.RunnerRef{Ref: player.Pawn}.SendInput(ctx, &pb.Stride{X: x, Y: y, Throw: beat%throwTicks == 0})
	if beat%echoTicks == 0 {
		s.Echo(ctx, &pb.Note{Text: make([]byte, ctx.Rand().IntN(longestNote))}, func(*actors.Context, *pb.Note, error) {})
	}
}

func (*stick) OnEcho(ctx *actors.Context, note *pb.Note, reply actors.Reply[*pb.Note]) {
	_ = reply.Send(ctx, note)
}

type runner struct {
	pb.RunnerActor
	body gameplay.Character
}

func (r *runner) Step(ctx *actors.Context, input *pb.Stride) {
	if r.body.Move(ctx, actors.Vec3{X: input.X, Y: input.Y}, false); !input.Throw {
		return
	}
	r.State.Darts++
	pb.SpawnDart(ctx, nil, actors.At(ctx.Position()))
	_ = r.Shout(ctx)
	ctx.AsSeen(func(ctx *actors.Context) {
		for _, other := range pb.NearbyRunner(ctx, ctx.Position(), reach) {
			if ctx.IsServer() && other.Ref != ctx.Self() {
				ctx.Send(other.Ref, &pb.Sting{})
			}
		}
	})
}

func (r *runner) ReceiveSting(ctx *actors.Context, _ *pb.Sting) {
	if r.State.Wounds = append(r.State.Wounds, ctx.Tick()); len(r.State.Wounds) >= fatalWounds {
		_ = ctx.Destroy(ctx.Self())
	}
}

func (*runner) ReceiveCrash(*actors.Context, *pb.Crash) { panic(Panic) }

type dart struct{ pb.DartActor }

func (*dart) BeginPlay(ctx *actors.Context) {
	if !ctx.IsServer() {
		return
	}
	ctx.AfterTicks(dartTicks, func(ctx *actors.Context) {
		for _, hit := range pb.NearbyCrate(ctx, ctx.Position(), reach) {
			ctx.Send(hit.Ref, &pb.Sting{})
		}
		_ = ctx.Destroy(ctx.Self())
	})
}

func (*dart) Tick(ctx *actors.Context) {
	if ctx.HasAuthority() {
		ctx.SetPosition(ctx.Position().Add(actors.Vec3{X: 0.5}))
	}
}

type crate struct{ pb.CrateActor }

func (*crate) ReceiveSting(ctx *actors.Context, _ *pb.Sting) { _ = ctx.Destroy(ctx.Self()) }
