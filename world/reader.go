package world

import (
	"cmp"
	"slices"

	"github.com/troupe-net/troupe/actors/cell"
	"github.com/troupe-net/troupe/internal/geom"
	"github.com/troupe-net/troupe/internal/schema"
)

// reader is the world as its actors read it. It implements cell.Host.
type reader World

func (r *reader) Read(id uint64, into *cell.Published) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	e := r.entities[id]
	if e == nil || !e.published {
		return false
	}
	*into = cell.Published{Nums: append(into.Nums[:0], e.History.Latest()...), Body: e.Body(), World: e.World, Owner: e.Owner}
	return true
}

func (r *reader) Locate(id uint64) (geom.Transform, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if e := r.entities[id]; e != nil && e.published {
		return e.World, true
	}
	return geom.Transform{}, false
}

func (r *reader) Near(point geom.Vec3, radius float64, class *schema.Class) []uint64 {
	var found cell.Neighbours
	r.mu.RLock()
	r.space.Near(point, radius, func(e *entity, distance float64) {
		if class == nil || e.Class == class {
			found.Add(e.ID, distance)
		}
	})
	r.mu.RUnlock()
	return found.Sorted()
}

func (r *reader) Live(id uint64) (cell.Live, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	e := (*World)(r).living(id)
	if e == nil {
		return cell.Live{}, false
	}
	l := cell.Live{Class: e.Class, Owner: e.owner.id()}
	if p := e.player; p != nil && p.controller == e {
		l.Player = p.id
	}
	return l, true
}

func (r *reader) Player(id uint64) (cell.Player, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if p := r.players[id]; p != nil {
		return p.describe(), true
	}
	return cell.Player{}, false
}

func (r *reader) Players() []cell.Player {
	r.mu.RLock()
	defer r.mu.RUnlock()
	var players []cell.Player
	for _, p := range r.players {
		if !p.closed && !p.controller.ended {
			players = append(players, p.describe())
		}
	}
	slices.SortFunc(players, func(a, b cell.Player) int { return cmp.Compare(a.Controller, b.Controller) })
	return players
}

func (r *reader) Mode() uint64 { return r.mode }

func (r *reader) NewID() uint64 { return farIDs + r.far.Add(1) }
