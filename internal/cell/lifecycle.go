package cell

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/mailpb"
)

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

func (in *Instance) takeEnded(m *mailpb.Ended) {
	watches := in.extra.watches[m.Actor]
	delete(in.extra.watches, m.Actor)
	for _, fn := range watches {
		fn(in, reasons.Reason(m.Reason))
	}
}
