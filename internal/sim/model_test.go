package sim

import (
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// part is the model of an actor's own state, or of a component's.
type part struct {
	shape shape
	// serial is 0 for the actor itself.
	serial int64
	key    uint32
	state  proto.Message
	// values is replaced and never changed, so frames share it.
	values    []string
	private   bool
	off       map[string]bool
	audiences map[string]actors.Audience
}

func newPart(s shape, state proto.Message) *part {
	return &part{shape: s, state: state, off: map[string]bool{}, audiences: map[string]actors.Audience{}}
}

// unit is the model of an actor on the server. It is written from the
// documented rules, and asks the runtime nothing but the actor's id.
type unit struct {
	id actors.Ref
	// parts holds the actor's own, and then its components.
	parts []*part
	movement
	// At most one of owner and seat is set. seat is the player whose controller owns it.
	owner, carrier *unit
	seat           *player

	relevancy actors.Relevancy
	cull      float64
	// linger is in steps.
	linger int

	replicates, moves, everAttached, dormant bool

	// born, ended and tornOff are steps, or 0.
	born, ended, tornOff int
	// last is how it stood to each player when it ended.
	last map[*player]standing
	// stale says that a client has lost it, and its stamp has not changed since.
	stale bool
	// calls holds those of this step that go to clients.
	calls []*call
	// former is an ended unit whose relevancy it shared, and rode says that this carried it.
	// It goes on sharing that if the two end in one step.
	former *unit
	rode   bool
}

// standing is what a client is told of its relation to an actor.
type standing struct {
	owner             actors.Ref
	owned, autonomous bool
}

func (u *unit) player() *player {
	for u.owner != nil {
		u = u.owner
	}
	return u.seat
}

func (u *unit) standing(p *player) standing {
	if u.ended != 0 {
		return u.last[p]
	}
	st := standing{owned: u.player() == p, autonomous: p.pawn == u}
	if u.owner != nil {
		st.owner = u.owner.id
	} else if u.seat != nil {
		st.owner = u.seat.controller
	}
	return st
}

// setOwner also ends a possession, unless the owner stays the same.
func (u *unit) setOwner(owner *unit, seat *player) {
	if u.seat != nil && u.seat != seat && u.seat.pawn == u {
		u.seat.pawn = nil
	}
	u.owner, u.seat = owner, seat
}

// dependsOn reports whether a chain of owners and parents leads to other.
func (u *unit) dependsOn(other *unit) bool {
	return u != nil && (u == other || u.owner.dependsOn(other) || u.carrier.dependsOn(other))
}

// whereabouts returns the position and yaw with those of any parents applied.
func (u *unit) whereabouts() (actors.Vec3, float64) {
	if u.carrier == nil {
		return u.position, u.yaw
	}
	origin, yaw := u.carrier.whereabouts()
	offset := u.position
	for range int(yaw / 90) {
		offset.X, offset.Y = -offset.Y, offset.X
	}
	return origin.Add(offset), math.Mod(yaw+u.yaw, 360)
}

func (u *unit) gear(key uint32) *part {
	for _, g := range u.parts[1:] {
		if g.key == key {
			return g
		}
	}
	return nil
}

// note renders a part anew, after a change.
func (u *unit) note(p *part) { p.values = p.shape.values(p.state, u.movement) }

type verdict int

const (
	// barred closes a channel at once, and distant after the linger time.
	barred verdict = iota
	distant
	relevant
)

// judge applies V1 and A13. It also returns the actor whose linger time and dormancy count.
func (u *unit) judge(p *player) (verdict, *unit) {
	switch {
	case u.relevancy == actors.RelevancyAlways || u.standing(p).owned:
		return relevant, u
	case u.relevancy == actors.RelevancyUseOwner && u.owner != nil && u.owner != u.carrier:
		v, _ := u.owner.judge(p)
		return v, u
	case u.relevancy == actors.RelevancyUseOwner && u.seat != nil, u.relevancy == actors.RelevancyOwnerOnly:
		return barred, u
	case u.former != nil && u.former.ended == u.ended && u.rode:
		return u.former.judge(p)
	case u.former != nil && u.former.ended == u.ended:
		v, _ := u.former.judge(p)
		return v, u
	case u.carrier != nil:
		return u.carrier.judge(p)
	case u.position.DistanceSquared(p.point) <= u.cull*u.cull:
		return relevant, u
	}
	return distant, u
}

// follows reports whether a unit shares another's relevancy.
func (u *unit) follows(other *unit) bool {
	if u.relevancy == actors.RelevancyUseOwner && (u.owner != nil || u.seat != nil) {
		return u.owner == other
	}
	return u.carrier == other && u.relevancy != actors.RelevancyAlways && u.relevancy != actors.RelevancyOwnerOnly
}

// visible applies P6. It returns a bit for each field whose changes the player gets.
func (u *unit) visible(of *part, p *player, st standing) (mask uint64) {
	for i := range of.shape {
		f, shown := &of.shape[i], false
		switch f.condition {
		case troupepb.PropOptions_NONE:
			shown = f.desc != nil || u.moves || u.everAttached
		case troupepb.PropOptions_OWNER_ONLY, troupepb.PropOptions_INITIAL_OR_OWNER:
			shown = st.owned
		case troupepb.PropOptions_SKIP_OWNER:
			shown = !st.owned
		case troupepb.PropOptions_SIMULATED_ONLY:
			shown = !st.autonomous
		case troupepb.PropOptions_AUTONOMOUS_ONLY:
			shown = st.autonomous
		case troupepb.PropOptions_CUSTOM:
			shown = !of.off[f.name]
		case troupepb.PropOptions_AUDIENCE:
			to := of.audiences[f.name]
			shown = slices.Contains(to.Players, p.ID) || slices.ContainsFunc(to.Groups, func(g actors.Group) bool { return slices.Contains(p.groups, g) })
		}
		if shown {
			mask |= 1 << i
		}
	}
	return mask
}

// end takes a unit out of the model. What it owned is unowned, and what it
// carried stays in place.
func (s *simulation) end(u *unit) {
	u.last = map[*player]standing{}
	for _, p := range s.players {
		if u.last[p] = u.standing(p); p.pawn == u {
			p.pawn = nil
		}
	}
	u.ended = s.step
	for _, other := range s.living() {
		if other.follows(u) {
			other.former, other.rode = u, other.carrier == u
		}
		if other.owner == u {
			other.setOwner(nil, nil)
		}
		if other.carrier == u {
			s.count(lostParent)
			other.position, other.yaw = other.whereabouts()
			other.carrier, other.parent = nil, 0
			other.note(other.parts[0])
		}
	}
}

// unseat takes a player's controller out of the model.
func (s *simulation) unseat(p *player) {
	p.seated = false
	for _, u := range s.living() {
		if u.seat == p {
			u.setOwner(nil, nil)
		}
	}
}

func (s *simulation) living() []*unit {
	return slices.DeleteFunc(slices.Clone(s.units), func(u *unit) bool { return u.ended != 0 })
}
