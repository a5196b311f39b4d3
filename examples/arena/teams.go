package arena

import (
	"fmt"
	"slices"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

// teams is who plays for whom, those who are loading or away included.
//
// Invariant: a team has no fewer than size members, and no bots if it has more.
type teams struct {
	size    int
	members []*pb.Member
}

// member returns nil for a spectator.
func (t *teams) member(id actors.PlayerID) *pb.Member {
	for _, m := range t.members {
		if m.Player == id {
			return m
		}
	}
	return nil
}

// split returns a team's people and its bots.
func (t *teams) split(team pb.Team) (people, bots []*pb.Member) {
	for _, m := range t.members {
		switch {
		case m.Team != team:
		case m.Bot == 0:
			people = append(people, m)
		default:
			bots = append(bots, m)
		}
	}
	return people, bots
}

// add puts a person who has no team on the one with fewer people, in place of a bot.
func (t *teams) add(ctx *actors.Context, id actors.PlayerID) {
	if t.member(id) != nil {
		return
	}
	team := pb.Team_RED
	red, bots := t.split(team)
	if blue, blueBots := t.split(pb.Team_BLUE); len(blue) < len(red) {
		team, bots = pb.Team_BLUE, blueBots
	}
	t.members = append(t.members, &pb.Member{Player: id, Team: team})
	if len(bots) > 0 {
		last := bots[len(bots)-1].Player
		t.remove(ctx, last)
		_ = ctx.Kick(last, "a person has taken its place")
	}
}

func (t *teams) remove(ctx *actors.Context, id actors.PlayerID) {
	t.members = slices.DeleteFunc(t.members, func(m *pb.Member) bool { return m.Player == id })
	t.fill(ctx)
}

// fill adds the bots that the teams lack.
func (t *teams) fill(ctx *actors.Context) {
	for _, team := range []pb.Team{pb.Team_RED, pb.Team_BLUE} {
		people, bots := t.split(team)
		for range t.size - len(people) - len(bots) {
			number := uint32(1)
			for slices.ContainsFunc(t.members, func(m *pb.Member) bool { return m.Bot == number }) {
				number++
			}
			if id, err := ctx.AddBot(fmt.Sprint("Bot ", number), nil); err == nil {
				t.members = append(t.members, &pb.Member{Player: id, Team: team, Bot: number})
			}
		}
	}
}
