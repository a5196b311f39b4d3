package actors

import (
	"slices"

	"github.com/troupe-net/troupe/actors/cell"
	"github.com/troupe-net/troupe/internal/report"
)

// PlayerID names a player within a match, and is never reused there.
type PlayerID uint64

// Player is somebody who is connected to the match.
type Player struct {
	ID PlayerID
	// Name is what the host put in the player's token. A client cannot choose
	// it, and is not told it.
	Name string
	// Pawn is zero if the controller possesses none.
	Controller, Pawn Ref
}

// Group names a set of players, such as a team. A game numbers its own.
type Group uint64

// Audience is who sees a property whose condition is AUDIENCE.
type Audience struct {
	Players []PlayerID
	Groups  []Group
}

func player(p cell.Player) Player {
	return Player{PlayerID(p.ID), p.Name, Ref(p.Controller), Ref(p.Pawn)}
}

// Player returns a connected player. A client knows only its own.
func (c *Context) Player(id PlayerID) (Player, bool) {
	p, ok := c.in().Env().Host.Player(uint64(id))
	return player(p), ok
}

// Players returns the connected players, in the order that they joined.
func (c *Context) Players() []Player {
	var players []Player
	for _, p := range c.in().Env().Host.Players() {
		players = append(players, player(p))
	}
	return players
}

// OwningPlayer returns the player at the top of the actor's chain of owners. A
// client can tell only whether that is its own.
func (c *Context) OwningPlayer() (Player, bool) { return c.Player(PlayerID(c.in().OwningPlayer())) }

// Caller returns the player whose call or input is being handled. It comes from
// the connection, so no client can claim to be another. The result is false if
// the server made the call itself.
func (c *Context) Caller() (Player, bool) { return c.Player(PlayerID(c.in().Caller())) }

// Kick disconnects a player after this tick. The client is told the text.
func (c *Context) Kick(id PlayerID, text string) error {
	return c.onServer("Kick", cell.Kick{Player: uint64(id), Why: report.Because(Kicked, text)})
}

// SetViewPoint fixes the point from which distances to a player are measured.
func (c *Context) SetViewPoint(id PlayerID, point Vec3) error {
	const far = 1e12
	if !(point.Length() < far) {
		return c.in().Refuse(BadValue, "SetViewPoint", "")
	}
	return c.onServer("SetViewPoint", cell.SetViewPoint{Player: uint64(id), Point: &point})
}

// ClearViewPoint returns a player's view point to the pawn, where it starts.
// Before the first pawn it is the controller, and between pawns it stays put.
func (c *Context) ClearViewPoint(id PlayerID) error {
	return c.onServer("ClearViewPoint", cell.SetViewPoint{Player: uint64(id)})
}

// SetGroups replaces the groups that a player is in.
func (c *Context) SetGroups(id PlayerID, groups ...Group) error {
	numbers := make([]uint64, len(groups))
	for i, g := range groups {
		numbers[i] = uint64(g)
	}
	slices.Sort(numbers)
	return c.onServer("SetGroups", cell.SetGroups{Player: uint64(id), Groups: numbers})
}
