package dungeon

import (
	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/dungeon/dungeonpb"
)

type door struct{ pb.DoorActor }

func (d *door) OnOpen(ctx *actors.Context) {
	d.State.Open = true
	actors.ServiceOf[*pathfinder](ctx).open(tileAt(ctx.Position()))
}

type chest struct{ pb.ChestActor }

// OnLoot needs no lock against a second looter, as an actor's calls run one at a time.
func (c *chest) OnLoot(ctx *actors.Context) {
	if c.State.Looted {
		ctx.Refuse("the chest is empty")
		return
	}
	player, _ := ctx.Caller()
	c.State.Looted, c.State.Looter = true, player.Name
	actors.ServiceOf[*ledger](ctx).give(player.Name, c.Args.Items)
	ctx.Send(player.PlayerState, &pb.Recount{})
}
