package arena

import (
	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

const rifleRange, rifleDamage = 25.0, 25

// shoot is the part of a step that fires the rifle. Both sides find the same target,
// the client to draw the tracer at once, and the server to deal the damage.
func (h *hero) shoot(ctx *actors.Context) {
	if ctx.IsReplaying() {
		return
	}
	from, aim := ctx.Position(), forward(ctx.Rotation())
	distance := mapOf(ctx).clearFor(from, aim, rifleRange)
	var target actors.Ref
	// The player aimed at where its screen had the others, a round trip and more ago.
	ctx.AsSeen(func(ctx *actors.Context) { target, distance = firstHit(ctx, h.State.Team, from, aim, distance) })
	if target != 0 && ctx.IsServer() {
		strike(ctx, target, &pb.Damage{Amount: rifleDamage, Player: h.State.Player, Team: h.State.Team, From: toVec2(from)})
	}
	// The shooter's client runs this call from its own step, and skips the server's.
	_ = h.Tracer(ctx, &pb.Trace{From: toVec2(from), To: toVec2(from.Add(aim.Scale(distance)))})
}

func (h *hero) OnTracer(ctx *actors.Context, trace *pb.Trace) { h.observer.Tracer(ctx, trace) }

// firstHit returns the first enemy along a line of some length, or zero, and how
// far along it is. Shots pass through team mates.
func firstHit(ctx *actors.Context, team pb.Team, from, aim actors.Vec3, length float64) (target actors.Ref, distance float64) {
	for _, enemy := range enemiesNear(ctx, team, from, length+heroRadius) {
		offset := enemy.Position.Sub(from)
		if along := offset.Dot(aim); along >= 0 && along <= length && offset.Distance(aim.Scale(along)) <= heroRadius {
			target, length = enemy.Ref, along
		}
	}
	return target, length
}
