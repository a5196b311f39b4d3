package world

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/geom"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/proto/troupepb"
	"github.com/troupe-net/troupe/proto/wirepb"
)

// audience is the world's players, and what decides which actors they have.
type audience struct {
	// connected holds the open connections, oldest first, and viewers those that
	// have joined, by the X of their last view point.
	connected, viewers []*player
	// stirred says that a player's view point or groups were changed.
	stirred bool

	// global holds the actors that a newcomer may have wherever it stands.
	global []*entity
	judges []*entity
	// restated is to be tested against every viewer, and moved against those near.
	restated  []*entity
	moved     []move
	lingering agenda
}

type move struct {
	actor *entity
	from  geom.Vec3
}

// sight is a channel, as the world knows it.
type sight struct {
	player *player
	slot   int32
	// leaveAt is the tick at which it closes, if the actor is out of range.
	leaveAt uint64
}

// verdict says whether an actor is relevant to a player, and by which rule.
type verdict int

const (
	// These close a channel at once.
	notReplicated verdict = iota
	notOwned
	// These close it after the actor's linger time.
	outOfRange
	judgedIrrelevant
	// These open it.
	always
	owned
	inRange
	judgedRelevant
)

func (v verdict) relevant() bool { return v >= always }

// source returns the actor whose relevancy this one shares, or nil.
func (e *entity) source() *entity {
	switch mode := e.settings.Relevancy; {
	case mode == troupepb.ActorOptions_USE_OWNER && e.owner != nil:
		return e.owner
	case mode == troupepb.ActorOptions_ALWAYS || mode == troupepb.ActorOptions_OWNER_ONLY || e.looped:
		return nil
	}
	return e.parent
}

// breakLoops finds the actors whose relevancy would depend on itself, as that
// of a rider on a horse which uses its owner's. The attached one decides then.
func (w *World) breakLoops() {
	for i := 0; i < len(w.restated); i++ {
		start := w.restated[i]
		start.looped = false
		var attached *entity
		for e, n := start, 0; e.source() != nil && n < 2*limits.Chain; n++ {
			if attached == nil && (e.settings.Relevancy != troupepb.ActorOptions_USE_OWNER || e.owner == nil) {
				attached = e
			}
			if e = e.source(); e == start && attached != nil {
				attached.looped = true
				w.restate(attached)
				break
			}
		}
	}
}

// decides reports whether it comes to the actor's distance test, or to its own.
func (e *entity) decides() bool {
	mode := e.settings.Relevancy
	return mode != troupepb.ActorOptions_ALWAYS && mode != troupepb.ActorOptions_OWNER_ONLY && e.source() == nil
}

func (e *entity) judges() bool {
	return e.shell.Class().Judges() && e.decides() && (!e.ended || e.unjudged)
}

// radius returns within what distance the actor is relevant, or 0 if distance does not decide.
func (e *entity) radius() float64 {
	if !e.decides() || e.judges() {
		return 0
	}
	return e.settings.CullDistance
}

// isGlobal reports whether neither the grid nor a player's own actors lead to it.
func (e *entity) isGlobal() bool {
	return e.settings.Relevancy == troupepb.ActorOptions_ALWAYS || e.judges() || e.Class.ServerOnly()
}

// test applies the rules of relevancy. It also returns the actor whose linger
// time and dormancy count.
func (e *entity) test(p *player) (verdict, *entity) {
	if !e.settings.Replicates || e.gone {
		return notReplicated, e
	}
	by := e
	for range 2 * limits.Chain {
		source := e.source()
		switch {
		case e.settings.Relevancy == troupepb.ActorOptions_ALWAYS:
			return always, by
		case e.player == p:
			return owned, by
		case source != nil:
			if source == e.parent && by == e {
				by = source
			}
			e = source
		case e.settings.Relevancy == troupepb.ActorOptions_OWNER_ONLY:
			return notOwned, by
		case e.shell.Class().Judges():
			if e.more().verdicts[p.id] {
				return judgedRelevant, by
			}
			return judgedIrrelevant, by
		case e.World.Position.DistanceSquared(p.point) <= e.settings.CullDistance*e.settings.CullDistance:
			return inRange, by
		default:
			return outOfRange, by
		}
	}
	return notOwned, by
}

func (e *entity) sightOf(p *player) int {
	for i := range e.sights {
		if e.sights[i].player == p {
			return i
		}
	}
	return -1
}

