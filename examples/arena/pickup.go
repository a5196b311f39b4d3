package arena

import (
	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

// pickup has no Tick, so it costs nothing until it is claimed.
type pickup struct {
	pb.PickupActor
	restock actors.Timer
}

// OnClaim takes claims one at a time, so only one hero wins even if several
// arrive in the same tick. The others get an empty prize.
func (p *pickup) OnClaim(ctx *actors.Context, _ *pb.Claim, reply actors.Reply[*pb.Prize]) {
	if !p.State.Stocked {
		_ = reply.Send(ctx, &pb.Prize{})
		return
	}
	p.State.Stocked = false
	p.restock = ctx.After(ctx.Ticks(restockTime), func(*actors.Context) { p.State.Stocked = true })
	_ = reply.Send(ctx, p.State.Prize)
}

func (p *pickup) OnWhistle(ctx *actors.Context, _ *pb.Whistle) {
	p.State.Stocked = false
	ctx.Cancel(p.restock)
}
