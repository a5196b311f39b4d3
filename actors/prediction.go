package actors

import "github.com/troupe-net/troupe/internal/cell"

// Correction says that the server's state for a tick differed from the prediction.
type Correction struct {
	Tick uint64
	// Property names the first that differed. Those of movement are "(x)", "(yaw)",
	// "(vx)" and so on, and "(spawns)" counts what the steps have spawned.
	Property string
	// Offset is how far the pawn has moved by it.
	Offset Vec3
	// Teleported says that the server teleported, attached or detached the pawn.
	Teleported bool
}

// IsReplaying reports whether Step is running again for a past tick, after a
// correction. Calls, messages, timers and destroys then do nothing, as they have
// happened already. A game guards its own sounds and sparks with it.
func (c *Context) IsReplaying() bool { return c.in().Replaying() }

// IsStandIn reports whether the running actor is a client's stand-in for one
// that a Step spawned. It ends as [reasons.Confirmed] when the server's actor arrives, or
// as [reasons.Mispredicted] if the server spawned none.
func (c *Context) IsStandIn() bool { return !c.IsServer() && c.in().Provenance().Origin.Number != 0 }

// AsSeen runs fn with the world as a player saw it. Within it, Read and Nearby
// find other actors where that player's screen had them, and not those that it
// had yet to show.
//
// On the server the player is [Context.Caller], and the view is no older than
// the limit Rewind. Properties that are single numbers are from then too. With
// no caller, or a bot, nothing changes. On a client it is the client's own view,
// so the same code finds the same target on both sides.
func (c *Context) AsSeen(fn func(ctx *Context)) {
	c.in().AsSeen(func(in *cell.Instance) { fn((*Context)(in)) })
}

// Display returns where to draw an actor now, and false if it is not to be drawn.
// A client interpolates others between the server's states, and its own pawn
// between ticks, with corrections smoothed. The server returns what it published.
func (c *Context) Display(actor Ref) (Transform, bool) { return c.in().Display(uint64(actor)) }
