package world

import (
	"cmp"

	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// verdict says whether an actor is relevant to a player, and by which rule.
type verdict int

const (
	// These close a channel at once.
	notReplicated verdict = iota
	notOwned
	notInAudience
	// These close it after the actor's linger time.
	outOfRange
	judgedIrrelevant
	// These open it.
	always
	owned
	inAudience
	inRange
	judgedRelevant
)

func (v verdict) relevant() bool { return v >= always }

// source returns the actor whose relevancy this one shares, or nil.
func (e *entity) source() *entity {
	switch mode := e.settings.Relevancy; {
	case mode == troupepb.ActorOptions_USE_OWNER && e.owner != nil:
		return e.owner
	case fixed(mode) || e.looped:
		return nil
	case e.ended && e.kin != nil && e.kin.former != nil: // What ends with a hidden actor stays hidden.
		return e.kin.former
	}
	return e.parent
}

// rides reports whether an actor's source is its parent, or was until it ended in this tick.
func (e *entity) rides(source *entity) bool {
	return source == e.parent || e.kin != nil && source == e.kin.former && e.kin.rode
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
	return !fixed(e.settings.Relevancy) && e.source() == nil
}

// fixed reports whether a mode names the players, wherever they and the actor are.
func fixed(mode troupepb.ActorOptions_Relevancy) bool {
	return mode == troupepb.ActorOptions_ALWAYS || mode == troupepb.ActorOptions_OWNER_ONLY || mode == troupepb.ActorOptions_AUDIENCE
}

func (e *entity) judges() bool {
	return e.choosy && e.decides() && (!e.ended || e.unjudged)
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
	mode := e.settings.Relevancy
	return mode == troupepb.ActorOptions_ALWAYS || mode == troupepb.ActorOptions_AUDIENCE || e.judges() || e.Class.NeverSent()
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
			if by == e && e.rides(source) {
				by = source
			}
			e = source
		case e.settings.Relevancy == troupepb.ActorOptions_OWNER_ONLY:
			return notOwned, by
		case e.settings.Relevancy == troupepb.ActorOptions_AUDIENCE:
			if e.audience != nil && e.audience.Has(&frame.Viewer{Players: []uint64{p.id}, Groups: p.groups}) {
				return inAudience, by
			}
			return notInAudience, by
		case e.choosy:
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

// testAll is test for the one of a connection's players who fares best.
func (e *entity) testAll(p *peer) (best verdict, by *entity, who *player) {
	for _, player := range p.players {
		if v, decider := e.test(player); player.controller != nil && (v > best || by == nil) {
			best, by, who = v, decider, player
		}
	}
	return best, cmp.Or(by, e), who
}
