package client

import (
	"slices"
	"time"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/mailpb"
)

// foresight is a spawn by a step of one of the client's pawns. Its Number is 0
// if the server has made fewer, and has yet to say which.
type foresight struct {
	frame.Origin
	class *cell.Class
	// rank tells a stand-in from the others of its class and step.
	rank int
	// id is the client's stand-in, or once that has arrived the server's actor.
	id      uint64
	arrived bool
	// claimed says that the present replay has made the spawn again.
	claimed bool
	// ended is the tick at which the stand-in ended by itself, or 0.
	ended uint64
	// expires is 0 until the server is known to have made the spawn.
	expires uint64
}

// is reports whether the spawn is of a class, and by the step of a tick.
func (f *foresight) is(class *cell.Class, tick uint64) bool {
	return f.class == class && f.Tick == tick
}

// predict runs the tick's step of each pawn that the client runs ahead.
func (c *Client) predict() {
	for i := range c.seats {
		for _, id := range slices.Clone(c.seats[i].pawns) {
			if a := c.actors[id]; a != nil && a.Predicting() {
				c.predictPawn(a)
			}
		}
	}
	c.foreseen = slices.DeleteFunc(c.foreseen, func(f *foresight) bool {
		expired := f.expires != 0 && f.expires < c.tick
		if expired {
			c.dismiss(f)
		}
		return expired
	})
}

func (c *Client) predictPawn(a *actor) {
	a.before = a.pose(c.tick)
	c.run(a, func(in *cell.Instance) {
		if in.Predict() {
			c.predictedTicks++
		}
	})
	if a.channel != nil && !a.ended && a.Unconfirmed() {
		c.wire.mu.Lock()
		defer c.wire.mu.Unlock()
		c.wire.core.Check(a.channel)
	}
}

// unconfirmed reports whether any prediction awaits the server's word.
func (c *Client) unconfirmed() bool {
	for i := range c.seats {
		if slices.ContainsFunc(c.seats[i].pawns, func(id uint64) bool { return c.actors[id].Unconfirmed() }) {
			return true
		}
	}
	return slices.ContainsFunc(c.foreseen, func(f *foresight) bool { return !f.arrived && c.actors[f.id] != nil })
}

// expiry returns until when a spawn that the server has made is waited for.
func (c *Client) expiry() uint64 { return c.tick + 2*limits.Ticks(c.env.Limits.Lead, c.env.TickRate) }

// dismiss removes a stand-in for which no actor is coming, in the next round.
func (c *Client) dismiss(f *foresight) {
	if !f.arrived && c.actors[f.id] != nil {
		c.post(cell.Post{To: f.id, Header: &mailpb.End{Reason: string(reasons.Mispredicted)}})
	}
}

func (u *uplink) Foreseen(origin frame.Origin, class *cell.Class, rank int) uint64 {
	if f := u.findForeseen(origin.Pawn, func(f *foresight) bool { return f.arrived && f.Number == origin.Number }); f != nil {
		return f.id
	}
	f := u.findForeseen(origin.Pawn, func(f *foresight) bool {
		return !f.arrived && !f.claimed && f.is(class, origin.Tick) && f.rank == rank
	})
	if f != nil {
		f.Origin, f.claimed, f.expires = origin, true, 0
		return f.id
	}
	// The server's actor can overtake the states that would have told the replay its number.
	if f = u.findForeseen(origin.Pawn, func(f *foresight) bool { return f.arrived && f.is(class, origin.Tick) }); f != nil {
		return f.id
	}
	return 0
}

func (c *cast) findForeseen(pawn uint64, wanted func(*foresight) bool) *foresight {
	for _, f := range c.foreseen {
		if f.Pawn == pawn && wanted(f) {
			return f
		}
	}
	return nil
}

