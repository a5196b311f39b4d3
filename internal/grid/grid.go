// Package grid is a spatial index of things that each can be seen from within
// their own radius.
//
// Things are kept in levels by radius, with cells an eighth of the level's
// largest radius. An [Eye] follows what starts or stops being seen from a point.
package grid

import (
	"math"

	"github.com/troupe-net/troupe/actors/geom"
)

// unseenCell is the size of the cells for things with no radius.
const unseenCell = 32

// Spot is a thing's place in a grid. The zero value is in none.
type Spot[T any] struct {
	cell  *cell[T]
	level *level[T]
	// at is where it is. A restless thing keeps that here alone, so that while it
	// stays in its cell, named by key, a move touches no other memory.
	at     geom.Vec3
	key    uint64
	radius float64
	// moved is how far it has gone in the grid's round of that number.
	moved    float32
	round    uint32
	index    int32
	restless bool
}

// entry is a thing in a cell, or in an eye's rim.
type entry[T any] struct {
	at     geom.Vec3
	square float64 // Of the radius.
	value  T
	spot   *Spot[T]
	// restless says that it has moved, and that only the spot knows where to. seen is for eyes.
	restless, seen bool
}

func (e *entry[T]) place() geom.Vec3 {
	if e.restless {
		return e.spot.at
	}
	return e.at
}

func (e *entry[T]) seenFrom(point geom.Vec3) bool {
	return e.place().DistanceSquared(point) <= e.square
}

type cell[T any] struct {
	level   *level[T]
	key     uint64
	index   int // In the level's list.
	entries []entry[T]
}

// level holds the things whose radius is over half of reach and at most reach. The
// least reach also takes every smaller radius but 0, which has a level of its own.
type level[T any] struct {
	reach, size float64
	// The extremes of the radii and heights that it has ever held.
	nearest, farthest, bottom, top float64

	cells map[uint64]*cell[T]
	list  []*cell[T] // The same, in an order that does not depend on the map's.
	spare *cell[T]
}

// Grid is the index. The zero value is empty. Its visits come in an order that
// depends only on the calls made.
type Grid[T any] struct {
	levels []*level[T]

	// round counts the calls of EndRound. stride is the longest move of the present
	// round, and drift the sum of those of the earlier ones, apart from the moves in news.
	round         uint32
	stride, drift float64
	news          []event[T]
}

func (g *Grid[T]) level(radius float64) *level[T] {
	reach, size := 0.0, float64(unseenCell)
	if radius > 0 {
		reach = math.Max(16, math.Exp2(math.Ceil(math.Log2(radius))))
		size = reach / 8
	}
	for _, l := range g.levels {
		if l.reach == reach {
			return l
		}
	}
	l := &level[T]{reach: reach, size: size, nearest: radius, bottom: math.Inf(1), top: math.Inf(-1), cells: map[uint64]*cell[T]{}}
	g.levels = append(g.levels, l)
	return l
}

// pack makes a key of a cell's coordinates. Cells 2^32 apart share one, which
// only costs distance tests.
func pack(x, y float64) uint64 { return uint64(uint32(int64(x)))<<32 | uint64(uint32(int64(y))) }

// Put adds or moves a thing. With radius 0 only Near finds it.
func (g *Grid[T]) Put(spot *Spot[T], value T, at geom.Vec3, radius float64) {
	l, placed := spot.level, spot.cell != nil
	same := placed && spot.radius == radius
	if same && spot.at == at {
		return
	}
	if !same {
		l = g.level(radius)
		l.nearest, l.farthest = min(l.nearest, radius), max(l.farthest, radius)
	}
	if at.Z < l.bottom || at.Z > l.top {
		l.bottom, l.top = min(l.bottom, at.Z), max(l.top, at.Z)
	}
	known := same && spot.restless
	spot.restless = placed && (spot.restless || spot.at != at)
	if radius > 0 && (!known || !g.drifts(spot, at)) || radius == 0 && spot.radius > 0 {
		g.announce(spot, value, at, radius)
	}
	key := pack(math.Floor(at.X/l.size), math.Floor(at.Y/l.size))
	if spot.at, spot.radius = at, radius; known && spot.key == key {
		return
	}
	g.Remove(spot)
	c := l.cells[key]
	if c == nil {
		if c, l.spare = l.spare, nil; c == nil {
			c = &cell[T]{level: l}
		}
		c.key, c.index = key, len(l.list)
		l.cells[key], l.list = c, append(l.list, c)
	}
	spot.cell, spot.level, spot.key, spot.index = c, l, key, int32(len(c.entries))
	c.entries = append(c.entries, entry[T]{at: at, square: radius * radius, value: value, spot: spot, restless: spot.restless})
}

