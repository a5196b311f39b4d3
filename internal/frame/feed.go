package frame

import (
	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/internal/wirepb"
)

// Message is a call or a reply, encoded once for all its recipients.
type Message struct {
	Kind wirepb.Kind
	// Call is the call, or that to which this replies.
	Call *schema.Call
	// Component is the id of the component that the call is on, or 0.
	Component uint64
	Body      []byte
	// Size counts the bytes of the arguments.
	Size int
}

// Feed is what changed for one connection in one tick. A slot is a small
// number by which the world and the connection both name a channel; one that
// closes is not reused within the tick.
type Feed struct {
	Viewer Viewer
	// Points holds where the viewer's players look from.
	Points []geom.Vec3
	// Regrouped says that the viewer's groups or players changed.
	Regrouped bool

	Opens []Opening
	// First holds those of the openings that are to begin before all others, in order.
	First []int32
	// Changes is in order of serial, and Calls in call order.
	Changes []int32
	Calls   []Delivery
	Closes  []Closing
}

// Opening says that an actor became relevant.
type Opening struct {
	Slot  int32
	Actor *Actor
}

// Delivery is a message for a channel.
type Delivery struct {
	Slot    int32
	Message *Message
}

// Closing says that a channel ends.
type Closing struct {
	Slot  int32
	Cause wirepb.Close_Cause
}

// Empty reports whether nothing changed.
func (f *Feed) Empty() bool {
	return len(f.Opens)+len(f.Changes)+len(f.Calls)+len(f.Closes) == 0 && !f.Regrouped
}

// Reset empties the feed for the next tick.
func (f *Feed) Reset() {
	const usualOpens = 16 // A newcomer's are many more, and their memory is given back.
	if clear(f.Opens); cap(f.Opens) > usualOpens+4*len(f.Opens) {
		f.Opens = nil
	}
	clear(f.Calls)
	f.Opens, f.Changes, f.Calls, f.Closes = f.Opens[:0], f.Changes[:0], f.Calls[:0], f.Closes[:0]
	f.First, f.Regrouped = nil, false
}
