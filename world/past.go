package world

import (
	"math"

	"github.com/troupe-net/troupe/actors/geom"
	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/internal/frame"
	"github.com/troupe-net/troupe/internal/limits"
	"github.com/troupe-net/troupe/internal/schema"
)

// past is what the world needs, besides the actors' histories, to look at itself
// as a player saw it.
type past struct {
	// keep is the most ticks that any view reaches back, and lag the part of them
	// that the slowest class adds.
	keep uint64
	lag  float64
	// strides holds the longest move of each recent tick, at its number modulo
	// their count. An actor is no farther than their sum from where it was seen.
	strides []stride
}

type stride struct {
	tick    uint64
	squared float64
}

func (p *past) init(env *cell.Env) {
	for _, class := range env.Game.Table().Classes {
		p.lag = max(p.lag, class.Lag(env.TickRate))
	}
	p.keep = uint64(math.Ceil(env.RewindTicks()+p.lag)) + 1
	p.strides = make([]stride, p.keep+1)
}

// note takes a move that is published with a tick.
func (p *past) note(tick uint64, from, to geom.Vec3) {
	s := &p.strides[tick%uint64(len(p.strides))]
	if squared := from.DistanceSquared(to); s.tick != tick || s.squared < squared {
		*s = stride{tick, squared}
	}
}

// drift returns how far any actor can have come since a player saw it.
func (p *past) drift(as cell.Sight) (metres float64) {
	for _, s := range p.strides {
		if float64(int64(as.Tick-s.tick)) <= as.Age+p.lag+1 {
			metres += math.Sqrt(s.squared)
		}
	}
	return metres
}

// seen returns an actor's numbers and its place as a player saw them, or false
// if it was not yet to be seen. The numbers may lie in scratch. The caller holds mu.
func (r *reader) seen(e *entity, as cell.Sight, depth int, scratch []int64) (nums []int64, at geom.Transform, ok bool) {
	if as.Age <= 1 || r.sameScreen(e.Pilot, as.Player) {
		return e.History.Latest(), e.World, true
	}
	age := as.Age + e.Class.Lag(r.config.TickRate)
	back := math.Ceil(age)
	if uint64(back) > as.Tick {
		return nil, at, false
	}
	tick := as.Tick - uint64(back)
	if nums = e.History.At(tick, scratch); nums == nil {
		return nil, at, false
	}
	at = frame.Transform(e.Class, nums)
	var later [2 * schema.Builtins]int64
	if next := e.History.At(tick+1, later[:0]); next[schema.Teleports] == nums[schema.Teleports] && next[schema.Parent] == nums[schema.Parent] {
		at = at.Lerp(frame.Transform(e.Class, next), back-age)
	}
	if nums[schema.Parent] == 0 {
		return nums, at, true
	}
	if parent := r.entities[uint64(nums[schema.Parent])]; parent != nil && parent.published && depth < limits.Chain {
		if _, anchor, ok := r.seen(parent, as, depth+1, nil); ok {
			return nums, anchor.Compose(at), true
		}
	}
	return nums, e.World, true
}

// sameScreen reports whether a pilot, which may be 0, is on a player's connection.
func (r *reader) sameScreen(pilot, player uint64) bool {
	if pilot == 0 || pilot == player {
		return pilot != 0
	}
	a, b := r.players[pilot], r.players[player]
	return a != nil && b != nil && a.peer != nil && a.peer == b.peer
}
