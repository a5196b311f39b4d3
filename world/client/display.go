package client

import (
	"slices"
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/internal/limits"
)

// maxGap is how many missing states are taken for lost ones, and bridged. After
// more, the actor is taken to have stood still.
const maxGap = 4

// pose is where an actor was at a tick.
type pose struct {
	tick              uint64
	transform         geom.Transform
	parent, teleports uint64
}

func (a *actor) pose(tick uint64) pose { return pose{tick, a.Transform(), a.Parent(), a.Teleports()} }

// leadsTo reports whether the actor travelled from one pose to the other.
func (p pose) leadsTo(q pose) bool { return p.parent == q.parent && p.teleports == q.teleports }

// motion is what the client remembers in order to show an actor move smoothly.
type motion struct {
	// poses holds the server's recent states, oldest first. It is empty until the
	// actor first moves, and last is the newest either way.
	poses []pose
	last  pose
	// since is the tick from which it is shown. Until doubtUntil that also takes a
	// state from then, as its end may be on its way.
	since, doubtUntil uint64
	// before is where it was ahead of the last tick in which this side ran it.
	before pose
	blend  *blend
}

// blend leads from where an actor was shown to where it is.
type blend struct {
	start  time.Time
	length time.Duration
	// offset is added to the actor's position. With a course, the actor is blended
	// instead with something that flies on from offset at that velocity.
	offset geom.Vec3
	course *geom.Vec3
}

// apply returns a position as the blend, which may be nil, shows it.
func (b *blend) apply(at geom.Vec3, now time.Time) geom.Vec3 {
	if b == nil || now.Sub(b.start) >= b.length {
		return at
	}
	elapsed := now.Sub(b.start).Seconds()
	left := 1 - elapsed/b.length.Seconds()
	if b.course == nil {
		return at.Add(b.offset.Scale(left))
	}
	return at.Lerp(b.offset.Add(b.course.Scale(elapsed)), left)
}

// Display returns where to draw an actor in this frame, and false if it is not
// to be drawn. See actors.Context.Display.
func (c *Client) Display(actor actors.Ref) (actors.Transform, bool) {
	if a := c.actors[uint64(actor)]; a != nil {
		return c.locate(a, c.clock.view, true, 0)
	}
	return actors.Transform{}, false
}

// runsHere reports whether the client moves the actor by its own ticks.
func (a *actor) runsHere() bool {
	_, replica := a.Standing()
	return !replica || a.Predicting()
}

// locate returns where an actor is at a moment of the interpolated timeline. What
// the client controls is in the present, which drawn makes smooth.
func (c *Client) locate(a *actor, when moment, drawn bool, depth int) (_ geom.Transform, visible bool) {
	p := a.pose(0)
	switch {
	case !a.runsHere() && (drawn || !a.LocallyControlled()):
		when = when.plus(-a.Class().Lag(c.env.TickRate))
		if p = a.at(when, p); when.whole < a.since || when.whole < a.doubtUntil && a.last.tick < a.since {
			return geom.Transform{}, false
		}
	case drawn && a.before.tick+1 == c.tick && a.before.leadsTo(p):
		p.transform = a.before.transform.Lerp(p.transform, c.clock.ahead.part)
	}
	if drawn {
		p.transform.Position = a.blend.apply(p.transform.Position, c.clock.last)
	}
	if p.parent == 0 {
		return p.transform, true
	}
	if parent := c.actors[p.parent]; parent != nil && depth < limits.Chain {
		if anchor, ok := c.locate(parent, when, drawn, depth+1); ok {
			return anchor.Compose(p.transform), true
		}
	}
	return a.WorldTransform(), !drawn || !a.Adrift()
}

// at interpolates the server's states. From the newest on it returns present.
func (m *motion) at(when moment, present pose) pose {
	i := len(m.poses)
	for i > 0 && m.poses[i-1].tick > when.whole {
		i--
	}
	switch i {
	case len(m.poses):
		return present
	case 0:
		return m.poses[0]
	}
	p, next := m.poses[i-1], m.poses[i]
	if p.leadsTo(next) {
		p.transform = p.transform.Lerp(next.transform, when.minus(moment{whole: p.tick})/float64(next.tick-p.tick))
	}
	return p
}

// track notes where the server's state for a tick has put an actor.
func (c *Client) track(a *actor, tick uint64) {
	now, last := a.pose(tick), a.last
	if tick <= last.tick {
		return
	}
	a.last = now
	if still := last.leadsTo(now) && last.transform == now.transform; a.Predicting() || still && len(a.poses) == 0 {
		a.poses = nil
		return
	}
	if len(a.poses) == 0 {
		a.poses = append(a.poses, last)
	}
	lag := uint64(a.Class().Lag(c.env.TickRate))
	if tick-last.tick > lag+1+maxGap {
		last.tick = tick - lag - 1
		a.poses = append(a.poses, last)
	}
	// A replayed step may look as far back as the client leads.
	keep := lag + limits.Ticks(c.env.Limits.Lead, c.env.TickRate) + uint64(c.clock.delay)
	if cap(a.poses)-len(a.poses) <= 2 { // A call may add two.
		a.forget(tick - min(tick, keep))
	}
	a.poses = append(a.poses, now)
}

// forget drops the poses that no tick from the given one on needs, if that frees
// enough of their memory to be worth moving the rest.
func (m *motion) forget(tick uint64) {
	old := 0
	for old+1 < len(m.poses) && m.poses[old+1].tick < tick {
		old++
	}
	if old > len(m.poses)/4 {
		m.poses = slices.Delete(m.poses, 0, old)
	}
}

// smooth hides a jump that a correction has just given to a predicted pawn.
func (c *Client) smooth(a *actor, was pose) {
	now := a.pose(0)
	jump := now.transform.Position.Sub(was.transform.Position)
	if !was.leadsTo(now) {
		a.blend = nil
	} else if jump != (geom.Vec3{}) {
		a.before.transform.Position = a.before.transform.Position.Add(jump)
		a.blend = &blend{start: c.clock.last, length: c.config.Smoothing, offset: a.blend.apply(geom.Vec3{}, c.clock.last).Sub(jump)}
	}
}

// smoothSwitches hides the jump between the predicted timeline and the interpolated one.
func (c *Client) smoothSwitches() {
	for a, was := range c.switched {
		a.blend, a.before = nil, pose{}
		if at, shown := c.locate(a, c.clock.view, true, 0); shown && a.Parent() == 0 && was.teleports == a.Teleports() {
			a.blend = &blend{start: c.clock.last, length: c.config.Smoothing, offset: was.transform.Position.Sub(at.Position)}
		}
	}
	clear(c.switched)
}
