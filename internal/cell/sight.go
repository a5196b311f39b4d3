package cell

import (
	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/schema"
)

// Read returns another actor as it was last published, until the next Read, or nil.
func (in *Instance) Read(id uint64) *Published {
	if x := in.more(); in.env.Host.Read(id, in.sight(), &x.read) {
		return &x.read
	}
	return nil
}

// LastRead returns the result of the last Read.
func (in *Instance) LastRead() *Published { return &in.more().read }

// Near returns the actors within radius of a point, as Read finds them.
func (in *Instance) Near(point geom.Vec3, radius float64, class *schema.Class) []uint64 {
	return in.env.Host.Near(point, radius, class, in.sight())
}

// AsSeen runs fn with reads as the calling player saw the world, or on a client
// as that shows it.
func (in *Instance) AsSeen(fn func(*Instance)) {
	if in.OnServer() && in.caller.age > in.env.RewindTicks() {
		in.env.Report.Drop(reasons.ViewTooOld, in.root.class.Name, "AsSeen")
	}
	defer func(was bool) { in.rewound = was }(in.rewound)
	in.rewound = true
	fn(in)
}

// RewindTicks returns the limit Rewind in ticks.
func (env *Env) RewindTicks() float64 { return env.Limits.Rewind.Seconds() * float64(env.TickRate) }

func (in *Instance) sight() Sight {
	switch {
	case !in.rewound:
		return Sight{}
	case in.OnServer():
		return Sight{in.tick, min(in.caller.age, in.env.RewindTicks()), in.caller.player}
	case in.stepping:
		return Sight{Tick: in.tick, Age: in.caller.age}
	}
	return Sight{Tick: in.tick, Age: in.env.Uplink.View()}
}

// age returns how old a view is by now. It is in parts of a tick before the stamp.
func (in *Instance) age(stamp uint64, view uint32) float64 {
	if view == 0 {
		return 0
	}
	return float64(int64(in.tick-stamp)) + float64(view)/limits.ViewParts
}

// Display returns where this side shows an actor, and whether it does.
func (in *Instance) Display(id uint64) (geom.Transform, bool) {
	if in.OnServer() {
		var published Published
		ok := in.env.Host.Read(id, Sight{}, &published)
		return published.World, ok
	}
	return in.env.Uplink.Display(id)
}
