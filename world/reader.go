package world

import (
	"cmp"
	"slices"

	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/schema"
)

// reader is the world as its actors read it. It implements cell.Host.
type reader World

func (r *reader) Read(id uint64, as cell.Sight, into *cell.Published) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	e := r.entities[id]
	if e == nil || !e.published {
		return false
	}
	nums, at, ok := r.seen(e, as, 0, into.Nums)
	*into = cell.Published{Nums: append(into.Nums[:0], nums...), Body: e.Body(), World: at, Owner: e.Owner}
	return ok
}

func (r *reader) Locate(id uint64) (geom.Transform, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if e := r.entities[id]; e != nil {
		return e.World, true
	}
	return geom.Transform{}, false
}

func (r *reader) Near(point geom.Vec3, radius float64, class *schema.Class, as cell.Sight) []uint64 {
	var found cell.Neighbours
	r.mu.RLock()
	reach := radius
	if as.Age > 1 && radius >= 0 {
		reach += r.past.drift(as)
	}
	r.space.Near(point, reach, func(e *entity, distance float64) {
		if class != nil && e.Class != class || class == nil && !e.Class.Physical() {
			return
		}
		if as.Age > 1 {
			var scratch [2 * schema.Builtins]int64
			_, at, ok := r.seen(e, as, 0, scratch[:0])
			if distance = at.Position.DistanceSquared(point); !ok || distance > radius*radius {
				return
			}
		}
		found.Add(e.ID, distance)
	})
	r.mu.RUnlock()
	return found.Sorted()
}

func (r *reader) All(class *schema.Class) []uint64 {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return idsOf(r.byClass[class.Index], func(e *entity) bool { return e.published })
}

func (r *reader) Children(id uint64) []uint64 {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if e := r.entities[id]; e != nil && e.kin != nil {
		return idsOf(e.kin.children, func(e *entity) bool { return !e.ended })
	}
	return nil
}

func idsOf(list []*entity, keep func(*entity) bool) []uint64 {
	ids := make([]uint64, 0, len(list))
	for _, e := range list {
		if keep(e) {
			ids = append(ids, e.ID)
		}
	}
	slices.Sort(ids)
	return ids
}

func (r *reader) Groups(player uint64) []uint64 {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if p := r.players[player]; p != nil {
		return p.groups
	}
	return nil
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

func (r *reader) Players(entered bool) []cell.Player {
	r.mu.RLock()
	defer r.mu.RUnlock()
	var players []cell.Player
	for _, p := range r.players {
		if !p.gone && entered == (p.controller != nil) && (!entered || !p.controller.ended) {
			players = append(players, p.describe())
		}
	}
	slices.SortFunc(players, func(a, b cell.Player) int {
		return cmp.Or(cmp.Compare(a.Controller, b.Controller), cmp.Compare(a.ID, b.ID))
	})
	return players
}

func (r *reader) PlayerStates() (states []uint64) {
	for _, p := range r.Players(true) {
		if p.State != 0 {
			states = append(states, p.State)
		}
	}
	return states
}

func (r *reader) Stage() cell.Stage {
	r.mu.RLock()
	defer r.mu.RUnlock()
	l := &r.level
	return cell.Stage{Level: l.Name, Instance: l.instance.id(), Mode: l.mode.id(), State: l.state.id()}
}

func (r *reader) Placed(key string) (id uint64, destroyed bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	e, placed := r.level.placed[key]
	return e.id(), placed && e == nil
}

func (r *reader) NewID() uint64 { return farIDs + r.far.Add(1) }