func (u *uplink) Reconciled(pawn *cell.Instance, spawns uint64, replayed bool) {
	c := (*Client)(u)
	for _, f := range c.foreseen {
		switch {
		case f.Pawn != pawn.ID() || f.expires != 0:
		case f.claimed:
			f.claimed = false
		case f.Number <= spawns:
			f.expires = c.expiry()
		case replayed:
			f.Number, f.expires = 0, c.expiry()
		}
	}
	c.dismissSurplus(pawn.ID())
}

// dismissSurplus removes the stand-ins of a pawn that have no number, once no
// actor is awaited that could be theirs.
func (c *Client) dismissSurplus(pawn uint64) {
	if c.findForeseen(pawn, func(f *foresight) bool { return !f.arrived && f.expires != 0 && f.Number != 0 }) != nil {
		return
	}
	c.foreseen = slices.DeleteFunc(c.foreseen, func(f *foresight) bool {
		surplus := f.Pawn == pawn && f.Number == 0
		if surplus {
			c.dismiss(f)
		}
		return surplus
	})
}

func (u *uplink) Corrected(c cell.Correction) {
	if !c.Teleported {
		u.corrections++
	}
}

// replace ends the stand-in for an actor that is arriving. That is the one of
// the same tick if there is any, as a refused spawn shifts the later numbers.
func (c *Client) replace(a *actor, origin frame.Origin) {
	f := c.findForeseen(origin.Pawn, func(f *foresight) bool { return !f.arrived && f.Number == origin.Number })
	if f == nil || !f.is(a.Class(), origin.Tick) {
		timely := c.findForeseen(origin.Pawn, func(f *foresight) bool { return !f.arrived && f.is(a.Class(), origin.Tick) })
		if f != nil && timely != nil {
			f.Number, f.expires = timely.Number, timely.expires // It may yet be that of another.
		} else if f != nil && f.class != a.Class() {
			c.endNow(f.id, reasons.Mispredicted)
			c.foreseen = slices.DeleteFunc(c.foreseen, func(other *foresight) bool { return other == f })
			f = nil
		}
		if timely != nil {
			f = timely
		}
	}
	if f == nil {
		f = &foresight{}
		c.foreseen = append(c.foreseen, f)
	} else {
		c.handOver(f, a)
	}
	*f = foresight{Origin: origin, class: a.Class(), id: a.ID(), arrived: true, expires: c.expiry()}
	c.dismissSurplus(origin.Pawn)
}

// handOver makes the server's actor go on from where its stand-in is shown. It
// then flies at half speed until the interpolated timeline has caught up.
func (c *Client) handOver(f *foresight, a *actor) {
	standIn := c.actors[f.id]
	if a.foreseen = true; standIn == nil {
		const slack = 3 // Its end was shown already, and the server's may come a little later.
		a.since, a.doubtUntil = f.ended+slack, c.expiry()
		return
	}
	now, course := standIn.pose(0), standIn.Velocity()
	if standIn.before.tick+1 == c.tick && standIn.before.leadsTo(now) {
		course = now.transform.Position.Sub(standIn.before.transform.Position).Scale(c.clock.rate)
	}
	// It has run up to the tick before the coming one, and is shown a tick behind the clock.
	shown := now.transform.Position.Add(course.Scale(c.clock.ahead.minus(moment{whole: c.tick}) / c.clock.rate))
	behind := c.clock.ahead.minus(c.clock.view) / c.clock.rate
	if a.since = 0; standIn.Parent() == 0 {
		a.blend = &blend{start: c.clock.last, length: time.Duration(2 * behind * float64(time.Second)), offset: shown, course: &course}
	}
	c.endNow(f.id, reasons.Confirmed)
}

// forgetForeseen notes the end of a stand-in, and gives up on those of a pawn that has ended.
func (c *Client) forgetForeseen(a *actor) {
	if origin := a.Provenance().Origin; origin.Number != 0 {
		if f := c.findForeseen(origin.Pawn, func(f *foresight) bool { return f.id == a.ID() }); f != nil {
			f.ended = c.tick
		}
	}
	if a.Predicting() {
		(*uplink)(c).Reconciled(a.Instance, 0, true)
	}
}
