package frame

import (
	"math"
	"slices"

	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// Access is what the server has set about who sees a part. It is immutable.
type Access struct {
	// Private says that a component does not replicate.
	Private bool
	// Off holds the CUSTOM fields that are switched off.
	Off schema.Mask
	// Audiences holds those of the AUDIENCE fields, by index.
	Audiences map[int]Audience
}

// Audience is the players and groups that see a field.
type Audience struct{ Players, Groups []uint64 }

// Viewer is who looks through a connection.
type Viewer struct {
	// Players holds the connection's players, by seat.
	Players []uint64
	Groups  []uint64
}

// Vacant is in the seat of a player who has left a connection that goes on.
const Vacant = math.MaxUint64

// Has reports whether a player is among the viewer's.
func (v *Viewer) Has(player uint64) bool { return slices.Contains(v.Players, player) }

// Has reports whether one of the viewer's players is in the audience.
func (a Audience) Has(v *Viewer) bool {
	return slices.ContainsFunc(a.Players, v.Has) ||
		slices.ContainsFunc(a.Groups, func(g uint64) bool { return slices.Contains(v.Groups, g) })
}

// Standing is how an actor relates to one viewer.
type Standing struct {
	Owner             uint64
	Owned, Autonomous bool
	// Seat is that of the owning player, if the viewer owns the actor.
	Seat uint32
}

// Private reports whether no client has the part.
func (p *Part) Private() bool { return p.Access != nil && p.Access.Private }

// visible returns the declared fields of a part whose changes a viewer gets.
func (p *Part) visible(s Standing, v *Viewer) schema.Mask {
	under := &p.Class.Conditions
	mask := under[troupepb.PropOptions_NONE].Union(under[troupepb.PropOptions_CUSTOM])
	if s.Owned {
		mask = mask.Union(under[troupepb.PropOptions_OWNER_ONLY]).Union(under[troupepb.PropOptions_INITIAL_OR_OWNER])
	} else {
		mask = mask.Union(under[troupepb.PropOptions_SKIP_OWNER])
	}
	if s.Autonomous {
		mask = mask.Union(under[troupepb.PropOptions_AUTONOMOUS_ONLY])
	} else {
		mask = mask.Union(under[troupepb.PropOptions_SIMULATED_ONLY])
	}
	if p.Access != nil {
		mask = mask.Minus(p.Access.Off)
		for field, audience := range p.Access.Audiences {
			if audience.Has(v) {
				mask = mask.With(field)
			}
		}
	}
	return mask
}

// OnArrival returns the fields that a viewer gets when the part arrives,
// whether or not it gets their changes.
func (p *Part) OnArrival() schema.Mask {
	under := &p.Class.Conditions
	mask := under[troupepb.PropOptions_INITIAL_ONLY].Union(under[troupepb.PropOptions_INITIAL_OR_OWNER])
	if !p.Class.Component {
		mask = mask.Union(schema.Movement())
	}
	return mask
}

// project returns what a viewer sees of a whole body. That is the body itself
// if it hides nothing.
func (b *Body) project(s Standing, v *Viewer) *Body {
	out := Body{Root: b.Root, Moves: b.Moves}
	out.Root.Mask = b.Root.visible(s, v)
	if b.Moves {
		out.Root.Mask = out.Root.Mask.Union(schema.Movement())
	}
	whole := out.Root.Mask == b.Root.Mask
	for _, p := range b.Components {
		mask := p.visible(s, v)
		whole = whole && mask == p.Mask && !p.Private()
		if !p.Private() {
			p.Mask = mask
			out.Components = append(out.Components, p)
		}
	}
	if whole {
		return b
	}
	hidden := out
	return &hidden
}

func (b *Body) hasAudience() bool {
	has := func(p Part) bool { return p.Access != nil && len(p.Access.Audiences) > 0 }
	return has(b.Root) || slices.ContainsFunc(b.Components, has)
}
