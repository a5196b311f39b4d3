package arena

import (
	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

// aimAhead is for how many seconds of a target's movement the autopilot allows,
// since it sees the past and its shot lands in the future.
const aimAhead = 0.15

// Autopilot returns a scripted player for one client. It roams the map, turns
// aside for pickups, and shoots at the nearest hero. It knows only what its
// client has been sent.
func Autopilot() Pilot {
	var waypoint actors.Vec3
	return func(ctx *actors.Context) Controls {
		here := ctx.Position()
		if waypoint == (actors.Vec3{}) || waypoint.Sub(here).Length() < pickupReach {
			waypoint = randomPoint(ctx, mapReach)
		}
		goal := waypoint
		for _, pickup := range pb.NearbyPickup(ctx, here, 5*pickupReach) {
			if view, _ := pickup.Read(ctx); view.GetStocked() {
				goal = view.Position
				break
			}
		}
		return Controls{Move: unit(goal.Sub(here)), Aim: aimAtNearest(ctx)}
	}
}

func aimAtNearest(ctx *actors.Context) actors.Vec3 {
	for _, other := range pb.NearbyHero(ctx, ctx.Position(), weaponRange) {
		if view, _ := other.Read(ctx); other.Ref != ctx.Self() && inPlay(view) {
			drift := view.Velocity.Sub(ctx.Velocity()).Scale(aimAhead)
			return view.Position.Add(drift).Sub(ctx.Position())
		}
	}
	return actors.Vec3{}
}
