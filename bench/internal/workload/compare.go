package workload

import (
	"fmt"
	"math"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/bench/internal/workload/benchpb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
)

// A copy may be off by half a step: of 1 cm, and of 1/256 of a turn.
const (
	positionSlack = 0.0051
	yawSlack      = 0.71
)

// View is what one client holds, in a form that can cross between processes.
type View struct {
	Player actors.PlayerID
	// Actors counts the replicas of every class.
	Actors int
	Bodies []BodyState
}

// BodyState is all that replicates of a body.
type BodyState struct {
	Ref      actors.Ref
	Position actors.Vec3
	Yaw      float64
	Health   int32
	Name     string
}

func readBody(ctx *actors.Context, ref actors.Ref) (BodyState, bool) {
	body, ok := benchpb.AsBody(ctx, ref)
	if !ok {
		return BodyState{}, false
	}
	v, ok := body.Read(ctx)
	if !ok {
		return BodyState{}, false
	}
	return BodyState{ref, v.Position, v.Rotation.Yaw, v.GetHealth(), v.GetName()}, true
}

func (b BodyState) matches(other BodyState) bool {
	d := b.Position.Sub(other.Position)
	return max(math.Abs(d.X), math.Abs(d.Y), math.Abs(d.Z)) <= positionSlack &&
		math.Abs(math.Remainder(b.Yaw-other.Yaw, 360)) <= yawSlack && b.Health == other.Health && b.Name == other.Name
}

// Look returns what a client holds.
func Look(c *client.Client) (View, error) {
	view, refs := View{Player: c.Player().ID, Actors: c.Snapshot().Len()}, c.Actors()
	err := c.Do(func(ctx *actors.Context) {
		for _, ref := range refs {
			if state, ok := readBody(ctx, ref); ok {
				view.Bodies = append(view.Bodies, state)
			}
		}
	})
	return view, err
}

// Diff lists how a client's view differs from its match. The client must have
// every body in sight, each body that it has must be as the server's is, and it
// must have as many actors as the server has sent it.
func (s *Server) Diff(match *world.World, view View) ([]string, error) {
	sent, err := match.Snapshot(view.Player)
	if err != nil {
		return nil, err
	}
	var diffs []string
	if sent.Len() != view.Actors {
		diffs = append(diffs, fmt.Sprintf("the client has %d actors, and the server has sent it %d", view.Actors, sent.Len()))
	}
	var owed []benchpb.BodyRef
	truth := make([]BodyState, len(view.Bodies))
	if err := match.Do(func(ctx *actors.Context) {
		for i, got := range view.Bodies {
			truth[i], _ = readBody(ctx, got.Ref)
		}
		owed = s.inSight(ctx, view.Player)
	}); err != nil {
		return nil, err
	}
	held := map[actors.Ref]bool{}
	for i, got := range view.Bodies {
		held[got.Ref] = true
		if want := truth[i]; want.Ref == 0 {
			diffs = append(diffs, got.Name+" is only on the client")
		} else if !want.matches(got) {
			diffs = append(diffs, fmt.Sprintf("the server has %+v, and the client %+v", want, got))
		}
	}
	if len(owed) == 0 {
		diffs = append(diffs, "the player has no pawn")
	}
	for _, body := range owed {
		if !held[body.Ref] {
			diffs = append(diffs, fmt.Sprintf("actor %d is in sight, but not on the client", body.Ref))
		}
	}
	return diffs, nil
}

// inSight returns the bodies that a player's pawn sees, itself among them. In a quiet match that is all.
func (s *Server) inSight(ctx *actors.Context, id actors.PlayerID) []benchpb.BodyRef {
	if s.workload.Quiet {
		return benchpb.AllBody(ctx)
	}
	player, _ := ctx.Player(id)
	pawn, ok := readBody(ctx, player.Pawn)
	if !ok {
		return nil
	}
	radius := 2 * s.workload.Side
	if sight := s.workload.Sight; sight > 0 {
		radius = sight - 4*positionSlack // At the very edge, rounding decides.
	}
	return benchpb.NearbyBody(ctx, pawn.Position, radius)
}
