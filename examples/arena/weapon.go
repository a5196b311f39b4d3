package arena

import (
	"fmt"
	"math"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

type weapon struct {
	pb.WeaponComponent
	observer Observer
	// readyAt is the tick at which the cooldown ends.
	readyAt uint64
}

// ValidateFire disconnects a client for what no honest one sends.
func (w *weapon) ValidateFire(_ *actors.Context, shot *pb.Shot) error {
	if length := toVec3(shot.Aim).Length(); math.Abs(length-1) > 0.01 {
		return fmt.Errorf("the aim has length %g; make it 1", length)
	}
	return nil
}

// OnFire merely ignores a shot that is too early or too late, since a slow
// network does that to honest players.
func (w *weapon) OnFire(ctx *actors.Context, shot *pb.Shot) {
	w.observer.Shot(ctx, shot)
	holder, _ := actors.Behaviour[*hero](ctx)
	if !inPlay(&holder.State) || w.State.Ammo == 0 || ctx.Tick() < w.readyAt {
		return
	}
	w.State.Ammo--
	w.readyAt = ctx.Tick() + uint64(ctx.Ticks(cooldown))

	from, aim := ctx.Position(), unit(toVec3(shot.Aim))
	target, distance := firstHit(ctx, from, aim)
	if target != 0 {
		ctx.Send(target, &pb.Damage{Amount: shotDamage, Shooter: playerOf(ctx), From: toVec2(from)})
	}
	_ = w.Tracer(ctx, &pb.Trace{From: toVec2(from), To: toVec2(from.Add(aim.Scale(distance)))})
}

// firstHit returns the nearest other hero in the line of fire, or zero, and how
// far the shot flies.
func firstHit(ctx *actors.Context, from, aim actors.Vec3) (target actors.Ref, distance float64) {
	for _, other := range pb.NearbyHero(ctx, from, weaponRange) {
		view, _ := other.Read(ctx)
		offset := view.Position.Sub(from)
		along := offset.Dot(aim)
		if other.Ref != ctx.Self() && inPlay(view) && along >= 0 && offset.Sub(aim.Scale(along)).Length() <= heroRadius {
			return other.Ref, along
		}
	}
	return 0, weaponRange
}
