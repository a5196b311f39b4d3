// Package cell runs one replicated actor. It is part of the runtime: games use
// package actors, and nothing here is promised to stay.
//
// An [Instance] holds an actor's behaviours and state. It has no goroutine or
// clock, reads the match through a [Host], and changes the match only by the
// effects that it leaves in its [Outcome]. On the server an [Actor] gives it a
// PID and a mailbox. The Go client drives instances directly.
package cell
