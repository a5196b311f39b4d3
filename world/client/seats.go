package client

import (
	"slices"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/convert"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// seat is one of the client's players.
type seat struct {
	id, controller, state uint64
	// pawns holds its autonomous pawns. Actors have no order among them, so
	// after a change of pawn there can be two for a while.
	pawns []uint64
	// changed says that its controller may have to hear of another pawn.
	changed bool
}

func (s *seat) describe() cell.Player {
	p := cell.Player{ID: s.id, Controller: s.controller, State: s.state}
	if len(s.pawns) > 0 {
		p.Pawn = s.pawns[len(s.pawns)-1]
	}
	return p
}

// Player returns the client's player, or on a split screen the first who is still
// there. It has no Controller until the client has entered the level.
func (c *Client) Player() actors.Player {
	if len(c.seats) == 0 {
		return actors.Player{}
	}
	return convert.Player(c.seats[c.firstSeat()].describe())
}

// Players returns the client's players, of which a split screen has several, in
// the order that the host named them.
func (c *Client) Players() []actors.Player {
	players := make([]actors.Player, len(c.seats))
	for i := range c.seats {
		players[i] = convert.Player(c.seats[i].describe())
	}
	return players
}

// seatOf returns the seat of the player who owns an actor with a standing, or nil.
func (c *cast) seatOf(standing frame.Standing) *seat {
	if !standing.Owned || uint64(standing.Seat) >= uint64(len(c.seats)) {
		return nil
	}
	return &c.seats[standing.Seat]
}

// noteStanding keeps track of the actors of the client's own players.
func (c *cast) noteStanding(a *actor, standing frame.Standing) {
	id, owner := a.ID(), c.seatOf(standing)
	for i := range c.seats {
		s := &c.seats[i]
		mine := s == owner
		switch a.Class().Kind {
		case troupepb.ActorOptions_CONTROLLER:
			hold(&s.controller, id, mine && standing.Autonomous)
			s.changed = true
		case troupepb.ActorOptions_PLAYER_STATE:
			hold(&s.state, id, mine)
		case troupepb.ActorOptions_PAWN:
			if s.pawns = slices.DeleteFunc(s.pawns, func(pawn uint64) bool { return pawn == id }); mine && standing.Autonomous {
				s.pawns = append(s.pawns, id)
			}
			s.changed = true
		}
	}
}

// hold puts an id in a place, or takes it out.
func hold(place *uint64, id uint64, in bool) {
	if in {
		*place = id
	} else if *place == id {
		*place = 0
	}
}

// tellPawns tells the controllers of their pawns, once all of an update's events are in.
func (c *Client) tellPawns() {
	for i := range c.seats {
		if s := &c.seats[i]; s.changed {
			s.changed = false
			if a := c.actors[s.controller]; a != nil && a.Class().Code().PawnChanged != nil {
				c.take(a, cell.Post{Header: &mailpb.Possession{Pawn: s.describe().Pawn}})
			}
		}
	}
}

// callersSeat returns on whose behalf an actor calls a target: the player who
// owns the target, or else the caller, or else the first who is there.
func (c *cast) callersSeat(from, target *cell.Instance) uint32 {
	for _, player := range [...]uint64{target.OwningPlayer(), from.OwningPlayer()} {
		if i := slices.IndexFunc(c.seats, func(s seat) bool { return s.id == player }); i >= 0 {
			return uint32(i)
		}
	}
	return uint32(c.firstSeat())
}

// firstSeat returns the first that has a controller, or else 0.
func (c *cast) firstSeat() int {
	return max(slices.IndexFunc(c.seats, func(s seat) bool { return s.controller != 0 }), 0)
}
