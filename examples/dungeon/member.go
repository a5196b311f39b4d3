package dungeon

import (
	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/dungeon/dungeonpb"
	"github.com/troupe-net/troupe/proto/troupepb"
)

type member struct{ pb.MemberActor }

// BeginPlay joins the team that the game mode chose.
func (m *member) BeginPlay(ctx *actors.Context) {
	if player, ok := ctx.OwningPlayer(); ok && ctx.IsServer() {
		m.State.Team = m.Args.GetTeam()
		_ = ctx.SetGroups(player.ID, m.State.Team)
	}
}

// OnMark hides the whole marker from the other team. A hidden property would still give its position away.
func (m *member) OnMark(ctx *actors.Context, at *troupepb.Vec3) {
	pb.SpawnMarker(ctx, nil, actors.At(actors.Vec3Of(at)), actors.WithAudience(actors.ToGroups(m.State.Team)))
}

// OnPropose opens a trade. Both parties learn of it when the actor arrives.
func (m *member) OnPropose(ctx *actors.Context, with *pb.Partner) {
	me, _ := ctx.OwningPlayer()
	if partner, _ := ctx.Player(with.Player); partner.PlayerState == 0 || partner.ID == me.ID {
		ctx.Refuse("there is no such partner")
		return
	}
	seat := func(t *pb.Trade) { t.Sides = []*pb.Side{{Player: me.ID}, {Player: with.Player}} }
	pb.SpawnTrade(ctx, seat, actors.WithAudience(actors.ToPlayers(me.ID, with.Player)))
}
