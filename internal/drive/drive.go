// Package drive is what passes between a world and whatever runs it, which is a
// host or a test. Games see none of it.
package drive

import (
	"context"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/transport"
	"github.com/troupe-net/troupe/internal/inspect"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/report"
)

// Runtime is what a world runs on.
type Runtime struct {
	// Context, if not nil, lends its values to slow work.
	Context context.Context
	System  *actor.ActorSystem
	Report  *report.Reporter
	Now     func() time.Time
	// Middleware sees the mail of the world, its actors and its connections.
	Middleware []actor.ReceiverMiddleware
	// FirstTick is the number of the first tick, if not 1.
	FirstTick uint64
	// OnJoin and OnLeave, if not nil, run on the match's own actor. The first runs when a
	// player or a bot first enters a level, and the second when its stay ends. That
	// also hears of logins that came to nothing; their Player has no Controller.
	OnJoin  func(player actors.Player)
	OnLeave func(player actors.Player, why error)
	// OnClose, if not nil, hears why each connection that the match took over has ended.
	OnClose func(conn transport.Conn, why error)
}

// Harness brings a new world its runtime, and takes back its driver. It has no exported
// member, so that neither becomes part of the API of package world.
type Harness struct {
	runtime Runtime
	driver  Driver
}

// Start starts a world with world.New, which this package cannot name.
func Start[Config, World any](newWorld func(Config, *Harness) (World, error), config Config, rt Runtime) (World, Driver, error) {
	h := Harness{runtime: rt}
	w, err := newWorld(config, &h)
	return w, h.driver, err
}

// Hitch gives a harness its world's driver, and returns what the world runs on.
func Hitch(h *Harness, driver Driver) Runtime {
	h.driver = driver
	return h.runtime
}

// Driver is a world as its clock sees it.
type Driver interface {
	// TickRate returns how often a second the world is to be pulsed.
	TickRate() int
	// Limits returns the match's limits, with their defaults.
	Limits() limits.Limits
	// Pulse says that the time of the next tick has come, and reports whether the
	// world is now running, or is over. One with nothing due just counts the tick,
	// and touches only its first cache line.
	Pulse(due time.Time) (busy, over bool)
	// Watch is called every few milliseconds while the world is running, and
	// reports whether it still is. It lets the tick go on past a blocked actor.
	Watch(now time.Time) (busy bool)
	// Wait returns once the world is idle or has ended, with the number of the last tick.
	Wait() uint64
	// Unsettled says what is under way. It is empty if no mail waits, and every client
	// is in the level and has acknowledged all that it was sent, or if the match has ended.
	Unsettled() []string
	// Working returns how many results of actors.Go the game has yet to get. It
	// counts on nobody else making requests of the world meanwhile.
	Working() int
	// Changes describes what happened during a function to the actors that clients have.
	Changes(during func()) []string
	// Paused keeps a tick that the function runs from waking actors for their Tick, PostTick
	// and timers, and from stepping services. It spares the pawns that clients predict.
	Paused(during func())
	// Attendance and Gauges do not wait for the match.
	Attendance() Attendance
	Gauges() Gauges
	// Inspect returns the world as the inspector sees it.
	Inspect() inspect.Match
	// Expect keeps a match from ending as empty for a while from now, or returns why it is ending.
	Expect(within time.Duration) error
	// Drain tells the game that the match will be closed after a while.
	Drain(left time.Duration)
	// Stop ends the match, as its End does, with another reason.
	Stop(reason reasons.Reason, text string)
	// Discard ends a world that was never pulsed, and so has run no game code.
	Discard(why *report.Error)
}

// Attendance is who is in a match or connecting to it, apart from bots.
type Attendance struct {
	// Playing holds the names of those who are no spectators, and Watching of those who are.
	Playing, Watching []string
	Anybody           bool
	// Joinable says that the match goes on, and that the game takes further players.
	Joinable bool
}

// Gauges is how much a match held at the end of a recent tick.
type Gauges struct {
	Actors, Connections int
	// Mail counts what waits for actors beyond the tick, and Overrunning the actors
	// that take no turns because a callback is past its deadline.
	Mail, Overrunning int
	// ReliableBytes counts what clients have yet to acknowledge, and WaitingUpdates
	// the actors whose state waits for a client's byte budget or for its next update.
	ReliableBytes, WaitingUpdates int
	// Loss is the mean share of packets to clients that were recently lost.
	Loss float64
}
