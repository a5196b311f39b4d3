package world

import (
	"slices"

	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/mailpb"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// The functions in this file change who owns, possesses and carries whom. Their
// callers hold mu.

// restate notes that an actor's standing or relevancy may have changed for everybody.
func (w *World) restate(e *entity) {
	w.touch(e)
	enlist(&w.restated, e, &e.restated)
}

// chain is one of the two ways in which actors hang from each other.
type chain struct {
	above func(*entity) *entity
	below func(*kin) []*entity
}

func owners() chain {
	return chain{func(e *entity) *entity { return e.owner }, func(k *kin) []*entity { return k.owned }}
}

func parents() chain {
	return chain{func(e *entity) *entity { return e.parent }, func(k *kin) []*entity { return k.children }}
}

// height counts the actors in the longest chain from e down.
func (c chain) height(e *entity) (n int) {
	if e.kin != nil {
		for _, below := range c.below(e.kin) {
			n = max(n, c.height(below))
		}
	}
	return n + 1
}

// refuses reports whether hanging e from top would make a loop, or too long a chain.
func (c chain) refuses(top, e *entity) bool {
	for length := c.height(e) + 1; top != nil; length++ {
		if top == e || length > limits.Chain {
			return true
		}
		top = c.above(top)
	}
	return false
}

// requestOwner checks a change of owner, which may have lost a race with another.
func (w *World) requestOwner(e *entity, id uint64) {
	switch owner := w.living(id); {
	case id == 0:
		w.setOwner(e, nil)
	case owner == nil:
		w.env.Report.Drop(reasons.NoActor, e.Class.Name, "SetOwner")
		w.setOwner(e, nil)
	case e.Class.Kind == troupepb.ActorOptions_CONTROLLER:
		w.env.Report.Drop(reasons.WrongClass, e.Class.Name, "SetOwner")
	case owners().refuses(owner, e):
		w.env.Report.Drop(reasons.Cycle, e.Class.Name, "SetOwner")
	default:
		w.setOwner(e, owner)
	}
}

func (w *World) setOwner(e, owner *entity) {
	if e.owner == owner {
		return
	}
	if e.owner != nil {
		sit(&e.owner.kin.owned, e, false, ownedSeat)
	}
	if c := e.possessor(); c != nil {
		e.more().possessor = nil
		w.setPawn(c, nil)
	}
	var p *player
	if e.owner = owner; owner != nil {
		sit(&owner.more().owned, e, true, ownedSeat)
		p = owner.player
	}
	w.restate(e)
	w.setPlayer(e, p)
}

// setPlayer changes the owning player of an actor and of all below it.
func (w *World) setPlayer(e *entity, p *player) {
	if e.player == p {
		return
	}
	e.player = p
	w.restate(e)
	if e.kin != nil {
		for _, owned := range e.kin.owned {
			w.setPlayer(owned, p)
		}
	}
}

func (w *World) possess(x cell.Possess) {
	c, pawn := w.living(x.Controller), w.living(x.Pawn)
	if c == nil || pawn == nil && x.Pawn != 0 {
		w.env.Report.Drop(reasons.NoActor, "", "Possess")
		return
	}
	if c.pawn() != nil && c.pawn() != pawn {
		w.setOwner(c.pawn(), nil)
	}
	if pawn != nil {
		w.setOwner(pawn, c)
		pawn.more().possessor = c
		w.setPawn(c, pawn)
		w.restate(pawn)
	}
}

// setPawn tells a controller of its pawn. Of several changes in a row it hears the last.
func (w *World) setPawn(c, pawn *entity) {
	if c.more().pawn = pawn; c.ending || c.code().PawnChanged == nil {
		return
	}
	if n := len(c.inbox); n > 0 {
		if last, ok := c.inbox[n-1].header.(*mailpb.Possession); ok {
			last.Pawn = pawn.id()
			return
		}
	}
	w.enqueue(c, mail{header: &mailpb.Possession{Pawn: pawn.id()}})
}

// attach gives an actor the parent that its last turn named.
func (w *World) attach(e *entity) {
	id := uint64(e.nums()[schema.Parent])
	if id == e.parentID {
		return
	}
	parent := w.living(id)
	if id != 0 && (parent == nil || parents().refuses(parent, e)) {
		reason, at := reasons.Cycle, e.World
		if parent == nil {
			reason = reasons.NoActor
		}
		if !e.published {
			at = frame.Transform(e.Class, e.nums())
		}
		w.env.Report.Drop(reason, e.Class.Name, "Attach")
		w.deliver(cell.Post{To: e.ID, Header: cell.DetachMail(id, at, true)})
		parent = nil
	}
	e.parentID = id
	w.setParent(e, parent)
}

func (w *World) setParent(e, parent *entity) {
	if e.parent != nil {
		sit(&e.parent.kin.children, e, false, attachedSeat)
	}
	if e.parent = parent; parent != nil {
		sit(&parent.more().children, e, true, attachedSeat)
	}
	w.restate(e)
}

// whereabouts returns where an actor is as of its last turn and those of its parents.
func (e *entity) whereabouts() geom.Transform {
	t := frame.Transform(e.Class, e.nums())
	if e.parent != nil {
		return e.parent.whereabouts().Compose(t)
	}
	return t
}

// orphan cuts the ties of others to an actor that has ended. Its own stay, so
// that its last state reaches those who would have seen it.
func (w *World) orphan(e *entity) {
	if e.owner != nil {
		sit(&e.owner.kin.owned, e, false, ownedSeat)
	}
	if e.parent != nil {
		sit(&e.parent.kin.children, e, false, attachedSeat)
	}
	if e.possessor() != nil {
		w.setPawn(e.possessor(), nil)
	}
	if e.kin == nil {
		return
	}
	for _, follower := range slices.Concat(e.kin.owned, e.kin.children) {
		if follower.source() == e {
			follower.more().former, follower.kin.rode = e, follower.parent == e
		}
	}
	for len(e.kin.owned) > 0 {
		w.setOwner(e.kin.owned[len(e.kin.owned)-1], nil)
	}
	for len(e.kin.children) > 0 {
		child := e.kin.children[len(e.kin.children)-1]
		w.deliver(cell.Post{To: child.ID, Header: cell.DetachMail(e.ID, e.whereabouts(), false)})
		w.setParent(child, nil)
	}
}

// cutLoose ends an actor's own ties, when it outlasts a level or has had its last tick. Caches
// may remember one that has ended. It must not lead on to others, or through them to all that ever lived.
func (e *entity) cutLoose() {
	e.owner, e.player, e.parent, e.owned, e.attached = nil, nil, nil, 0, 0
	if e.kin != nil {
		e.kin.owned, e.kin.children = nil, nil
		if e.ended {
			e.kin.pawn, e.kin.possessor, e.kin.standsFor = nil, nil, nil
		}
	}
}
