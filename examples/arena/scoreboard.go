package arena

import (
	"cmp"
	"slices"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

// scoreboard is the game state. The standing is a property, so that a player who
// joins late has it too. The kill feed is a call, for those who are there.
type scoreboard struct {
	pb.ScoreboardActor
	observer Observer
}

func (s *scoreboard) ReceiveStanding(_ *actors.Context, standing *pb.Standing) {
	s.State.Standing = standing
}

func (s *scoreboard) OnRepStanding(ctx *actors.Context, old *pb.Standing) {
	if old.GetPhase() != s.State.Standing.GetPhase() {
		s.observer.Phase(ctx, s.State.Standing)
	}
}

func (s *scoreboard) OnAnnounce(ctx *actors.Context, kill *pb.Kill) { s.observer.Kill(ctx, kill) }

// Standing returns where the match stands, on either side. Between levels it is
// nil, whose getters return zeros.
func Standing(ctx *actors.Context) *pb.Standing {
	if view, ok := (pb.ScoreboardRef{Ref: ctx.GameState()}).Read(ctx); ok {
		return view.GetStanding()
	}
	return nil
}

// Profiles returns the rows of the scoreboard, on either side: by team, and then
// by total kills. Spectators have none.
func Profiles(ctx *actors.Context) (rows []pb.ProfileView) {
	for _, profile := range pb.AllProfile(ctx) {
		if view, ok := profile.Read(ctx); ok && view.GetTeam() != pb.Team_NO_TEAM {
			rows = append(rows, view)
		}
	}
	slices.SortStableFunc(rows, func(a, b pb.ProfileView) int {
		return cmp.Or(cmp.Compare(a.GetTeam(), b.GetTeam()), cmp.Compare(b.GetTotal().GetKills(), a.GetTotal().GetKills()))
	})
	return rows
}
