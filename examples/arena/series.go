package arena

import (
	"cmp"
	"slices"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/examples/arena/arenapb"
	"github.com/troupe-net/troupe/world/gameplay"
)

// series is what the two game modes share: it lets players in, keeps the
// standing, and takes the match to the next round.
type series struct {
	gameplay.Mode
	params   *pb.Params
	standing *pb.Standing
	teams    teams
}

// resume takes over from the last level.
func (s *series) resume(ctx *actors.Context, from *pb.Series, phase pb.Phase) {
	s.params, s.standing = withDefaults(from.Params), cmp.Or(from.Standing, &pb.Standing{})
	s.teams = teams{size: int(s.params.TeamSize), members: from.Members}
	s.teams.fill(ctx)
	s.enter(ctx, phase, 0)
}

// enter begins a phase, and tells the scoreboard.
func (s *series) enter(ctx *actors.Context, phase pb.Phase, until uint64) {
	s.standing.Phase, s.standing.Until = phase, until
	ctx.Send(ctx.GameState(), s.standing)
}

// PostLogin runs in every level, so the player may have a team already.
func (s *series) PostLogin(ctx *actors.Context, player actors.Player) {
	if !player.Spectator && !player.Bot {
		s.teams.add(ctx, player.ID)
	}
	if member := s.teams.member(player.ID); member != nil {
		ctx.Send(player.PlayerState, member)
		s.Mode.PostLogin(ctx, player)
	}
}

func (s *series) Logout(ctx *actors.Context, player actors.Player, why actors.Reason) {
	s.Mode.Logout(ctx, player, why)
	s.teams.remove(ctx, player.ID)
}

func (s *series) ReceiveHalt(ctx *actors.Context, _ *pb.Halt) { s.enter(ctx, pb.Phase_HALTED, 0) }

// countDown runs every tick while the match waits for a round. The countdown
// starts when the players are set, and stops if they no longer are.
func (s *series) countDown(ctx *actors.Context, set bool) {
	switch running := s.standing.Until != 0; {
	case set && !running:
		s.enter(ctx, s.standing.Phase, tickIn(ctx, s.params.CountdownSeconds))
	case !set && running:
		s.enter(ctx, s.standing.Phase, 0)
	case running && ctx.Tick() >= s.standing.Until:
		s.moveOn(ctx)
	}
}

// moveOn travels to the next round, or after the last ends the match.
func (s *series) moveOn(ctx *actors.Context) {
	was := s.standing
	if s.params.Rounds != 0 && was.Round == s.params.Rounds {
		_ = ctx.EndMatch("the last round has been played") // Troupe logs whatever fails.
		return
	}
	next := &pb.Standing{Round: was.Round + 1, RedWins: was.RedWins, BlueWins: was.BlueWins}
	_ = ctx.Travel(roundLevel, &pb.Series{Params: s.params, Standing: next, Members: s.teams.members})
}

// tickIn returns the tick that is some seconds away.
func tickIn(ctx *actors.Context, s float64) uint64 { return ctx.Tick() + ctx.Ticks(seconds(s)) }

// awaited reports whether the others wait for a player.
func awaited(p actors.Player) bool { return !p.Spectator && !p.Away }

// allLoaded reports whether everybody who is awaited has entered the level.
func allLoaded(ctx *actors.Context) bool { return !slices.ContainsFunc(ctx.LoadingPlayers(), awaited) }

// allReady reports whether everybody who is awaited is ready, and not all of them are bots.
func allReady(ctx *actors.Context) bool {
	people := 0
	for _, p := range ctx.Players() {
		if !awaited(p) {
			continue
		}
		if view, ok := (pb.ProfileRef{Ref: p.PlayerState}).Read(ctx); !ok || !view.GetReady() {
			return false
		}
		if !p.Bot {
			people++
		}
	}
	return people > 0 && allLoaded(ctx)
}
