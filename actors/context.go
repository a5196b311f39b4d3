package actors

import (
	"math/rand/v2"

	"go.uber.org/zap"

	"github.com/troupe-net/troupe/internal/cell"
)

// Context is an actor's access to its match. Every callback gets one, and must
// not use it after returning or on another goroutine.
type Context cell.Instance

func (c *Context) in() *cell.Instance { return (*cell.Instance)(c) }

// Self returns the running actor.
func (c *Context) Self() Ref { return Ref(c.in().ID()) }

// Tick returns the number of the current tick. A client's is a little ahead of
// the server's.
func (c *Context) Tick() uint64 { return c.in().Tick() }

// TickRate returns the match's ticks per second.
func (c *Context) TickRate() int { return c.in().Env().TickRate }

// DeltaTime returns the length of a tick in seconds.
func (c *Context) DeltaTime() float64 { return 1 / float64(c.TickRate()) }

// SetTicking switches Tick, Step and PostTick of the actor and its components,
// on this side. They start on.
func (c *Context) SetTicking(on bool) { c.in().SetTicking(on) }

// Rand returns the actor's own random stream. On the server it comes from the
// match's seed, which clients never see.
func (c *Context) Rand() *rand.Rand { return c.in().Rand() }

// Logger returns the match's logger, with the actor's class and id.
func (c *Context) Logger() *zap.Logger {
	return c.in().Env().Report.Log().With(zap.String("class", c.in().Class().Name), zap.Uint64("actor", c.in().ID()))
}

// Refuse says why a handler does not do what it was asked, such as "the chest is
// empty". That is counted as [reasons.Refused], and logged once for each call. To
// tell the caller, give the call a reply and use [Reply.Fail].
func (c *Context) Refuse(text string) { c.in().Decline(text) }

// Role is what one side may do with an actor.
type Role int

const (
	// SimulatedProxy is a client's copy of an actor that it does not control.
	SimulatedProxy Role = iota
	// AutonomousProxy is a client's copy of its own controller or of the pawn
	// that it possesses.
	AutonomousProxy
	// Authority is the server's actor, or one that a client spawned or that was
	// torn off.
	Authority
)

func (r Role) String() string {
	switch r {
	case Authority:
		return "authority"
	case AutonomousProxy:
		return "autonomous"
	}
	return "simulated"
}

// Role returns this side's role for the actor.
func (c *Context) Role() Role {
	switch standing, replica := c.in().Standing(); {
	case !replica:
		return Authority
	case standing.Autonomous:
		return AutonomousProxy
	}
	return SimulatedProxy
}

// HasAuthority reports whether the role is [Authority]. Ask it before changing the
// actor itself, as it is also true of what a client has spawned.
func (c *Context) HasAuthority() bool { return c.Role() == Authority }

// IsServer reports whether this side is the server. Ask it before using what only
// the server has, such as the game mode, other players and its services.
func (c *Context) IsServer() bool { return c.in().OnServer() }
