package arena

import (
	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

// referee is the game mode. Every actor can find it, so news for the scoreboard
// goes through it.
type referee struct {
	pb.RefereeActor
	scoreboard pb.ScoreboardRef
	pickups    []pb.PickupRef
	over       bool
}

func (r *referee) BeginPlay(ctx *actors.Context) {
	r.scoreboard = pb.SpawnScoreboard(ctx, nil)
	for i := range pickupCount {
		prize := &pb.Prize{Ammo: fullAmmo / 2}
		if i%2 == 1 {
			prize = &pb.Prize{Health: fullHealth / 2}
		}
		stock := func(p *pb.Pickup) { p.Prize = prize }
		r.pickups = append(r.pickups, pb.SpawnPickup(ctx, stock, actors.At(randomPoint(ctx, mapReach))))
	}
}

func (r *referee) OnEntry(ctx *actors.Context, entry *pb.Entry) {
	ctx.Send(r.scoreboard.Ref, entry)
	if r.over {
		ctx.Send(ctx.Sender(), &pb.Whistle{})
	}
}

func (r *referee) OnDeath(ctx *actors.Context, death *pb.Death) {
	ctx.Send(r.scoreboard.Ref, death)
}

func (r *referee) OnWhistle(ctx *actors.Context, whistle *pb.Whistle) {
	r.over = true
	for _, player := range ctx.Players() {
		ctx.Send(player.Controller, whistle)
	}
	for _, pickup := range r.pickups {
		ctx.Send(pickup.Ref, whistle)
	}
}
