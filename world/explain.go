package world

import (
	"fmt"
	"math"
	"strings"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/link"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// Explanation says whether a client has an actor, and why.
type Explanation struct {
	// Class is empty if there is no such actor.
	Class string
	// Has says that a channel carries the actor to the client, and Arrived that
	// the client has acknowledged its arrival.
	Has, Arrived bool
	Why          string
	// Properties holds those of the actor and then of its components, by field number.
	Properties []Property
}

// Property says what becomes of one property on its way to a client.
type Property struct {
	// Component is empty for the actor's own, and else its class's name, with its Key.
	Component string
	Key       uint32
	Name      string
	Status    Status
	// Why names the condition that hides it, or what it waits for.
	Why string
}

// Status is how far a property is on its way to a client.
type Status string

const (
	// Sent means that the client has acknowledged the present value.
	Sent Status = "sent"
	// Waiting means that it is to get the present value.
	Waiting Status = "waiting"
	// Hidden means that it does not get the property's changes.
	Hidden Status = "hidden"
)

func (x Explanation) String() string {
	var b strings.Builder
	has := "does not have"
	if x.Has {
		has = "has"
	}
	fmt.Fprintf(&b, "the client %s the actor: %s", has, x.Why)
	for _, p := range x.Properties {
		name := p.Name
		if p.Component != "" {
			name = fmt.Sprintf("%s[%d].%s", p.Component, p.Key, name)
		}
		fmt.Fprintf(&b, "\n  %s: %s", name, p.Status)
		if p.Why != "" {
			fmt.Fprintf(&b, " (%s)", p.Why)
		}
	}
	return b.String()
}

// Explain says whether a player's client has an actor and why, and what becomes
// of each property, as of the last tick.
func (w *World) Explain(id actors.PlayerID, actor actors.Ref) (Explanation, error) {
	return fetchFor(w, id, func(p *peer) Explanation { return w.explain(p, w.entities[uint64(actor)]) })
}

func (w *World) explain(p *peer, e *entity) Explanation {
	switch {
	case e == nil:
		return Explanation{Why: "it has ended, or never existed"}
	case !e.published:
		return Explanation{Class: e.Class.Name, Why: "it is published with the next tick"}
	}
	v, _, who := e.testAll(p)
	x := Explanation{Class: e.Class.Name, Why: e.because(v, who)}
	var delivery link.Delivery
	if i := e.sightOf(p.id); i >= 0 {
		delivery = p.link.Delivery(e.sights[i].slot)
		x.Has, x.Arrived = true, delivery.Arrived
		if at := e.sights[i].leaveAt; at != 0 {
			x.Why += fmt.Sprintf(", but it lingers until tick %d", at)
		} else if !v.relevant() {
			x.Why += ", but it is dormant"
		}
	}
	whole, view := e.Body(), e.View(&p.feed.Viewer)
	root := view.Root
	root.Nums = e.History.Latest()
	var acked *frame.Part
	if body := delivery.Acknowledged.Body; body != nil {
		acked = &frame.Part{Mask: body.Root.Mask, Nums: delivery.Acknowledged.Nums, Blobs: body.Root.Blobs}
	}
	x.describe(&whole.Root, &root, acked, delivery)
	for i := range whole.Components {
		part := &whole.Components[i]
		x.describe(part, view.Component(part.ID), delivery.Acknowledged.Body.Component(part.ID), delivery)
	}
	return x
}

func (e *entity) because(v verdict, p *player) string {
	decider, via := e, ""
	for depth := 0; v != notReplicated && decider.player != p && decider.source() != nil && depth < 2*limits.Chain; depth++ {
		decider = decider.source()
		via = fmt.Sprintf("it shares the relevancy of actor %d, and ", decider.ID)
	}
	distance := fmt.Sprintf("%.1f m from the view point, with a cull distance of %g m",
		math.Sqrt(decider.World.Position.DistanceSquared(p.point)), decider.settings.CullDistance)
	if e.tornOff {
		return "it is torn off"
	}
	return via + [...]string{
		notReplicated:    "it does not replicate",
		notOwned:         "it is relevant only to its owner",
		notInAudience:    "the player is not in its audience",
		inAudience:       "the player is in its audience",
		outOfRange:       "it is out of range: " + distance,
		judgedIrrelevant: "its IsRelevantFor said no",
		always:           "it is always relevant",
		owned:            "the player owns it",
		inRange:          "it is in range: " + distance,
		judgedRelevant:   "its IsRelevantFor said yes",
	}[v]
}

// describe adds a part's properties. view is nil if the part does not
// replicate, and acked if the client has acknowledged nothing of it.
func (x *Explanation) describe(part, view, acked *frame.Part, d link.Delivery) {
	class := part.Class
	fields := class.ByNumber
	if !class.Component {
		fields = append([]int{schema.X}, fields...)
	}
	for _, i := range fields {
		p := Property{Name: class.Fields[i].Name, Status: Hidden}
		span := []int{i}
		if class.Component {
			p.Component, p.Key = class.Name, part.Key
		} else if i == schema.X {
			p.Name, span = "(movement)", nil
			for builtin := range schema.Builtins {
				span = append(span, builtin)
			}
		}
		switch condition := class.Fields[i].Condition; {
		case view == nil:
			p.Why = "the component does not replicate"
		case !view.Mask.Has(i) && condition == troupepb.PropOptions_NONE:
			p.Why = "replicate_movement is off"
		case !view.Mask.Has(i):
			p.Why = condition.String()
		case !x.Has:
			p.Why = "the client does not have the actor"
		case !d.Arrived:
			p.Status, p.Why = Waiting, "the actor has yet to arrive"
		case d.Current || holds(acked, view, span):
			p.Status = Sent
		default:
			p.Status, p.Why = Waiting, d.Obstacle
		}
		x.Properties = append(x.Properties, p)
	}
}

// holds reports whether an acknowledged part has the present values of some fields.
func holds(acked, now *frame.Part, fields []int) bool {
	for _, i := range fields {
		if acked == nil || !acked.Mask.Has(i) || i < now.Class.Nums && acked.Nums == nil || !now.SameField(acked, i) {
			return false
		}
	}
	return true
}
