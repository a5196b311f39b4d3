package cell

import (
	"cmp"
	"slices"
	"sync/atomic"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// reservation is the ids that a turn may give to its spawns: first, and every
// stride after it. Each actor of a round has its own, so ids do not depend on
// which actor runs first.
type reservation struct {
	first, stride uint64
	// used counts the ids taken. It is negative once the reservation has lapsed.
	used atomic.Int64
}

const lapsed = -1 << 62

// Reserve gives an idle instance the ids for its next turn.
func (in *Instance) Reserve(first, stride uint64) {
	in.ids.first, in.ids.stride = first, stride
	if in.ids.used.Load() != 0 {
		in.ids.used.Store(0)
	}
}

// Reserved returns how many of its reserved ids an idle instance has taken.
func (in *Instance) Reserved() uint64 { return uint64(max(in.ids.used.Load(), 0)) }

// Lapse ends the reservation of an instance that may be running, and returns
// how many ids it took.
func (in *Instance) Lapse() uint64 { return uint64(max(in.ids.used.Swap(lapsed), 0)) }

func (in *Instance) newID() uint64 {
	if n := in.ids.used.Add(1); n > 0 && in.ids.stride != 0 {
		return in.ids.first + uint64(n-1)*in.ids.stride
	}
	return in.env.Host.NewID()
}

// Birth is the options of a spawn.
type Birth struct {
	Transform     geom.Transform
	Owner, Parent uint64
	Args          proto.Message
	// Key is that under which the level places the actor, or empty.
	Key string
	// Audience, if not nil, becomes its relevancy.
	Audience *frame.Audience
}

// BirthOption sets part of a Birth.
type BirthOption struct{ apply func(*Birth) }

// NewBirthOption returns the option that runs apply.
func NewBirthOption(apply func(*Birth)) BirthOption { return BirthOption{apply} }

// Apply sets the option in b. The zero option sets nothing.
func (o BirthOption) Apply(b *Birth) {
	if o.apply != nil {
		o.apply(b)
	}
}

// Spawn constructs an actor, whose state init may set, and returns its id. It
// begins in the next round. The id is 0 if the spawn was refused.
func (in *Instance) Spawn(class *Class, init func(proto.Message), b Birth) uint64 {
	if b.Key != "" && in.checkKey(class, b.Key) != nil {
		return 0
	}
	var origin frame.Origin
	if class.Defaults.Replicates {
		origin = in.nextOrigin()
	}
	rank := 0
	if origin.Number != 0 && !in.OnServer() {
		rank = in.replica.prediction.nextRank(class)
		if id := in.env.Uplink.Foreseen(origin, class, rank); id != 0 {
			return id
		}
	} else if in.replaying {
		return 0
	}
	if b.Args != nil {
		b.Args = Clone(b.Args)
	}
	child := New(in.env, class, in.newID(), b.Args)
	if origin.Number != 0 {
		b.Owner, child.more().provenance = cmp.Or(b.Owner, in.id), frame.Provenance{Origin: origin, Player: in.OwningPlayer()}
	}
	if b.Key != "" {
		child.more().provenance.Key, in.extra.placing[b.Key] = b.Key, child.id
	}
	child.tick = in.tick
	if init != nil {
		if len(class.defaults) > 0 {
			child.Capture() // They are the last good values, should init set a bad one.
			child.root.known = nil
		}
		// The copy keeps the spawner from sharing memory with the new actor.
		draft := Clone(child.root.state)
		init(draft)
		proto.Reset(child.root.state)
		copyInto(child.root.state, draft)
	}
	if b.Audience != nil && in.OnServer() {
		_ = child.SetAudience(*b.Audience) // It reports its fault.
	}
	child.setParent(b.Parent)
	_, _ = child.SetPosition(b.Transform.Position), child.SetRotation(b.Transform.Rotation) // Each reports its fault.
	child.Capture()
	in.relate(child.id, b.Owner, class.Class)
	in.out.Effects = append(in.out.Effects, Spawn{child, b.Owner, rank}) // Even a replay can find a spawn that is new.
	return child.id
}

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

// Destroy ends an actor: the running one after its present callback, and
// another after the mail that it has been sent.
func (in *Instance) Destroy(id uint64) error {
	if in.replaying {
		return nil
	}
	class := in.ClassOf(id)
	if class == nil {
		return in.Refuse(reasons.NoActor, "Destroy", "")
	}
	if !in.OnServer() {
		if target := in.env.Uplink.Replica(id); target != nil && target.replica != nil {
			return in.env.Report.Refuse(reasons.NotAuthority, class.Name, "Destroy", "")
		}
	}
	if class == in.env.Game.director || class == in.env.Game.instance {
		return in.Refuse(reasons.WrongClass, "Destroy", "the game instance and the embedder's actor last as long as the match")
	}
	if id != in.id {
		in.Effect(Destroy{id})
	} else if in.doomed == "" {
		in.doomed = reasons.Destroyed
	}
	return nil
}

// Watch runs fn when an actor ends, or soon if it has ended.
func (in *Instance) Watch(id uint64, fn func(*Instance, reasons.Reason)) {
	if in.replaying {
		return
	}
	x := in.more()
	if x.watches == nil {
		x.watches = map[uint64][]func(*Instance, reasons.Reason){}
	}
	if x.watches[id] = append(slices.Clip(x.watches[id]), fn); len(x.watches[id]) == 1 {
		in.Effect(Watch{id})
	}
}

// AddWatcher appends to an actor's watchers. Before the list grows, it drops
// those that have ended.
func AddWatcher(watchers []uint64, id uint64, ended func(uint64) bool) []uint64 {
	if len(watchers) == cap(watchers) {
		watchers = slices.DeleteFunc(watchers, ended)
		watchers = slices.Grow(watchers, len(watchers))
	}
	return append(watchers, id)
}
