package dungeon

import (
	"time"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/dungeon/dungeonpb"
)

const (
	monsterSpeed = 2
	monsterSight = 8
	biteDamage   = 10
	biteRest     = time.Second
)

type monster struct {
	pb.MonsterActor
	restsUntil uint64
}

// BeginPlay leaves the hunt to the server. Clients only show it.
func (m *monster) BeginPlay(ctx *actors.Context) { ctx.SetTicking(ctx.IsServer()) }

func (m *monster) Tick(ctx *actors.Context) {
	heroes := pb.NearbyHero(ctx, ctx.Position(), monsterSight)
	if len(heroes) == 0 || ctx.Tick() < m.restsUntil {
		return
	}
	prey, _ := heroes[0].Read(ctx)
	here, there := tileAt(ctx.Position()), tileAt(prey.Position)
	if here == there {
		ctx.Send(prey.Ref, &pb.Bite{Damage: biteDamage})
		m.restsUntil = ctx.Tick() + ctx.Ticks(biteRest)
	} else if next, ok := actors.ServiceOf[*pathfinder](ctx).next(here, there); ok {
		ctx.SetPosition(ctx.Position().Towards(next.centre(), monsterSpeed*ctx.DeltaTime()))
	}
}
