package main

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/internal/conformance/conformancepb"
)

// workshop is a game on the schema of the golden packets. While it churns, its
// actors keep changing in every way that replicates.
type workshop struct {
	churning bool
	// heard holds the arguments of the reliable calls that clients have made.
	heard []string
}

func (w *workshop) game() (*actors.Game, error) {
	return actors.NewGame(
		pb.WalkerClass(func() *walker { return &walker{workshop: w} }),
		pb.CrateClass(func() *crate { return &crate{workshop: w} }),
		pb.RunnerClass(func() *runner { return &runner{workshop: w} }),
		pb.LampClass(actors.New[pb.LampComponent]), pb.DartClass(actors.New[pb.DartActor]), pb.ExtraClass(actors.New[pb.ExtraActor]),
		pb.BoardClass(actors.New[pb.BoardActor]), pb.CardClass(actors.New[pb.CardActor]),
		actors.Level{Name: "yard", Place: func(ctx *actors.Context) { pb.SpawnDart(ctx, nil, actors.Keyed("north")) }},
		actors.Level{Name: "hall"},
	)
}

// act spawns an actor, which the player N possesses if there is one, or steers the game.
func (w *workshop) act(ctx *actors.Context, r *request) (any, error) {
	var ref actors.Ref
	switch r.Op {
	case "churn":
		w.churning = r.N != 0
		return nil, nil
	case "heard":
		return w.heard, nil
	case "say":
		for i := range r.N {
			if err := (pb.WalkerRef{Ref: ctx.Self()}).Say(ctx, &pb.Text{Text: fmt.Sprint(r.Name, i)}); err != nil {
				return nil, err
			}
		}
		return nil, nil
	case "disarm":
		self, _ := actors.Behaviour[*runner](ctx)
		self.State.Darts = 0
		return nil, nil
	case "crate":
		ref = pb.SpawnCrate(ctx, nil).Ref
	case "extra":
		ref = pb.SpawnExtra(ctx, nil).Ref
	case "walker":
		ref = pb.SpawnWalker(ctx, nil).Ref
	case "runner":
		ref = pb.SpawnRunner(ctx, nil).Ref
	default:
		return nil, fmt.Errorf("no operation is called %q", r.Op)
	}
	if p, ok := ctx.Player(actors.PlayerID(r.N)); ok {
		return ref, ctx.Possess(p.Controller, ref)
	}
	return ref, nil
}

// The behaviours ignore their errors, which are counted as drops and which the tests would notice.

type walker struct {
	pb.WalkerActor
	workshop *workshop
	said     int
}

func (w *walker) OnOrder(_ *actors.Context, m *pb.Text) {
	w.workshop.heard = append(w.workshop.heard, m.Text)
}

func (w *walker) OnWave(*actors.Context, *pb.Text) {}

func (w *walker) OnInput(ctx *actors.Context, in *pb.Point) {
	ctx.SetPosition(ctx.Position().Add(actors.Vec3{X: in.X, Y: in.Y}))
}

func (w *walker) OnEcho(ctx *actors.Context, m *pb.Text, reply actors.Reply[*pb.Text]) {
	switch m.Text {
	case "":
		_ = reply.Fail(ctx, errors.New("say something"))
	case "hush":
	default:
		_ = reply.Send(ctx, m)
	}
}

