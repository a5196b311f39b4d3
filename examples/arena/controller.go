package arena

import (
	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

// controller keeps one hero for the player's whole stay. Respawning moves that
// hero and does not replace it, so a call on its way never loses its target.
type controller struct {
	pb.ControllerActor
	hero    pb.HeroRef
	respawn actors.Timer
	over    bool
}

func (c *controller) BeginPlay(ctx *actors.Context) {
	c.hero = pb.SpawnHero(ctx, nil, actors.At(randomPoint(ctx, spawnReach)))
	_ = ctx.Possess(ctx.Self(), c.hero.Ref) // Troupe logs whatever fails.
	ctx.Send(ctx.GameMode(), &pb.Entry{Player: playerOf(ctx)})
}

func (c *controller) OnDeath(ctx *actors.Context, death *pb.Death) {
	ctx.Send(ctx.GameMode(), death)
	if c.over {
		return
	}
	c.respawn = ctx.After(ctx.Ticks(respawnTime), func(ctx *actors.Context) {
		ctx.Send(c.hero.Ref, &pb.Respawn{At: toVec2(randomPoint(ctx, spawnReach))})
	})
}

func (c *controller) OnWhistle(ctx *actors.Context, whistle *pb.Whistle) {
	c.over = true
	ctx.Cancel(c.respawn)
	ctx.Send(c.hero.Ref, whistle)
}

// EndPlay takes the hero along when the player leaves.
func (c *controller) EndPlay(ctx *actors.Context, _ actors.Reason) {
	if ctx.Exists(c.hero.Ref) {
		_ = ctx.Destroy(c.hero.Ref)
	}
}

// playerOf returns the id of the player who owns the running actor, or 0.
func playerOf(ctx *actors.Context) uint64 {
	player, _ := ctx.OwningPlayer()
	return uint64(player.ID)
}
