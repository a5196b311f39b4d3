package actors

import (
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// Ref is an actor's id, which is the same on every side and is never reused
// within a match. It is resolved when it is read, so it may name an actor that
// has ended or has not arrived. The zero value names none.
type Ref uint64

// RefOf returns the reference in a property or an argument. r may be nil.
func RefOf(r *troupepb.Ref) Ref { return Ref(r.GetId()) }

// Proto returns the reference as a property or an argument holds it.
func (r Ref) Proto() *troupepb.Ref {
	if r == 0 {
		return nil
	}
	return &troupepb.Ref{Id: uint64(r)}
}

// View is what every actor shows to others. The generated views add a class's
// properties.
type View struct {
	Ref Ref
	// Class is the full name of the class's message.
	Class string
	// Position and Rotation have those of any parents applied.
	Position      Vec3
	Rotation      Rotation
	Velocity      Vec3
	Owner, Parent Ref
}

// Read returns an actor as of the end of the last tick, or on a client as it is
// now. The result is false if this side does not have the actor; on the server
// that includes the tick in which it is spawned.
func (c *Context) Read(actor Ref) (View, bool) {
	p := c.in().Read(uint64(actor))
	if p == nil {
		return View{}, false
	}
	class := p.Body.Root.Class
	return View{
		Ref: actor, Class: class.Name, Position: p.World.Position, Rotation: p.World.Rotation,
		Velocity: frame.Velocity(class, p.Nums), Owner: Ref(p.Owner), Parent: Ref(p.Nums[schema.Parent]),
	}, true
}

// Exists reports whether an actor is alive on this side.
func (c *Context) Exists(actor Ref) bool { return c.in().ClassOf(uint64(actor)) != nil }

// Nearby returns the actors of the kinds ACTOR and PAWN within radius of a point,
// nearest first, where [Context.Read] says that they are.
func (c *Context) Nearby(point Vec3, radius float64) []Ref {
	return refs(c.in().Near(point, radius, nil))
}

func refs(ids []uint64) []Ref {
	refs := make([]Ref, len(ids))
	for i, id := range ids {
		refs[i] = Ref(id)
	}
	return refs
}
