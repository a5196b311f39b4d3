package arena

import (
	"time"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
)

const respawnTime = 1500 * time.Millisecond

// referee is the game mode of a round. The gameplay.Mode within its series gives
// out the heroes, respawns them, and takes them from players who leave.
type referee struct {
	pb.RefereeActor
	series
	// patience is the tick at which it stops waiting for slow players.
	patience uint64
}

func (r *referee) BeginPlay(ctx *actors.Context) {
	r.ChooseStart, r.SpawnPawn, r.RespawnDelay = r.chooseStart, r.spawnHero, respawnTime
	r.resume(ctx, r.Args, pb.Phase_LOADING)
	r.patience = tickIn(ctx, r.params.PatienceSeconds)
}

// chooseStart picks one of the team's starts, facing the middle of the map.
func (r *referee) chooseStart(ctx *actors.Context, player actors.Player) actors.Transform {
	starts := mapOf(ctx).RedStarts
	if r.teams.member(player.ID).GetTeam() == pb.Team_BLUE {
		starts = mapOf(ctx).BlueStarts
	}
	at := starts[ctx.Rand().IntN(len(starts))]
	return actors.Transform{Position: at, Rotation: actors.Rotation{Yaw: yawOf(at.Scale(-1))}}
}

// spawnHero gives none to a spectator, nor to anybody before the round has begun or once it is over.
func (r *referee) spawnHero(ctx *actors.Context, player actors.Player, at actors.Transform) actors.Ref {
	member := r.teams.member(player.ID)
	if member == nil || r.standing.Phase != pb.Phase_PLAYING {
		return 0
	}
	enlist := func(h *pb.Hero) { h.Player, h.Team = member.Player, member.Team }
	return pb.SpawnHero(ctx, enlist, actors.At(at.Position), actors.Facing(at.Rotation)).Ref
}

func (r *referee) Tick(ctx *actors.Context) {
	impatient := ctx.Tick() >= r.patience
	switch phase := r.standing.Phase; {
	case phase == pb.Phase_LOADING && (impatient || allLoaded(ctx)):
		r.enter(ctx, pb.Phase_PLAYING, tickIn(ctx, r.params.RoundSeconds))
		for _, player := range ctx.Players() {
			r.RestartPlayer(ctx, player.ID)
		}
	case phase == pb.Phase_PLAYING && ctx.Tick() >= r.standing.Until:
		r.finish(ctx)
	case phase == pb.Phase_BREAK:
		r.countDown(ctx, impatient || allReady(ctx))
	}
}

// ReceiveKill scores a kill, which a hero reports as it dies.
func (r *referee) ReceiveKill(ctx *actors.Context, kill *pb.Kill) {
	s := r.standing
	if s.Phase != pb.Phase_PLAYING {
		return // Another kill of this tick has ended the round.
	}
	if kill.Killer.Team == pb.Team_RED {
		s.RedKills++
	} else {
		s.BlueKills++
	}
	kill.Number = s.RedKills + s.BlueKills
	credit(ctx, kill.Killer, &pb.Tally{Kills: 1})
	credit(ctx, kill.Victim, &pb.Tally{Deaths: 1})
	_ = pb.ScoreboardRef{Ref: ctx.GameState()}.Announce(ctx, kill)
	if max(s.RedKills, s.BlueKills) >= r.params.ScoreLimit {
		r.finish(ctx)
	} else {
		ctx.Send(ctx.GameState(), s)
	}
}

// credit adds to a fighter's tallies and fills in its nickname, unless it has
// left, as it may while its rocket flies.
func credit(ctx *actors.Context, fighter *pb.Fighter, tally *pb.Tally) {
	player, _ := ctx.Player(fighter.Player)
	if view, ok := (pb.ProfileRef{Ref: player.PlayerState}).Read(ctx); ok && ctx.Exists(player.PlayerState) {
		fighter.Nickname = view.GetNickname()
		ctx.Send(player.PlayerState, tally)
	}
}

// finish ends the round. A draw is nobody's win.
func (r *referee) finish(ctx *actors.Context) {
	if s := r.standing; s.RedKills > s.BlueKills {
		s.RedWins++
	} else if s.BlueKills > s.RedKills {
		s.BlueWins++
	}
	r.patience = tickIn(ctx, r.params.PatienceSeconds)
	r.enter(ctx, pb.Phase_BREAK, 0)
}
