package client

import (
	"maps"
	"slices"
	"time"

	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/report"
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
	if c.redial != nil {
		c.awaitRedial()
		return c.err
	}
	now := c.now()
	events, through, failure := c.receive(now)
	if through != 0 && !c.begun {
		c.begin()
	}
	for i := range events {
		// After a long frame, the ticks before an event's stamp come first.
		for ; c.tick < min(events[i].State.Tick, through) && failure == nil; c.advance(now, through) {
			c.runTick()
		}
		if !c.delay(&events[i]) {
			c.handle(&events[i])
		}
	}
	for _, r := range c.results.take() {
		c.deliverResult(r)
	}
	c.tellGone()
	c.tellPawns()
	c.settle()
	for ; c.tick <= through && failure == nil; c.advance(now, through) {
		c.runTick()
	}
	if c.clock.view = c.clock.nextView; len(c.delayed) > 0 {
		c.releaseDue()
		c.settle()
	}
	c.smoothSwitches()
	if failure != nil {
		c.lose(c.wire.close(failure, true))
	}
	return c.err
}

// receive returns what has come, and the last tick that is due.
func (c *Client) receive(now time.Time) (events []link.Event, through uint64, failure *report.Error) {
	w := c.wire
	w.mu.Lock()
	defer w.mu.Unlock()
	w.read()
	if !w.core.Welcomed() {
		w.flush(now)
		return nil, 0, w.core.Failure()
	}
	if c.clock.rate == 0 {
		c.adoptTerms()
	}
	r := reading{loss: w.core.Stats().Loss}
	// Input for a later tick could not be stamped, so a pawn waits for a server that has gone quiet.
	if r.heard, r.heardAt, r.roundTrip = w.core.Heard(); w.core.Piloting() {
		r.limit = r.heard + limits.Ticks(c.env.Limits.Lead, c.env.TickRate)
	}
	first := c.clock.last.IsZero()
	through, jumped := c.clock.advance(now, r)
	if first {
		for _, a := range c.actors { // A new connection may lead to a younger match.
			a.Rewind(c.tick - min(c.tick, through))
		}
		c.tick = through
	} else if jumped || through > c.tick+maxCatchUp {
		c.tick = max(c.tick, through)
	}
	if through < c.tick && now.Sub(w.flushed) >= takeOver { // No tick will flush.
		w.flush(now)
	}
	w.core.Stamp(c.tick)
	return w.core.Events(now), through, w.core.Failure()
}

// adoptTerms takes what the server has welcomed the client with. The caller holds the wire's mu.
func (c *Client) adoptTerms() {
	var players []uint64
	players, c.env.TickRate, c.env.Limits = c.wire.core.Terms()
	c.seats = make([]seat, len(players))
	for i, id := range players {
		c.seats[i].id = id
	}
	c.clock.rate = float64(c.env.TickRate)
	if c.clock.delay = c.config.InterpolationDelay.Seconds() * c.clock.rate; c.clock.delay == 0 {
		c.clock.delay = max(0.1*c.clock.rate, 2)
	}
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
			if a.SetTick(c.tick); a.channel == nil {
				a.before = a.pose(c.tick)
			}
			c.finishTurn(a, &c.firstTurn)
		}
	}
	c.predict()
	c.settle()
	for _, s := range c.steppers {
		if !s.actor.ended {
			c.run(s.actor, s.step)
		}
	}
	c.settle()
	for _, a := range c.active[:len(c.active):len(c.active)] {
		if !a.ended && a.Outcome().PostTicks {
			c.take(a, cell.Post{Header: &c.postTick})
		}
	}
	c.active = slices.DeleteFunc(c.active, func(a *actor) bool {
		a.active = a.wantsTurns()
		return !a.active
	})
	c.settle()
}

// end tells every actor why the client has ended. The game instance is the last to hear.
func (c *Client) end(why *report.Error) {
	if c.err != nil {
		return
	}
	c.inside = true
	defer func() { c.inside = false }()
	c.release(func(*link.Event) bool { return true })
	c.err = why
	c.clear(why.Reason)
	for _, id := range slices.Sorted(maps.Keys(c.actors)) {
		c.endNow(id, why.Reason)
	}
	c.mail = nil
	c.workers.Stop()
}
