package frame

import (
	"slices"

	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/internal/prefetch"
	"github.com/troupe-net/troupe/internal/schema"
)

// Actor is what has been published of one actor. The world writes it while it
// publishes, and connections read it while they send, so the two never meet.
type Actor struct {
	History History
	// Epoch changes whenever View or Standing may give another result.
	Epoch uint32
	// Interval is the least number of ticks between updates.
	Interval uint32
	// Changed holds the numbers that changed when it was last published.
	Changed schema.Mask
	// Serial names the actor in blocks. Unlike ids, serials are dense.
	Serial uint64
	// Forced is the last tick at which an update was forced.
	Forced uint64

	ID       uint64
	Class    *schema.Class
	Priority float64
	// World is the transform with those of its parents applied.
	World geom.Transform

	// Owner is an actor, Player the owning player, and Pilot the player for
	// whom the actor is autonomous. Each may be 0.
	Owner, Player, Pilot uint64
	// Provenance is nil unless a level placed the actor, or a step spawned it.
	Provenance *Provenance

	body *Body
	// public is what a viewer with no special standing sees, or nil if
	// audiences make that differ among them.
	public *Body
}

// Provenance is where an actor came from. It is immutable.
type Provenance struct {
	// Key is that under which the level placed it.
	Key    string
	Origin Origin
	// Player controlled the pawn of the origin.
	Player uint64
}

// Origin names a spawn by a pawn's step, in the same way on both sides. Number
// is the pawn's count of spawns, this one included. The zero value names none.
type Origin struct{ Pawn, Tick, Number uint64 }

// Prefetch asks for the fields that a connection reads of an actor that has changed.
func (a *Actor) Prefetch() {
	prefetch.Value(&a.History)
	prefetch.Value(&a.Forced)
}

// Body returns the whole body, hidden fields included.
func (a *Actor) Body() *Body { return a.body }

// SetBody publishes a body.
func (a *Actor) SetBody(b *Body) {
	a.body, a.public = b, nil
	if !b.hasAudience() {
		a.public = b.project(Standing{}, nil)
	}
	a.Epoch++
}

// Standing returns how the actor relates to a viewer.
func (a *Actor) Standing(v *Viewer) Standing {
	if seat := slices.Index(v.Players, a.Player); seat >= 0 {
		return Standing{Owner: a.Owner, Owned: true, Autonomous: a.Pilot == a.Player, Seat: uint32(seat)}
	}
	return Standing{Owner: a.Owner}
}

// View returns what a viewer sees of the body.
func (a *Actor) View(v *Viewer) *Body {
	s := a.Standing(v)
	if a.public != nil && !s.Owned && !s.Autonomous {
		return a.public
	}
	return a.body.project(s, v)
}
