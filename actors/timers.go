package actors

import (
	"context"
	"time"

	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/limits"
)

// Timer names one of an actor's timers. The zero value names none.
type Timer uint64

// Ticks returns a duration in ticks, rounded up, to add to [Context.Tick].
func (c *Context) Ticks(d time.Duration) uint64 { return limits.Ticks(d, c.TickRate()) }

// After runs fn once, in the first tick that lies a duration ahead. An actor's timers end with it.
func (c *Context) After(d time.Duration, fn func(ctx *Context)) Timer {
	return c.startTimer(c.Ticks(d), 0, fn)
}

// Every is [Context.After], again and again.
func (c *Context) Every(d time.Duration, fn func(ctx *Context)) Timer {
	return c.startTimer(c.Ticks(d), max(c.Ticks(d), 1), fn)
}

// AfterTicks is [Context.After], for a number of ticks but at least one.
func (c *Context) AfterTicks(n int, fn func(ctx *Context)) Timer {
	return c.startTimer(uint64(max(n, 1)), 0, fn)
}

// EveryTicks is [Context.AfterTicks], again and again.
func (c *Context) EveryTicks(n int, fn func(ctx *Context)) Timer {
	return c.startTimer(uint64(max(n, 1)), uint64(max(n, 1)), fn)
}

func (c *Context) startTimer(after, every uint64, fn func(*Context)) Timer {
	return Timer(c.in().StartTimer(after, every, func(in *cell.Instance) { fn((*Context)(in)) }))
}

// Cancel stops a timer, and reports whether it was still to fire.
func (c *Context) Cancel(t Timer) bool { return c.in().StopTimer(uint64(t)) }

// Go runs slow work, such as a database call, off the tick. then gets its result
// as a callback of the actor, unless that has ended. work must not touch the
// actor. Its context ends with the match, and its panic becomes the error.
func Go[T any](c *Context, work func(context.Context) (T, error), then func(ctx *Context, result T, err error)) {
	var result T
	var failure error
	c.in().Effect(cell.Go{
		Work: func(ctx context.Context) { result, failure = work(ctx) },
		Then: func(in *cell.Instance, err error) {
			if err == nil {
				err = failure
			}
			then((*Context)(in), result, err)
		},
	})
}

// Save runs work off the tick that must not be cut short when the actor or the
// match ends, such as writing a result from EndPlay. work must not touch the actor.
// Its context ends only the limit Save after the match has. An error is reported
// as [reasons.SaveFailed], and is in the match's outcome.
func Save(c *Context, work func(context.Context) error) { c.in().Effect(cell.Save{Work: work}) }
