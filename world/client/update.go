package client

import (
	"maps"
	"slices"
	"time"

	"github.com/troupe-net/troupe/actors/cell"
	"github.com/troupe-net/troupe/connection"
	"github.com/troupe-net/troupe/internal/report"
	"github.com/troupe-net/troupe/proto/mailpb"
	"github.com/troupe-net/troupe/proto/wirepb"
)

// Update handles what the server has sent, runs the ticks whose time has come,
// and sends their calls and input. Call it every frame. Once the connection has
// ended it returns why, as [Client.Err] does.
func (c *Client) Update() error {
	if c.inside {
		return errNested
	}
	if c.err != nil {
		return c.err
	}
	c.inside = true
	defer func() { c.inside = false }()
	now := c.now()
	events, through, failure := c.receive(now)
	for i := range events {
		// After a long frame, the ticks before an event's stamp come first.
		for ; c.tick < min(events[i].State.Tick, through) && failure == nil; c.advance(now, through) {
			c.runTick()
		}
		c.handle(&events[i])
	}
	for _, r := range c.results.take() {
		c.deliverResult(r)
	}
	c.settle()
	for ; c.tick <= through && failure == nil; c.advance(now, through) {
		c.runTick()
	}
	if failure != nil {
		c.end(c.wire.close())
	}
	return c.err
}

// receive returns what has come, and the last tick that is due.
func (c *Client) receive(now time.Time) (events []connection.Event, through uint64, failure *report.Error) {
	w := c.wire
	w.mu.Lock()
	defer w.mu.Unlock()
	w.read()
	if !w.core.Welcomed() {
		c.tick = 1
		w.flush(now)
		return nil, 0, w.core.Failure()
	}
	if c.player == 0 {
		c.player, c.env.TickRate, c.env.Limits = w.core.Terms()
	}
	heard, at, roundTrip := w.core.Heard()
	through, jumped := c.clock.advance(now, c.env.TickRate, heard, at, roundTrip)
	if jumped || through > c.tick+maxCatchUp {
		c.tick = max(c.tick, through)
	}
	w.core.Stamp(c.tick)
	return w.core.Events(now), through, w.core.Failure()
}

// advance ends a tick. The ticks of one update share their packets.
func (c *Client) advance(now time.Time, through uint64) {
	w := c.wire
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.core.EndTick(); c.tick == through {
		w.flush(now)
	}
	c.tick++
	w.core.Stamp(c.tick)
}

func (c *Client) runTick() {
	c.expireRequests()
	// Those that start to tick meanwhile are appended, and wait for the next.
	for _, a := range c.active[:len(c.active):len(c.active)] {
		if out := a.Outcome(); !a.ended && (out.Ticks || out.NextTimer != 0 && out.NextTimer <= c.tick) {
			a.SetTick(c.tick)
			c.finishTurn(a, &c.firstTurn)
		}
	}
	c.active = slices.DeleteFunc(c.active, func(a *actor) bool {
		a.active = a.wantsTurns()
		return !a.active
	})
	c.settle()
}

func (c *Client) handle(e *connection.Event) {
	if e.Kind == wirepb.Kind_OPEN {
		c.arrive(e)
		return
	}
	switch e.Kind {
	case wirepb.Kind_REPLY:
		c.takeReply(e.Detail.Reply)
		return
	case wirepb.Kind_CLOSE:
		c.failRequests(e.Channel, report.NoActor)
	}
	a := c.actors[e.Channel.Actor]
	if a == nil || a.channel != e.Channel {
		if e.Kind == wirepb.Kind_CALL {
			c.env.Report.Drop(report.NoActor, e.Channel.Class.Name, "")
		}
		return
	}
	switch d := e.Detail; e.Kind {
	case wirepb.Kind_STATE:
		c.run(a, func(in *cell.Instance) { in.Apply(e.State) })
	case wirepb.Kind_AMEND:
		c.noteStanding(a, d.Standing.Autonomous)
		c.run(a, func(in *cell.Instance) { in.Amend(d.Standing, e.State, d.Removed) })
	case wirepb.Kind_CALL:
		c.run(a, func(in *cell.Instance) { in.TakeCall(d.Call) })
	case wirepb.Kind_CLOSE:
		c.close(a, d.Cause)
	}
}

func (c *Client) arrive(e *connection.Event) {
	ch := e.Channel
	if ch.Class.Local == nil || c.actors[ch.Actor] != nil || ch.Actor >= localIDs {
		c.env.Report.Drop(report.Unknown, ch.Class.Name, "")
		return
	}
	var in *cell.Instance
	if !c.env.Protect(ch.Class.Name, func() { in = cell.New(&c.env, c.env.Game.Class(ch.Class.Local), ch.Actor, nil) }) {
		return
	}
	a := c.add(in)
	a.channel = ch
	c.noteStanding(a, e.Detail.Standing.Autonomous)
	if c.run(a, func(in *cell.Instance) { in.Arrive(e.Detail.Standing, e.State, e.Detail.Initial) }); !a.ended {
		c.renotify(ch.Actor)
	}
}

func (c *Client) close(a *actor, cause wirepb.Close_Cause) {
	switch a.channel = nil; cause {
	case wirepb.Close_TORN_OFF:
		c.noteStanding(a, false)
		c.run(a, (*cell.Instance).TearOff)
	case wirepb.Close_DESTROYED:
		c.take(a, cell.Post{Header: &mailpb.End{Reason: string(report.Destroyed)}})
	default:
		c.take(a, cell.Post{Header: &mailpb.End{Reason: string(report.NotRelevant)}})
	}
}

// end tells every actor why the client has ended. Each caller gets its answer first.
func (c *Client) end(why *report.Error) {
	if c.err != nil {
		return
	}
	c.err, c.inside = why, true
	defer func() { c.inside = false }()
	c.failRequests(nil, report.Disconnected)
	c.settle()
	clear(c.referrers)
	for _, id := range slices.Sorted(maps.Keys(c.actors)) {
		if a := c.actors[id]; a != nil {
			c.take(a, cell.Post{Header: &mailpb.End{Reason: string(why.Reason)}})
		}
	}
	c.mail = nil
	c.workers.Stop()
}
