package client

import (
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/wirepb"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// handle does what the server has said.
func (c *Client) handle(e *link.Event) {
	switch e.Kind {
	case wirepb.Kind_ENTER:
		c.enter(e.Detail.Level, e.Detail.Gone)
		return
	case wirepb.Kind_GONE:
		c.noteGone(e.Detail.Gone)
		return
	case wirepb.Kind_OPEN:
		c.arrive(e)
		return
	case wirepb.Kind_REPLY:
		c.takeReply(e.Detail.Reply)
		return
	case wirepb.Kind_CLOSE:
		c.failRequests(e.Channel, reasons.NoActor)
	}
	a := c.actors[e.Channel.Actor]
	if a == nil || a.channel != e.Channel {
		if e.Kind == wirepb.Kind_CALL {
			c.env.Report.Drop(reasons.NoActor, e.Channel.Class.Name, "")
		}
		return
	}
	switch d := e.Detail; e.Kind {
	case wirepb.Kind_STATE:
		was := a.pose(0)
		if c.run(a, func(in *cell.Instance) { in.Apply(e.State, e.Last) }); a.Predicting() {
			c.smooth(a, was)
		}
		c.track(a, e.State.Tick)
	case wirepb.Kind_AMEND:
		if a.Class().Predicted && a.Predicting() != d.Standing.Autonomous {
			if at, shown := c.locate(a, c.clock.view, true, 0); shown && a.Parent() == 0 {
				c.switched[a] = pose{transform: at, teleports: a.Teleports()}
			}
		}
		c.noteStanding(a, d.Standing)
		c.run(a, func(in *cell.Instance) { in.Amend(d.Standing, e.State, d.Removed) })
	case wirepb.Kind_CALL:
		c.run(a, func(in *cell.Instance) { in.TakeCall(d.Call, e.State.Tick) })
	case wirepb.Kind_CLOSE:
		c.close(a, d.Cause)
	}
}

func (c *Client) arrive(e *link.Event) {
	ch := e.Channel
	if ch.Class.Local == nil || c.actors[ch.Actor] != nil || ch.Actor >= localIDs {
		c.env.Report.Drop(reasons.Unknown, ch.Class.Name, "")
		return
	}
	var in *cell.Instance
	if !c.env.Protect(ch.Class.Name, func() { in = cell.NewBare(&c.env, c.env.Game.Class(ch.Class.Local), ch.Actor, nil) }) {
		return
	}
	d := e.Detail
	a := &actor{Instance: in, channel: ch}
	if !d.Standing.Owned {
		a.since = e.State.Tick
	}
	if d.Provenance.Origin.Number != 0 {
		c.settle() // Stand-ins that this update has dismissed or spawned end or begin first.
		c.replace(a, d.Provenance.Origin)
	}
	c.actors[ch.Actor] = a
	if key := d.Provenance.Key; key != "" && c.level.placed != nil {
		in.SetKey(key)
		c.level.placed[key] = ch.Actor
	}
	if in.Class().Kind == troupepb.ActorOptions_GAME_STATE {
		c.level.state = ch.Actor
	}
	c.noteStanding(a, d.Standing)
	if c.run(a, func(in *cell.Instance) { in.Arrive(d.Standing, e.State, d.Initial) }); !a.ended {
		a.last = a.pose(e.State.Tick)
		c.renotify(ch.Actor)
	}
}

func (c *Client) close(a *actor, cause wirepb.Close_Cause) {
	switch a.channel = nil; cause {
	case wirepb.Close_TORN_OFF:
		c.noteStanding(a, frame.Standing{})
		c.run(a, (*cell.Instance).TearOff)
	case wirepb.Close_DESTROYED:
		c.endNow(a.ID(), reasons.Destroyed)
	case wirepb.Close_TRAVELLED:
		c.endNow(a.ID(), reasons.Travelled)
	default:
		c.endNow(a.ID(), reasons.NotRelevant)
	}
}
