package arena

import (
	"cmp"
	"fmt"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

// profile is the player state. It outlasts the player's heroes, and its Record outlasts the level.
type profile struct {
	pb.ProfileActor
	observer Observer
}

func (p *profile) BeginPlay(ctx *actors.Context) {
	if !ctx.IsServer() {
		return
	}
	player, _ := ctx.OwningPlayer()
	// A person's Name is an account's id, which is none of the others' business. That
	// is also why the class does without the component Identity, which would show it.
	nickname := fmt.Sprint("Player ", player.ID)
	if player.Bot {
		nickname = player.Name
	}
	p.State.Player, p.State.Bot = player.ID, player.Bot
	p.State.Nickname, p.State.Total = cmp.Or(p.Args.GetNickname(), nickname), p.Args.GetTotal()
}

func (p *profile) EndPlay(ctx *actors.Context, why actors.Reason) {
	if ctx.IsServer() && why == reasons.Travelled {
		_ = ctx.Carry(p.State.Player, &pb.Record{Nickname: p.State.Nickname, Total: p.State.Total})
	}
}

func (p *profile) ConnectionChanged(_ *actors.Context, player actors.Player) {
	p.State.Away = player.Away
}

// ReceiveMember joins a team. Each team is a group, which is the audience of its members' marks.
func (p *profile) ReceiveMember(ctx *actors.Context, member *pb.Member) {
	p.State.Team = member.Team
	team := actors.Group(member.Team)
	_ = ctx.SetGroups(member.Player, team)
	_ = p.SetMarkAudience(ctx, actors.ToGroups(team))
}

func (p *profile) ReceiveTally(_ *actors.Context, more *pb.Tally) {
	add := func(t *pb.Tally) *pb.Tally {
		return &pb.Tally{Kills: t.GetKills() + more.Kills, Deaths: t.GetDeaths() + more.Deaths}
	}
	p.State.Round, p.State.Total = add(p.State.Round), add(p.State.Total)
}

// ValidateRename disconnects a client for what no honest one sends.
func (p *profile) ValidateRename(_ *actors.Context, nickname *pb.Nickname) error {
	return CheckNickname(nickname.Text)
}

// OnRename merely ignores a call that comes too late, since a slow network does that to honest players.
func (p *profile) OnRename(ctx *actors.Context, nickname *pb.Nickname) {
	if ctx.Level() == lobbyLevel {
		p.State.Nickname = nickname.Text
	}
}

func (p *profile) OnSetReady(_ *actors.Context, r *pb.Readiness) { p.State.Ready = r.Ready }

func (p *profile) OnPoint(ctx *actors.Context, mark *pb.Mark) {
	p.State.Mark = mark
	p.observer.Mark(ctx, mark)
}
