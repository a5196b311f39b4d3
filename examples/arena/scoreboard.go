package arena

import (
	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

// scoreboard keeps the scores in a property, so that a player who joins late
// has them too. Announcements reach only those who are there.
type scoreboard struct {
	pb.ScoreboardActor
	observer Observer
	kills    uint64
}

func (s *scoreboard) BeginPlay(*actors.Context) { s.State.Scores = map[uint64]*pb.Score{} }

func (s *scoreboard) OnEntry(ctx *actors.Context, entry *pb.Entry) {
	player, ok := ctx.Player(actors.PlayerID(entry.Player))
	if !ok {
		return
	}
	id := entry.Player
	s.State.Scores[id] = &pb.Score{Name: player.Name}
	ctx.Watch(player.Controller, func(*actors.Context, actors.Reason) { delete(s.State.Scores, id) })
}

func (s *scoreboard) OnDeath(ctx *actors.Context, death *pb.Death) {
	if score := s.State.Scores[death.Killer]; score != nil {
		score.Kills++
	}
	if score := s.State.Scores[death.Victim]; score != nil {
		score.Deaths++
	}
	s.kills++
	kill := &pb.Kill{Number: s.kills, Killer: death.Killer, Victim: death.Victim}
	s.observer.Kill(ctx, kill)
	_ = s.Announce(ctx, kill)
}