// Remove takes a thing out, if it is in.
func (g *Grid[T]) Remove(spot *Spot[T]) {
	c := spot.cell
	if c == nil {
		return
	}
	last := len(c.entries) - 1
	c.entries[last].spot.index = spot.index
	c.entries[spot.index], c.entries[last] = c.entries[last], entry[T]{}
	c.entries, spot.cell = c.entries[:last], nil
	if l := c.level; last == 0 {
		moved := l.list[len(l.list)-1]
		moved.index, l.list[c.index] = c.index, moved
		l.list, l.spare = l.list[:len(l.list)-1], c
		delete(l.cells, c.key)
	}
}

// scan visits the cells that reach into a box, except those for whose lowest
// corner skip is true. It may visit others too.
func (l *level[T]) scan(low, high geom.Vec3, skip func(x, y float64) bool, visit func([]entry[T])) {
	x0, y0 := math.Floor(low.X/l.size), math.Floor(low.Y/l.size)
	x1, y1 := math.Floor(high.X/l.size), math.Floor(high.Y/l.size)
	const exact = 1 << 50 // Beyond it, adding one to a coordinate may not change it.
	if !((x1-x0+1)*(y1-y0+1) <= float64(len(l.list)) && max(-x0, -y0, x1, y1) < exact) {
		for _, c := range l.list {
			visit(c.entries)
		}
		return
	}
	for x := x0; x <= x1; x++ {
		for y := y0; y <= y1; y++ {
			if skip != nil && skip(x*l.size, y*l.size) {
				continue
			}
			if c := l.cells[pack(x, y)]; c != nil {
				visit(c.entries)
			}
		}
	}
}

func box(at geom.Vec3, radius float64) (low, high geom.Vec3) {
	corner := geom.Vec3{X: radius, Y: radius}
	return at.Sub(corner), at.Add(corner)
}

// Near visits the things within radius of a point.
func (g *Grid[T]) Near(point geom.Vec3, radius float64, visit func(value T, distanceSquared float64)) {
	if !(radius >= 0) {
		return
	}
	low, high := box(point, radius)
	for _, l := range g.levels {
		l.scan(low, high, nil, func(entries []entry[T]) {
			for i := range entries {
				if d := entries[i].place().DistanceSquared(point); d <= radius*radius {
					visit(entries[i].value, d)
				}
			}
		})
	}
}

// Seen visits the things that can be seen from a point.
func (g *Grid[T]) Seen(point geom.Vec3, visit func(T)) {
	for _, l := range g.levels {
		if l.reach == 0 {
			continue
		}
		low, high := box(point, l.farthest)
		l.scan(low, high, nil, func(entries []entry[T]) {
			for i := range entries {
				if entries[i].seenFrom(point) {
					visit(entries[i].value)
				}
			}
		})
	}
}

// flips visits, at least once each, the things that can be seen from just one
// of two points.
func (g *Grid[T]) flips(from, to geom.Vec3, visit func(T)) {
	step := to.Sub(from).Length()
	compare := func(entries []entry[T]) {
		for i := range entries {
			if e := &entries[i]; e.seenFrom(from) != e.seenFrom(to) {
				visit(e.value)
			}
		}
	}
	for _, l := range g.levels {
		if l.reach == 0 {
			continue
		}
		if step > l.farthest {
			low, high := box(from, l.farthest)
			l.scan(low, high, nil, compare)
			low, high = box(to, l.farthest)
			l.scan(low, high, nil, compare)
			continue
		}
		l.scanRim(to, step, compare) // What flips lies within step of its own radius from either point.
	}
}

// scanRim visits the cells that can hold a thing whose distance from a point is
// within margin of its radius.
func (l *level[T]) scanRim(point geom.Vec3, margin float64, visit func([]entry[T])) {
	margin += l.size / 1024 // It keeps rounding on the safe side.
	inner, outer := math.Max(l.nearest-margin, 0), l.farthest+margin
	height := math.Max(l.top-point.Z, point.Z-l.bottom)
	low, high := box(point, outer)
	l.scan(low, high, func(x, y float64) bool {
		nearX, farX := extent(x-point.X, l.size)
		nearY, farY := extent(y-point.Y, l.size)
		return nearX*nearX+nearY*nearY > outer*outer || farX*farX+farY*farY+height*height < inner*inner
	}, visit)
}

// extent returns the least and the greatest distance from 0 of an interval.
func extent(start, size float64) (near, far float64) {
	switch end := start + size; {
	case start > 0:
		return start, end
	case end < 0:
		return -end, -start
	case end > -start:
		return 0, end
	}
	return 0, -start
}

// Placed reports whether the thing is in a grid.
func (s *Spot[T]) Placed() bool { return s.cell != nil }
