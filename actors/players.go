package actors

import (
	"slices"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/report"
)

// PlayerID names a player within a match. It stays the same across levels and
// reconnects, and never names anybody else. In a schema it is a uint64.
type PlayerID = uint64

// Player is a person or a bot who takes part in the match.
type Player struct {
	ID PlayerID
	// Name is what the host put in the player's token, or the game gave its bot.
	// A client cannot choose it, and is not told it.
	Name string
	// Controller and PlayerState are zero until the player has entered the level, the second
	// also if the game has no such class, and Pawn if the controller possesses none.
	Controller, PlayerState, Pawn Ref
	// Bot, Spectator and Away are false on a client. Away says that the player has
	// lost its connection, and may still come back.
	Bot, Spectator, Away bool
}

// Login is a connection that asks to join the match.
type Login struct {
	// ID and Name are those of its first player, and Guests has those of the others of a split screen.
	ID     PlayerID
	Name   string
	Guests []Player
	// JoinData is what the host gave with the token, or nil.
	JoinData  Message
	Spectator bool
	// Reconnecting says that the first player is in the match already.
	Reconnecting bool
	// Newcomers counts those of its players who are not.
	Newcomers int
	// Players and Spectators count the others who are in the match, whether they
	// play, load or are away, and those whose login is deferred. Bots are among Players.
	Players, Spectators int
}

// Group names a set of players, such as a team. A game numbers its own.
type Group = uint64

// Audience is who has an actor whose relevancy is AUDIENCE, or sees a property whose condition is.
type Audience struct {
	Players []PlayerID
	Groups  []Group
}

// ToPlayers returns the audience of some players.
func ToPlayers(players ...PlayerID) Audience { return Audience{Players: players} }

// ToGroups returns the audience of whoever is in one of some groups, now or later.
func ToGroups(groups ...Group) Audience { return Audience{Groups: groups} }

func (a Audience) clone() frame.Audience {
	return frame.Audience{Players: slices.Clone(a.Players), Groups: slices.Clone(a.Groups)}
}

func player(p cell.Player) Player {
	return Player{p.ID, p.Name, Ref(p.Controller), Ref(p.State), Ref(p.Pawn), p.Bot, p.Spectator, p.Away}
}

// Player returns a player of the match. A client knows only its own.
func (c *Context) Player(id PlayerID) (Player, bool) {
	p, ok := c.in().Env().Host.Player(id)
	return player(p), ok
}

// Players returns the players who are in the level, in the order that they
// entered it. A client knows only its own.
func (c *Context) Players() []Player { return c.players(true) }

// LoadingPlayers returns the players who have yet to enter the level, because
// their client is loading it or is away.
func (c *Context) LoadingPlayers() []Player { return c.players(false) }

func (c *Context) players(entered bool) (players []Player) {
	for _, p := range c.in().Env().Host.Players(entered) {
		players = append(players, player(p))
	}
	return players
}

// PlayerStates returns the actors of kind PLAYER_STATE, oldest first. Every
// client has them all.
func (c *Context) PlayerStates() []Ref { return refs(c.in().Env().Host.PlayerStates()) }

// OwningPlayer returns the player at the top of the actor's chain of owners. A
// client can tell only whether that is its own.
func (c *Context) OwningPlayer() (Player, bool) { return c.Player(c.in().OwningPlayer()) }

// Caller returns the player whose call or input is being handled. It comes from
// the connection, so no client can claim to be another. The result is false if
// the server made the call itself, and on the server in a Step with no input.
func (c *Context) Caller() (Player, bool) { return c.Player(c.in().Caller()) }

// Defer, in PreLogin or LoadLevel, lets the hook return nil without deciding.
// The result is then called once, from a later callback, with nil or the error.
func (c *Context) Defer() func(ctx *Context, err error) {
	verdict := c.in().Defer()
	return func(ctx *Context, err error) { verdict(ctx.in(), err) }
}

// Kick ends a player's stay after this tick, with no time to reconnect, or
// removes a bot. A client that has no other player is told the text.
func (c *Context) Kick(id PlayerID, text string) error {
	return c.onServer("Kick", cell.Kick{Player: id, Why: report.Because(reasons.Kicked, text)})
}

// SetSpectator makes a player a spectator, or a spectator a player, for the rest
// of its stay. What follows from that is up to each [SpectatorChangedHook]. A player
// keeps its seat at the host.
func (c *Context) SetSpectator(id PlayerID, on bool) error {
	return c.onServer("SetSpectator", cell.SetSpectator{Player: id, On: on})
}

// SetViewPoint fixes the point from which distances to a player are measured.
func (c *Context) SetViewPoint(id PlayerID, point Vec3) error {
	const far = 1e12
	if !(point.Length() < far) {
		return c.in().Refuse(reasons.BadValue, "SetViewPoint", "")
	}
	return c.onServer("SetViewPoint", cell.SetViewPoint{Player: id, Point: &point})
}

// SetViewTarget makes a player's view point follow an actor, as a spectator's
// may. When that ends, the view point stays where it was.
func (c *Context) SetViewTarget(id PlayerID, target Ref) error {
	if !c.Exists(target) {
		return c.in().Refuse(reasons.NoActor, "SetViewTarget", "")
	}
	return c.onServer("SetViewTarget", cell.SetViewPoint{Player: id, Target: uint64(target)})
}

// ClearViewPoint returns a player's view point to the pawn, where it starts.
// Before the first pawn it is the controller, and between pawns it stays put.
func (c *Context) ClearViewPoint(id PlayerID) error {
	return c.onServer("ClearViewPoint", cell.SetViewPoint{Player: id})
}

// SetGroups replaces the groups that a player is in. They and its view point
// last until the level ends.
func (c *Context) SetGroups(id PlayerID, groups ...Group) error {
	return c.onServer("SetGroups", cell.SetGroups{Player: id, Groups: slices.Sorted(slices.Values(groups))})
}

// Groups returns the groups that a player was in when the round began. A client knows none.
func (c *Context) Groups(id PlayerID) []Group { return slices.Clone(c.in().Env().Host.Groups(id)) }
