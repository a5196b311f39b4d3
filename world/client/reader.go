package client

import (
	"maps"
	"slices"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// Actors returns the actors that the client has, by id.
func (c *Client) Actors() []actors.Ref {
	refs := make([]actors.Ref, 0, len(c.actors))
	for _, id := range slices.Sorted(maps.Keys(c.actors)) {
		if c.actors[id].Class() != c.env.Game.Director() {
			refs = append(refs, actors.Ref(id))
		}
	}
	return refs
}

// Behaviour returns the B among the behaviours of one of the client's actors: its
// own, or else that of its oldest such component. The frame loop may read it between updates.
func Behaviour[B any](c *Client, actor actors.Ref) (b B, ok bool) {
	if a := c.actors[uint64(actor)]; a != nil {
		return actors.Behaviour[B]((*actors.Context)(a.Instance))
	}
	return b, false
}

// Snapshot is the replicated actors as one side holds them, as is world.Snapshot.
type Snapshot = frame.Snapshot

// Snapshot returns the client's copies of the server's actors, as game code
// finds them, for comparison with world.World.Snapshot.
func (c *Client) Snapshot() (s Snapshot) {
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

func (r *reader) Read(id uint64, as cell.Sight, into *cell.Published) bool {
	a := r.actors[id]
	if a == nil {
		return false
	}
	a.Capture()
	live, _ := r.Live(id)
	at, ok := r.seen(a, as)
	*into = cell.Published{Nums: append(into.Nums[:0], a.Outcome().Nums...), Body: a.Outcome().Body, World: at, Owner: live.Owner}
	return ok
}

func (r *reader) seen(a *actor, as cell.Sight) (geom.Transform, bool) {
	if as.Age == 0 {
		return a.WorldTransform(), true
	}
	return (*Client)(r).locate(a, moment{whole: as.Tick}.plus(-as.Age), false, 0)
}

func (r *reader) Locate(id uint64) (geom.Transform, bool) {
	if a := r.actors[id]; a != nil {
		return a.WorldTransform(), true
	}
	return geom.Transform{}, false
}

func (r *reader) Near(point geom.Vec3, radius float64, class *schema.Class, as cell.Sight) []uint64 {
	var found cell.Neighbours
	for id, a := range r.actors {
		if class != nil && a.Class().Class != class || class == nil && !a.Class().Physical() {
			continue
		}
		at, ok := r.seen(a, as)
		if d := at.Position.DistanceSquared(point); ok && radius >= 0 && d <= radius*radius {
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
		if l.Owner = standing.Owner; r.seatOf(standing) != nil {
			l.Player = r.seatOf(standing).id
		}
	case r.actors[a.owner] != nil:
		l.Owner = a.owner
	}
	return l, true
}

func (r *reader) Player(id uint64) (cell.Player, bool) {
	if i := slices.IndexFunc(r.seats, func(s seat) bool { return s.id == id }); i >= 0 && id != 0 {
		return r.seats[i].describe(), true
	}
	return cell.Player{}, false
}

func (r *reader) Players(entered bool) (players []cell.Player) {
	for i := range r.seats {
		if s := &r.seats[i]; entered == (s.controller != 0) {
			players = append(players, s.describe())
		}
	}
	return players
}

func (r *reader) Groups(uint64) []uint64 { return nil }

func (r *reader) PlayerStates() []uint64 {
	return idsOf(r.actors, func(a *actor) bool { return a.Class().Kind == troupepb.ActorOptions_PLAYER_STATE })
}

func (r *reader) All(class *schema.Class) []uint64 {
	return idsOf(r.actors, func(a *actor) bool { return a.Class().Class == class })
}

func (r *reader) Children(id uint64) []uint64 {
	return idsOf(r.attached, func(a *actor) bool { return a.Parent() == id })
}

func idsOf(among map[uint64]*actor, keep func(*actor) bool) (ids []uint64) {
	for id, a := range among {
		if keep(a) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

func (r *reader) Stage() cell.Stage {
	stage := cell.Stage{Level: r.level.name, State: r.level.state}
	if r.instance != nil {
		stage.Instance = r.instance.ID()
	}
	return stage
}

func (r *reader) Placed(key string) (id uint64, destroyed bool) {
	id = r.level.placed[key]
	return id, id == 0 && r.level.gone[key]
}

func (r *reader) NewID() uint64 { return r.newID() }
