package dungeon

import (
	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/dungeon/dungeonpb"
	"github.com/troupe-net/troupe/world/gameplay"
)

// hero walks as the gameplay.Character in it does, which sits still on the cart.
type hero struct {
	pb.HeroActor
	gameplay.Character
}

func newHero() *hero { return &hero{Character: gameplay.Character{Speed: 4, Collider: walls{}}} }

// ReceiveBite hurts the hero. The mode respawns one that dies.
func (h *hero) ReceiveBite(ctx *actors.Context, bite *pb.Bite) {
	if h.State.Health -= bite.Damage; h.State.Health <= 0 {
		_ = ctx.Destroy(ctx.Self())
	}
}

// walls is the heroes' collider: the plan, and the doors that are shut.
type walls struct{}

// Sweep tries each axis by itself, so a hero slides along a wall. A step is far shorter than a tile.
func (walls) Sweep(ctx *actors.Context, from, to actors.Vec3) gameplay.Hit {
	end := actors.Vec3{X: from.X, Y: from.Y, Z: max(to.Z, 0)}
	if walkable(ctx, tileAt(actors.Vec3{X: to.X, Y: end.Y})) {
		end.X = to.X
	}
	if walkable(ctx, tileAt(actors.Vec3{X: end.X, Y: to.Y})) {
		end.Y = to.Y
	}
	return gameplay.Hit{End: end, Grounded: to.Z <= 0}
}

// walkable reads a door on either side, so only a hero that pushes against it as it opens is corrected.
func walkable(ctx *actors.Context, t tile) bool {
	if !t.is('D') {
		return !t.solid()
	}
	ref, _ := ctx.Placed(t.key())
	door, ok := pb.DoorRef{Ref: ref}.Read(ctx)
	return ok && door.GetOpen()
}