func (w *walker) Tick(ctx *actors.Context) {
	if !w.workshop.churning {
		return
	}
	random, s := ctx.Rand(), &w.State
	ctx.SetPosition(actors.Vec3{X: 10 * math.Sin(float64(ctx.Tick()+uint64(ctx.Self()))/20), Y: random.Float64()})
	lamp := pb.LampOf(ctx, random.Uint32N(3))
	switch players := ctx.Players(); random.IntN(12) {
	case 0:
		s.Health, s.Ammo = random.Int32(), s.Ammo+1
	case 1:
		s.Log = s.Log[len(s.Log)/8:] + strings.Repeat(fmt.Sprint(ctx.Tick(), "é "), random.IntN(80))
	case 2:
		w.said++
		_ = w.Say(ctx, &pb.Text{Text: fmt.Sprint(w.said)})
	case 3:
		_, _ = pb.AddLamp(ctx, random.Uint32N(3), func(l *pb.Lamp) { l.Batch = 7 })
	case 4:
		if lamp != nil {
			_ = lamp.Remove(ctx)
		}
	case 5:
		if lamp != nil {
			lamp.State.Level, lamp.State.Label = -random.Int32(), fmt.Sprint(ctx.Tick())
		}
	case 6:
		if pick := random.IntN(len(players) + 1); pick < len(players) {
			_ = ctx.SetOwner(players[pick].Controller)
		} else {
			_ = ctx.SetOwner(0)
		}
	case 7:
		dart := pb.SpawnDart(ctx, nil, actors.AttachedTo(ctx.Self())).Ref
		ctx.AfterTicks(random.IntN(40), func(ctx *actors.Context) { _ = ctx.Destroy(dart) })
	case 8:
		ctx.SetRotation(actors.Rotation{Yaw: 720*random.Float64() - 360, Pitch: 90 * random.Float64()})
	}
}

type crate struct {
	pb.CrateActor
	workshop *workshop
}

func (c *crate) Tick(ctx *actors.Context) {
	if !c.workshop.churning {
		return
	}
	random, s := ctx.Rand(), &c.State
	n := random.Uint64() >> random.IntN(64) * (random.Uint64N(2)*2 - 1)
	switch random.IntN(5) {
	case 0:
		s.I32, s.I64, s.U32, s.U64, s.S32, s.S64 = int32(n), int64(n), uint32(n), n, int32(n), int64(n)
		s.F32, s.F64, s.Sf32, s.Sf64, s.Flag, s.Colour = uint32(n), n, int32(n), int64(n), n%2 == 0, pb.Colour(n%3)
	case 1:
		v := 1000 * random.NormFloat64()
		s.Single, s.Exact, s.Stepped, s.Angle, s.Point = float32(v), v, v, float32(v), &pb.Point{X: v}
	case 2:
		s.Counts = map[string]int32{"": 0, "\uff5e": int32(n), "\U0001f3ad": 1, "__proto__": 2, fmt.Sprint(n): 3}
		s.Text, s.Data, s.List = fmt.Sprint("\ufeff", n), []byte{byte(n), 0}, append(s.List[len(s.List)/16:], int32(n))
	case 3:
		s.Maybe, s.Choice, s.Ref = proto.Int32(int32(n%2)), &pb.Crate_Left{Left: int32(n % 2)}, ctx.Self().Proto()
		_ = c.SetCustomReplicates(ctx, n%2 == 0)
	case 4:
		s.Maybe, s.Choice, s.Ref, s.Point, s.Custom = nil, &pb.Crate_Right{Right: "r"}, nil, nil, int32(n)
	}
}

type runner struct {
	pb.RunnerActor
	workshop *workshop
}

func (r *runner) OnAim(_ *actors.Context, m *pb.Text) {
	r.workshop.heard = append(r.workshop.heard, m.Text)
}

func (r *runner) OnCheer(ctx *actors.Context, m *pb.Text) {
	caller, _ := ctx.Caller()
	r.workshop.heard = append(r.workshop.heard, caller.Name+": "+m.Text)
}

func (r *runner) Step(ctx *actors.Context, in *pb.Stride) {
	ctx.SetPosition(ctx.Position().Add(actors.Vec3{X: float64(in.Metres)}))
	if in.Throw && r.State.Darts > 0 {
		r.State.Darts--
		pb.SpawnDart(ctx, nil, actors.At(ctx.Position()))
		_, _ = r.Aim(ctx, &pb.Text{Text: "high"}), r.Grunt(ctx, &pb.Text{Text: "hup"})
	}
}
