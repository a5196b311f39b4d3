package actors

import "time"

// BeginPlayHook is a behaviour that wants to know when it starts. On a client its
// whole state is set by then.
type BeginPlayHook interface {
	BeginPlay(ctx *Context)
}

// TickHook is a behaviour that runs every tick, after the tick's calls and
// timers. An actor without it costs nothing while nothing happens to it.
type TickHook interface {
	Tick(ctx *Context)
}

// PostTickHook is a behaviour that runs at the end of every tick, once messages
// have settled and services have stepped. What it changes leaves with that tick.
type PostTickHook interface {
	PostTick(ctx *Context)
}

// EndPlayHook is a behaviour that wants to know when it ends, and why. It does
// not run after a panic.
type EndPlayHook interface {
	EndPlay(ctx *Context, why Reason)
}

// PostRepNotifiesHook is a behaviour that runs on a client after each update to its
// state, once all OnRep handlers have.
type PostRepNotifiesHook interface {
	PostRepNotifies(ctx *Context)
}

// RoleChangedHook is a behaviour that runs on a client when its role, its owner or
// its owning player changes. What the change reveals is readable by then.
type RoleChangedHook interface {
	RoleChanged(ctx *Context)
}

// UndeliveredHook is an actor that takes back its messages which could not
// be delivered.
type UndeliveredHook interface {
	Undelivered(ctx *Context, to Ref, message Message, why Reason)
}

// IsRelevantForHook is an actor that replaces the distance test with its own. It
// is asked when it or the view point changes, after ForceNetUpdate, and about once a
// second. As with distance, a refused actor lingers, so give a class that hides
// anything linger: 0. To name the players, [Context.SetAudience] is simpler.
type IsRelevantForHook interface {
	IsRelevantFor(ctx *Context, player Player, viewPoint Vec3) bool
}

// PawnChangedHook is a controller that runs, on the server and on its client, when
// it gets another pawn. The pawn is zero if it now has none.
type PawnChangedHook interface {
	PawnChanged(ctx *Context, pawn Ref)
}

// CorrectedHook is a predicted pawn that runs on its client after each
// correction, once the later steps have run again.
type CorrectedHook interface {
	Corrected(ctx *Context, correction Correction)
}

// PreLoginHook is a game mode that decides who may connect. An error refuses
// the login, and the client gets its text with [reasons.Refused], or with [reasons.MatchFull] if
// it wraps that. With [Context.Defer] the answer can wait for slow work.
type PreLoginHook interface {
	PreLogin(ctx *Context, login Login) error
}

// PostLoginHook is a game mode that runs when a player enters its level, by
// login or by travel. The player's client has loaded the level, and the player
// has a controller and a state. It does not run for a reconnect.
type PostLoginHook interface {
	PostLogin(ctx *Context, player Player)
}

// LogoutHook is a game mode that runs when a player's stay ends. The player
// is as it last stood, and has no Controller if it never entered this level.
type LogoutHook interface {
	Logout(ctx *Context, player Player, why Reason)
}

// ConnectionChangedHook is a game mode, a controller, a player state or a component of one, that runs on
// the server when a player loses its connection, and when it is back on a new
// one. The player's Away says which.
type ConnectionChangedHook interface {
	ConnectionChanged(ctx *Context, player Player)
}

// SpectatorChangedHook is a game mode, a controller, a player state or a component of one, that runs on the
// server when [Context.SetSpectator] has changed a player.
type SpectatorChangedHook interface {
	SpectatorChanged(ctx *Context, player Player)
}

// LoadLevelHook is a client's game instance that loads a level. The client gets
// that level's actors once it has returned, or with [Context.Defer] once it says
// so. It may block, as the connection is kept alive meanwhile. An error ends the
// client as [reasons.LoadFailed].
type LoadLevelHook interface {
	LoadLevel(ctx *Context, name string) error
}

// PlacedDestroyedHook is a client's game instance that is told of each actor that the
// level placed and that has been destroyed, whether or not the client had it. A
// joiner hears of the earlier ones once it has loaded the level.
type PlacedDestroyedHook interface {
	PlacedDestroyed(ctx *Context, key string)
}

// HostDrainingHook is a game mode or the server's game instance that is told when its
// host is to stop, and after how long the match will then be closed. The
// game mode of each later level is told too.
type HostDrainingHook interface {
	HostDraining(ctx *Context, left time.Duration)
}
