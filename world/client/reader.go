package client

import (
	"maps"
	"slices"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/cell"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/geom"
	"github.com/troupe-net/troupe/internal/schema"
)

// Player returns the client's player. It has no Controller until that has arrived.
func (c *Client) Player() actors.Player {
	return actors.Player{ID: actors.PlayerID(c.player), Controller: actors.Ref(c.controller), Pawn: actors.Ref(c.pawn())}
}

// Actors returns the actors that the client has, by id.
func (c *Client) Actors() []actors.Ref {
	refs := make([]actors.Ref, 0, len(c.actors))
	for _, id := range slices.Sorted(maps.Keys(c.actors)) {
		if c.actors[id] != c.director {
			refs = append(refs, actors.Ref(id))
		}
	}
	return refs
}

// Behaviour returns the behaviour of one of the client's actors, if it is a B.
// The frame loop may read it between updates.
func Behaviour[B any](c *Client, actor actors.Ref) (b B, ok bool) {
	if a := c.actors[uint64(actor)]; a != nil {
		b, ok = a.Behaviour().(B)
	}
	return b, ok
}

// Snapshot returns the client's copies of the server's actors, as game code
// finds them, for comparison with world.World.Snapshot.
func (c *Client) Snapshot() (s frame.Snapshot) {
	for id, a := range c.actors {
		if standing, replica := a.Standing(); replica {
			a.Capture()
			frame.Record(&s, id, standing, frame.State{Nums: a.Outcome().Nums, Body: a.Outcome().Body})
		}
	}
	return s
}

// reader is the client as its actors read it. It implements cell.Host.
type reader Client

func (r *reader) Read(id uint64, into *cell.Published) bool {
	a := r.actors[id]
	if a == nil {
		return false
	}
	a.Capture()
	live, _ := r.Live(id)
	*into = cell.Published{Nums: append(into.Nums[:0], a.Outcome().Nums...), Body: a.Outcome().Body, World: a.WorldTransform(), Owner: live.Owner}
	return true
}

func (r *reader) Locate(id uint64) (geom.Transform, bool) {
	if a := r.actors[id]; a != nil {
		return a.WorldTransform(), true
	}
	return geom.Transform{}, false
}

func (r *reader) Near(point geom.Vec3, radius float64, class *schema.Class) []uint64 {
	var found cell.Neighbours
	for id, a := range r.actors {
		if class != nil && a.Class().Class != class || a.Class().ServerOnly() {
			continue
		}
		if d := a.WorldTransform().Position.DistanceSquared(point); radius >= 0 && d <= radius*radius {
			found.Add(id, d)
		}
	}
	return found.Sorted()
}

func (r *reader) Live(id uint64) (cell.Live, bool) {
	a := r.actors[id]
	if a == nil {
		return cell.Live{}, false
	}
	l := cell.Live{Class: a.Class().Class}
	standing, replica := a.Standing()
	switch {
	case replica:
		if l.Owner = standing.Owner; standing.Owned {
			l.Player = r.player
		}
	case r.actors[a.owner] != nil:
		l.Owner = a.owner
	}
	return l, true
}

func (r *reader) Player(id uint64) (cell.Player, bool) {
	if id == 0 || id != r.player {
		return cell.Player{}, false
	}
	return cell.Player{ID: id, Controller: r.controller, Pawn: r.pawn()}, true
}

func (r *reader) Players() []cell.Player {
	if p, ok := r.Player(r.player); ok {
		return []cell.Player{p}
	}
	return nil
}

func (r *reader) Mode() uint64 { return 0 }

func (r *reader) NewID() uint64 { return r.newID() }
