package arena

import (
	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

const (
	rocketSpeed, rocketDamage = 20.0, 60
	blastRadius               = 3.0
	// standOff is how far before what it meets a rocket bursts, so that a wall shields only its far side.
	standOff = 0.05
)

// launch is the part of a step that fires the launcher. A spawn in a step is predicted:
// the client flies a stand-in at once, which the server's rocket replaces when it arrives.
func (h *hero) launch(ctx *actors.Context) {
	sign := func(r *pb.Rocket) { r.Player, r.Team = h.State.Player, h.State.Team }
	pb.SpawnRocket(ctx, sign, actors.At(ctx.Position()), actors.Facing(ctx.Rotation()))
}

// rocket always ends, because walls enclose the map.
type rocket struct {
	pb.RocketActor
	observer Observer
}

// BeginPlay lets the server's rocket and the stand-in fly. Other copies are interpolated.
func (r *rocket) BeginPlay(ctx *actors.Context) { ctx.SetTicking(ctx.HasAuthority()) }

func (r *rocket) Tick(ctx *actors.Context) {
	from, aim, stride := ctx.Position(), forward(ctx.Rotation()), rocketSpeed*ctx.DeltaTime()
	distance := mapOf(ctx).clearFor(from, aim, stride)
	if ctx.IsServer() { // A client has the enemies where they were a while ago.
		_, distance = firstHit(ctx, r.State.Team, from, aim, distance)
	}
	if distance == stride {
		ctx.SetPosition(from.Add(aim.Scale(stride)))
		return
	}
	ctx.SetPosition(from.Add(aim.Scale(distance - standOff)))
	if ctx.IsServer() {
		r.burst(ctx)
	}
	_ = ctx.Destroy(ctx.Self())
}

func (r *rocket) burst(ctx *actors.Context) {
	at := ctx.Position()
	damage := &pb.Damage{Amount: rocketDamage, Player: r.State.Player, Team: r.State.Team, Weapon: pb.Weapon_LAUNCHER, From: toVec2(at)}
	for _, enemy := range enemiesNear(ctx, r.State.Team, at, blastRadius) {
		if mapOf(ctx).inSight(at, enemy.Position) {
			strike(ctx, enemy.Ref, damage)
		}
	}
	_ = r.Explode(ctx, toVec2(at))
}

func (r *rocket) OnExplode(ctx *actors.Context, at *pb.Vec2) { r.observer.Blast(ctx, at) }
