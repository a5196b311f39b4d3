package cell

import (
	"cmp"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// live returns an actor's relations as this turn's effects will leave them.
func (in *Instance) live(id uint64) (l Live, ok bool) {
	l, ok = in.env.Host.Live(id)
	if in.extra == nil {
		return l, ok
	}
	if change, changed := in.extra.relations[id]; changed {
		if l.Owner = change.Owner; change.Class != nil {
			l.Class, ok = change.Class, true
		}
	}
	return l, ok
}

// relate notes the owner that an effect of this turn gives an actor. The class
// is nil unless the turn spawns it.
func (in *Instance) relate(id, owner uint64, class *schema.Class) {
	x := in.more()
	if x.relations == nil {
		x.relations = map[uint64]Live{}
	}
	x.relations[id] = Live{Class: cmp.Or(class, x.relations[id].Class), Owner: owner}
}

// ClassOf returns the class of an actor that is alive on this side, or nil.
func (in *Instance) ClassOf(id uint64) *Class {
	if l, ok := in.live(id); ok {
		return in.env.Game.classOf(l.Class)
	}
	return nil
}

// Owner returns the actor's owner, or 0.
func (in *Instance) Owner() uint64 {
	l, _ := in.live(in.id)
	return l.Owner
}

// OwningPlayer returns the player at the top of the actor's chain of owners, or 0.
func (in *Instance) OwningPlayer() uint64 {
	if in.replica != nil {
		l, _ := in.env.Host.Live(in.id)
		return l.Player
	}
	return in.playerOf(in.id)
}

func (in *Instance) playerOf(id uint64) uint64 {
	l, _ := in.live(id)
	for range limits.Chain {
		if l.Owner == 0 || l.Player != 0 {
			return l.Player
		}
		l, _ = in.live(l.Owner)
	}
	return 0
}

// SetOwner changes the actor's owner, from its next call on.
func (in *Instance) SetOwner(owner uint64) error {
	if in.replica != nil {
		return in.Refuse(reasons.NotAuthority, "SetOwner", "")
	}
	if in.root.class.Kind == troupepb.ActorOptions_CONTROLLER {
		return in.Refuse(reasons.WrongClass, "SetOwner", "a controller is the top of its chain, and has no owner")
	}
	if !in.root.class.Spawnable() && in.root.class != in.env.Game.director {
		return in.Refuse(reasons.WrongClass, "SetOwner", "the runtime decides who owns a "+in.root.class.Kind.String())
	}
	if err := in.checkOwner(in.id, owner, "SetOwner"); err != nil {
		return err
	}
	in.relate(in.id, owner, nil)
	in.Effect(SetOwner{owner})
	return nil
}

func (in *Instance) checkOwner(actor, owner uint64, member string) error {
	for depth := 0; owner != 0; depth++ {
		l, ok := in.live(owner)
		if !ok && depth == 0 {
			return in.Refuse(reasons.NoActor, member, "")
		}
		if owner == actor || depth == limits.Chain-1 {
			return in.Refuse(reasons.Cycle, member, "")
		}
		owner = l.Owner
	}
	return nil
}

// Possess gives a controller a pawn, or with 0 none.
func (in *Instance) Possess(controller, pawn uint64) error {
	if err := in.RequireServer("Possess"); err != nil {
		return err
	}
	c, p := in.ClassOf(controller), in.ClassOf(pawn)
	if c == nil || p == nil && pawn != 0 {
		return in.Refuse(reasons.NoActor, "Possess", "")
	}
	if c.Kind != troupepb.ActorOptions_CONTROLLER || p != nil && p.Kind != troupepb.ActorOptions_PAWN {
		return in.Refuse(reasons.WrongClass, "Possess", "it takes an actor of kind CONTROLLER, and one of kind PAWN")
	}
	if pawn != 0 {
		in.relate(pawn, controller, nil)
	}
	in.Effect(Possess{controller, pawn})
	return nil
}
