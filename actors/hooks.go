package actors

// BeginPlayer is a behaviour that wants to know when it starts. On a client its
// whole state is set by then.
type BeginPlayer interface {
	BeginPlay(ctx *Context)
}

// Ticker is a behaviour that runs every tick, after the tick's calls and
// timers. An actor with no Ticker costs nothing while nothing happens to it.
type Ticker interface {
	Tick(ctx *Context)
}

// EndPlayer is a behaviour that wants to know when it ends, and why. It does
// not run after a panic.
type EndPlayer interface {
	EndPlay(ctx *Context, why Reason)
}

// PostRepNotifier is a behaviour that runs on a client after each update to its
// state, once all OnRep handlers have.
type PostRepNotifier interface {
	PostRepNotifies(ctx *Context)
}

// RoleWatcher is a behaviour that runs on a client when its role, its owner or
// its owning player changes. What the change reveals is readable by then.
type RoleWatcher interface {
	RoleChanged(ctx *Context)
}

// UndeliveredHandler is an actor that takes back its messages which could not
// be delivered.
type UndeliveredHandler interface {
	Undelivered(ctx *Context, to Ref, message Message, why Reason)
}

// RelevancyJudge is an actor that replaces the distance test with its own. It
// is asked when it or the view point changes, and about once a second.
type RelevancyJudge interface {
	IsRelevantFor(ctx *Context, player Player, viewPoint Vec3) bool
}
