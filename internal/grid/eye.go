package grid

import (
	"math"

	"github.com/troupe-net/troupe/actors/geom"
)

const (
	// slack is how many metres to either side of the edge of sight an eye keeps things.
	// A wider rim lasts longer, and costs more in each round.
	slack = 6
	// maxStride is the longest move in a round that eyes are not told of.
	maxStride = slack / 4.0
	// rounding is more than a distance can be off by, even a long way from the origin.
	rounding = 0.01
)

// event is a change that the rims of eyes do not allow for: an arrival, a new
// radius, a first move or a long one.
type event[T any] struct {
	entry[T]
	// from is within maxStride of where the thing was as the round began, and
	// radius what it had then, or 0.
	from   geom.Vec3
	radius float64
	// returned says that it had been removed, so that where eyes last saw it is unknown.
	returned bool
}

// drifts takes a move, and reports whether it is short enough to be no news.
func (g *Grid[T]) drifts(spot *Spot[T], to geom.Vec3) bool {
	if spot.round != g.round {
		spot.round, spot.moved = g.round, 0
	}
	moved := float64(spot.moved) + spot.at.Distance(to)
	if spot.moved = float32(moved); moved > maxStride {
		return false
	}
	g.stride = max(g.stride, moved)
	return true
}

func (g *Grid[T]) announce(spot *Spot[T], value T, at geom.Vec3, radius float64) {
	e := event[T]{entry: entry[T]{at: at, square: radius * radius, value: value, spot: spot, restless: spot.restless}, from: spot.at}
	if spot.cell != nil {
		e.radius = spot.radius
	} else {
		e.returned = spot.radius > 0
	}
	g.news = append(g.news, e)
}

// EndRound follows the Look of every eye.
func (g *Grid[T]) EndRound() {
	const kept = 256
	if clear(g.news); cap(g.news) > kept {
		g.news = nil
	}
	g.round, g.drift, g.stride, g.news = g.round+1, g.drift+g.stride, 0, g.news[:0]
}

// Eye is a view point. It keeps the few things that lie near the edge of its sight,
// and in each round tests only those, until it or any thing may have crossed the rim.
//
// Invariant: rim has every thing that was within slack of its radius from anchor
// when it was gathered or announced. It may also have stale copies.
type Eye[T any] struct {
	at, anchor geom.Vec3
	// drift is the grid's as the rim was gathered, and most the length at which it is gathered anew.
	drift float64
	most  int
	rim   []entry[T]
}

// Open puts an eye at a point, after a round's Puts. It then needs a Look in every round.
func (g *Grid[T]) Open(eye *Eye[T], at geom.Vec3) {
	clear(eye.rim)
	eye.at, eye.anchor, eye.drift, eye.rim = at, at, g.drift+g.stride, eye.rim[:0]
	for _, l := range g.levels {
		if l.reach == 0 {
			continue
		}
		l.scanRim(at, slack+rounding, func(entries []entry[T]) {
			for i := range entries {
				eye.consider(&entries[i])
			}
		})
	}
	eye.most = 2*len(eye.rim) + 64
}

// consider adds a thing to the rim, if it lies there.
func (eye *Eye[T]) consider(e *entry[T]) {
	if math.Abs(e.place().Distance(eye.anchor)-math.Sqrt(e.square)) <= slack+rounding {
		eye.rim = append(eye.rim, *e)
		eye.rim[len(eye.rim)-1].seen = e.seenFrom(eye.at)
	}
}

// Look moves an eye, after a round's Puts. It visits, at least once each, the things
// in the grid that it has started or stopped seeing. It may visit others, even removed ones.
func (g *Grid[T]) Look(eye *Eye[T], to geom.Vec3, visit func(T)) {
	// The next round's stride must still fit, for its first half.
	worn := eye.anchor.Distance(to)+g.drift+g.stride-eye.drift > slack-maxStride || len(eye.rim)+len(g.news) > eye.most
	if !worn {
		g.follow(eye, to, visit)
		for i := range g.news {
			eye.consider(&g.news[i].entry)
		}
		return
	}
	g.follow(eye, eye.at, visit)
	if to != eye.at {
		g.flips(eye.at, to, visit)
	}
	g.Open(eye, to)
}

// follow moves an eye within what its rim allows for.
func (g *Grid[T]) follow(eye *Eye[T], to geom.Vec3, visit func(T)) {
	if to != eye.at || g.stride > 0 {
		for i := range eye.rim {
			if e := &eye.rim[i]; e.seenFrom(to) != e.seen {
				e.seen = !e.seen
				visit(e.value)
			}
		}
	}
	for i := range g.news {
		e := &g.news[i]
		beyond := math.Inf(1)
		if e.radius > 0 {
			beyond = e.from.Distance(eye.at) - e.radius
		}
		r := e.spot.radius
		if seen := r > 0 && e.spot.at.DistanceSquared(to) <= r*r; e.returned || seen != (beyond < 0) || math.Abs(beyond) <= maxStride+rounding {
			visit(e.value)
		}
	}
	eye.at = to
}