// recheck opens or closes a player's channel for an actor, and for those that
// share its relevancy.
func (w *World) recheck(e *entity, p *player, depth int) {
	v, by := e.test(p)
	switch i := e.sightOf(p); {
	case i < 0:
		if v.relevant() && w.ending.why == nil {
			e.sights = append(e.sights, sight{player: p, slot: p.open(e)})
		}
	case v.relevant() || v >= outOfRange && by.settings.Dormant:
		e.sights[i].leaveAt = 0
	case v < outOfRange || by.settings.Linger == 0:
		w.close(e, i, wirepb.Close_IRRELEVANT)
	case e.sights[i].leaveAt == 0:
		e.sights[i].leaveAt = w.tick + uint64(min(math.Ceil(by.settings.Linger*float64(w.config.TickRate)-1e-9), 1<<52))
		w.lingering.add(appointment{e.sights[i].leaveAt, e.ID, p.id})
	}
	if e.kin == nil || depth == 2*limits.Chain {
		return
	}
	for _, list := range [...][]*entity{e.kin.owned, e.kin.children} {
		for _, follower := range list {
			// One that is both owned and attached is reached by way of its owner.
			if follower.source() == e && (follower.owner != e || &list[0] == &e.kin.owned[0]) {
				w.recheck(follower, p, depth+1)
			}
		}
	}
}

func (w *World) close(e *entity, i int, cause wirepb.Close_Cause) {
	s := e.sights[i]
	s.player.feed.Closes = append(s.player.feed.Closes, frame.Closing{Slot: s.slot, Cause: cause})
	e.dropSight(i)
}

func (e *entity) dropSight(i int) {
	last := len(e.sights) - 1
	e.sights[i], e.sights[last] = e.sights[last], sight{}
	e.sights = e.sights[:last]
}

func (w *World) closeAll(e *entity, cause wirepb.Close_Cause) {
	for len(e.sights) > 0 {
		w.close(e, len(e.sights)-1, cause)
	}
}

// relevancy brings each player's set of actors up to date. It looks only at
// the pairs of which something has changed.
func (w *World) relevancy() {
	w.moveViewers()
	for _, m := range w.moved {
		w.recheckMoved(m)
		m.actor.moved = false
	}
	for _, p := range w.viewers {
		recheck := func(e *entity) { w.recheck(e, p, 0) }
		if !p.seeing {
			w.introduce(p, recheck)
		} else if p.point != p.was {
			w.space.Flips(p.was, p.point, recheck)
		}
		p.was, p.seeing = p.point, true
	}
	for _, e := range w.restated {
		for _, p := range w.viewers {
			w.recheck(e, p, 0)
		}
		e.restated = false
	}
	for w.lingering.next() <= w.tick {
		a := w.lingering.take()
		if e := w.entities[a.actor]; e != nil {
			if i := e.sightOf(w.players[a.player]); i >= 0 && e.sights[i].leaveAt == a.tick {
				w.close(e, i, wirepb.Close_IRRELEVANT)
			}
		}
	}
	w.moved, w.restated, w.stirred = empty(w.moved), empty(w.restated), false
}

// moveViewers finds each player's view point for this tick.
func (w *World) moveViewers() {
	for _, p := range w.viewers {
		switch c := p.controller; {
		case p.fixed != nil:
			p.point = *p.fixed
		case c.pawn != nil:
			p.point, p.embodied = c.pawn.World.Position, true
		case !p.embodied:
			p.point = c.World.Position
		}
		p.feed.Point = p.point
	}
	if len(w.moved) > 0 {
		slices.SortStableFunc(w.viewers, func(a, b *player) int { return cmp.Compare(a.was.X, b.was.X) })
	}
}

// recheckMoved tests an actor against the last view points that it has come
// into or gone out of range of. The view points' own moves are tested afterwards.
func (w *World) recheckMoved(m move) {
	e := m.actor
	r, to := e.radius(), e.World.Position
	if r == 0 {
		return
	}
	const margin = 1.001 // For rounding.
	low, high := min(m.from.X, to.X)-r*margin, max(m.from.X, to.X)+r*margin
	first := sort.Search(len(w.viewers), func(i int) bool { return w.viewers[i].was.X >= low })
	for _, p := range w.viewers[first:] {
		if p.was.X > high {
			return
		}
		if (m.from.DistanceSquared(p.was) <= r*r) != (to.DistanceSquared(p.was) <= r*r) {
			w.recheck(e, p, 0)
		}
	}
}

// introduce visits every actor that a newcomer may have, apart from those that
// share the relevancy of another.
func (w *World) introduce(p *player, visit func(*entity)) {
	var own func(*entity)
	own = func(e *entity) {
		if visit(e); e.kin != nil {
			for _, owned := range e.kin.owned {
				own(owned)
			}
		}
	}
	own(p.controller)
	for _, e := range w.global {
		visit(e)
	}
	w.space.Seen(p.point, visit)
}
