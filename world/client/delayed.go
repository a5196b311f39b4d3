package client

import (
	"slices"

	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// delay holds an event back for the interpolated timeline if its class asks for
// that, and reports whether it has. Any other event first brings out those that
// are held for its actor, so that their order stands.
func (c *Client) delay(e *link.Event) bool {
	if e.Kind == wirepb.Kind_STATE || e.Kind == wirepb.Kind_GONE {
		return false
	}
	if e.Kind == wirepb.Kind_CALL || e.Kind == wirepb.Kind_CLOSE && e.Detail.Cause == wirepb.Close_DESTROYED {
		a := c.actors[e.Channel.Actor]
		if a != nil && a.channel == e.Channel && a.Class().DelayEvents && !a.LocallyControlled() && !a.foreseen {
			c.delayed = append(c.delayed, *e)
			return true
		}
	}
	c.release(func(held *link.Event) bool { return e.Channel == nil || held.Channel.Actor == e.Channel.Actor })
	return false
}

// releaseDue handles the events whose tick the interpolated timeline has reached.
func (c *Client) releaseDue() {
	c.release(func(e *link.Event) bool {
		return e.State.Tick+uint64(e.Channel.Class.Local.Lag(c.env.TickRate)) <= c.clock.view.whole
	})
}

func (c *Client) release(due func(*link.Event) bool) {
	if len(c.delayed) == 0 {
		return
	}
	var released []link.Event
	c.delayed = slices.DeleteFunc(c.delayed, func(e link.Event) bool {
		if !due(&e) {
			return false
		}
		released = append(released, e)
		return true
	})
	for i := range released {
		c.handle(&released[i])
	}
}
